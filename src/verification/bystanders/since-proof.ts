// Whether the files are still the work that was proven, although bystanders have come, gone or changed.
import type { Verification } from "../../core/verification.ts";
import { without } from "../../platform/files/globs.ts";
import type { Git } from "../../platform/git/git.ts";
import { dataFinder, namings, trackedFiles } from "./data-files.ts";
import { type Authorship, type FileChange, ownFiles } from "./own-files.ts";

export interface ProofQuery extends Authorship {
  /** At the top of the repository. */
  git: Git;
  /** The tree is a commit's, so every file in it is tracked. */
  isCommit?: boolean;
}

type Proven = Pick<Verification, "tree" | "ignore" | "left_out"> & { checks: readonly { command: string }[] };

/** The files of the work in which `fullTree` differs from what was proven. Undefined if they cannot be listed. */
export async function changedSinceProof(query: ProofQuery, fullTree: string, proven: Proven) {
  const { trees, git } = query;
  const tree = await without(trees, fullTree, proven.ignore ?? []);
  const adopted = await adoptedSince(query, fullTree, proven);
  if (tree === proven.tree) return adopted;
  const changes = (await trees.resolve(proven.tree)) ? await trees.changes(proven.tree, tree) : [];
  if (changes.length === 0) return undefined;
  const isData = dataFinder();
  const added = changes.filter(({ path, before }) => !before && isData(path));
  const strangers = await notTheWorks(query, added);
  const commands = proven.checks.map(({ command }) => command);
  const namingOf = strangers.length > 0 ? await namings(git, strangers, { commands }) : undefined;
  // The checks passed without a newcomer, so it matters only if they look for it.
  const bystanders = new Set(strangers.filter((path) => namingOf?.(path) !== "by a check"));
  return [...changes.map(({ path }) => path).filter((path) => !bystanders.has(path)), ...adopted];
}

/** The files that were left out, and have since become part of the work with other content than the checks saw. */
async function adoptedSince(query: ProofQuery, fullTree: string, { left_out = [] }: Proven): Promise<string[]> {
  if (left_out.length === 0) return [];
  const ids = new Map(left_out.map(({ file, id }) => [file, id]));
  const changes = (await query.trees.files(fullTree))
    .filter(({ path, id }) => ids.has(path) && ids.get(path) !== id)
    .map((file) => ({ path: file.path, before: file, after: file }));
  const strangers = await notTheWorks(query, changes);
  return changes.map(({ path }) => path).filter((path) => !strangers.includes(path));
}

/** Those of the changed files that are untracked, and that no session wrote. */
async function notTheWorks(query: ProofQuery, changes: readonly FileChange[]): Promise<string[]> {
  const { trees, git, transcript = [], isCommit } = query;
  if (changes.length === 0 || isCommit) return [];
  const tracked = await trackedFiles(trees, git);
  const own = await ownFiles({ ...query, transcript }, changes);
  const isStranger = ({ path, before }: FileChange) => (trees.inGit || before) && !tracked.has(path) && !own.has(path);
  return changes.filter(isStranger).map(({ path }) => path);
}
