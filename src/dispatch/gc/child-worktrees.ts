// The worktrees of subagents and a director's workers that were kept, or that a kill left behind.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesOf } from "../../platform/files/files.ts";
import { CHILD_WORKTREES, untouchedPackages, workInChildWorktree } from "../../platform/git/child-worktree.ts";
import { gitIn } from "../../platform/git/git.ts";
import { mainCheckoutAt } from "../../platform/git/layout.ts";
import { deleteWorktree, mainCheckout } from "../../platform/git/worktree.ts";
import { createProcesses, type Environment } from "../../platform/process/spawn.ts";
import { guardedIfNeeded } from "../../platform/sandbox/sandboxed-folders.ts";
import { gafferHome } from "../../platform/state/state.ts";
import { hasOpenSessionInside, isOpenLog, logsIn } from "../../platform/state/workspaces.ts";
import { type Finding, keptFiles, measure, needlessFiles } from "./finding.ts";
import { NO_SANDBOX } from "./session-worktrees.ts";

export async function* childWorktrees(env: Environment, workspace: string, keepMs: number): AsyncGenerator<Finding> {
  for (const log of logsIn(workspace)) {
    const folders = entriesOf(join(dirname(log), CHILD_WORKTREES)).filter((entry) => entry.isDirectory());
    for (const path of folders.map(({ parentPath, name }) => realpathSync(join(parentPath, name)))) {
      // This needs no lock, as a session that is resumed from now on makes new worktrees.
      if (isOpenLog(log) || hasOpenSessionInside(env, path)) yield keptFiles("worktree", path, "its session is open");
      else yield* remainsOf(env, path, log, keepMs);
    }
  }
}

async function* remainsOf(env: Environment, path: string, log: string, keepMs: number): AsyncGenerator<Finding> {
  const plain = createProcesses(env);
  try {
    let unguarded: string | undefined;
    const processes = await guardedIfNeeded(plain, { cwd: path, warn: () => (unguarded = NO_SANDBOX) });
    const packages = await untouchedPackages(path);
    const isRecent = async () => Date.now() - (await measure([path, log])).writtenAt < keepMs;
    const work = unguarded ?? (await workInChildWorktree(processes, path, packages));
    const why = work ?? ((await isRecent()) && "it was used recently");
    if (why) {
      for (const folder of packages) yield needlessFiles("scratch", folder, "it is an untouched copy of your packages");
      return yield keptFiles("worktree", path, why);
    }
    const repository = mainCheckout(gitIn(processes, mainCheckoutAt(path) ?? path), gafferHome(env));
    yield { ...keptFiles("worktree", path, "it holds no work"), remove: () => deleteWorktree(repository, path) };
  } finally {
    await plain.close();
  }
}
