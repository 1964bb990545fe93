// Finds the bystanders: untracked data files that no session wrote and no check needs, such as a scheduler's
// `.seen.json`. They are no part of the work.
import { posix } from "node:path";
import { gitIn } from "../../platform/git/git.ts";
import type { CheckRun } from "../checks/run-check.ts";
import type { ResolvedRequest } from "../request.ts";
import { passed } from "../rounds.ts";
import { withScratch } from "../scratch/scratch-copy.ts";
import { createTrials } from "../trials.ts";
import { dataFinder, namings, trackedFiles } from "./data-files.ts";
import { ownFiles, rememberOwnFiles } from "./own-files.ts";

const LOG_FILE = /\.log$|(^|\/)nohup\.out$/;
/** The statement lists each of them. */
const MAX_LEFT_OUT = 200;

/** Call it before the checks run on `start`, since they can change the times that tell who wrote a file. */
export async function bystanderFinder(request: ResolvedRequest, start: string) {
  const { trees, processes, checks, testFiles } = request;
  const git = gitIn(processes, trees.root);
  const isData = dataFinder(testFiles);
  const own = await ownFiles(request, await trees.changes(request.base, start));
  rememberOwnFiles(request, own);
  let tracked: Set<string> | undefined;
  async function untracked(paths: readonly string[]): Promise<string[]> {
    if (paths.length > 0) tracked ??= await trackedFiles(trees, git);
    return paths.filter((path) => !tracked?.has(path));
  }

  /** If the checks may read a file that `isWorthTrying`, they are tried without it. Any other such file stays. */
  async function unneeded(paths: string[], tree: string, runs: CheckRun[], isWorthTrying: (path: string) => boolean) {
    if (paths.length === 0) return [];
    const namingOf = await namings(git, paths, { commands: checks.map(({ command }) => command), testFiles });
    const unnamed = paths.filter((path) => !namingOf(path));
    const doubtful = paths.filter((path) => namingOf(path) === "perhaps" && isWorthTrying(path));
    if (doubtful.length === 0 || !runs.every(({ result }) => passed(result))) return unnamed;
    const removals = doubtful.map((path) => ({ path }));
    const bare = await trees.edit(tree, removals);
    const passes = await withScratch(request, { ignored: await trees.ignored(), hidden: [], built: [] }, (scratch) =>
      createTrials(request, tree, runs, scratch).passes(bare, "untracked files"),
    );
    return passes ? [...unnamed, ...doubtful] : unnamed;
  }

  return {
    /** Among the files that changed while the checks ran. `again` means that they also did in the try before. */
    async amongChanging(paths: readonly string[], tree: string, runs: CheckRun[], again: boolean): Promise<string[]> {
      const candidates = await untracked(paths);
      // A log that grows, as `nohup.out` does, is left out whoever writes it.
      const logs = candidates.filter((path) => LOG_FILE.test(path));
      const isOthers = (path: string) => (again ? own.get(path) !== "surely" : trees.inGit && !own.has(path));
      const data = candidates.filter((path) => !logs.includes(path) && isData(path) && isOthers(path));
      const found = await unneeded(data.slice(0, MAX_LEFT_OUT), tree, runs, () => true);
      for (const path of found) own.delete(path);
      if (found.length > 0) rememberOwnFiles(request, own);
      return [...logs, ...found];
    },
    /** Among the files that lay still. Outside git every file is untracked, so that says nothing there. */
    async amongStill(paths: readonly string[], tree: string, runs: CheckRun[]): Promise<string[]> {
      if (!trees.inGit || runs.length === 0) return [];
      const data = await untracked(paths.filter((path) => isData(path) && !own.has(path)));
      // Programs keep their state in dot files. Those come first, and are worth another run of the checks.
      const isHidden = (path: string) => posix.basename(path).startsWith(".");
      data.sort((a, b) => Number(isHidden(b)) - Number(isHidden(a)));
      return unneeded(data.slice(0, MAX_LEFT_OUT), tree, runs, isHidden);
    },
  };
}
