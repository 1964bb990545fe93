// A worktree of a sparse checkout has the same files. Those outside the cone stay in the commit as the base has them.
import { lstatSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isFile, isFolder } from "../../platform/files/files.ts";
import { fields, type Git, type GitOptions, joined } from "../../platform/git/git.ts";
import type { StepContext } from "./context.ts";
import { isWithin } from "./inventory.ts";
import {
  copyIndex,
  type IssueWorkspace,
  resetGitFiles,
  type SparseCheckout,
  saveIndex,
  type Worktree,
} from "./worktree.ts";

/** Undefined if the user's checkout is a full one. */
export async function sparseCheckoutOf({ repository: { git } }: StepContext): Promise<SparseCheckout | undefined> {
  const isEnabled = async (key: string) => (await git.attempt(["config", "--type=bool", key])).stdout.trim() === "true";
  if (!(await isEnabled("core.sparseCheckout"))) return undefined;
  const file = await git.run(["rev-parse", "--path-format=absolute", "--git-path", "info/sparse-checkout"]);
  if (!isFile(file)) return undefined;
  return { patterns: readFileSync(file, "utf8"), cone: await isEnabled("core.sparseCheckoutCone") };
}

/** Writes the files at or below `paths` that lie outside the cone. */
export async function widenTo({ git }: IssueWorkspace, paths: readonly string[]): Promise<void> {
  const input = joined([...(await readIndex(git)).skipped].filter(isWithin(paths)));
  if (!input) return;
  await git.run(["update-index", "--no-skip-worktree", "-z", "--stdin"], { input });
  await git.run(["checkout-index", "--force", "--index", "-z", "--stdin"], { input });
}

/**
 * Call it before our index replaces the worker's, which alone says why a file is absent. A file that the worker's own
 * cone hid is checked out again. A file outside our cone that the worker deleted is recorded as deleted.
 */
export async function followWorkersCone(workspace: IssueWorkspace, worktree: Worktree): Promise<void> {
  const { git } = workspace;
  const patternsFile = join(worktree.gitDir, "info", "sparse-checkout");
  const index = join(worktree.gitDir, "index");
  if (!isFile(index) || !(worktree.sparse || isFile(patternsFile))) return;
  const coneChanged = !isFile(patternsFile) || readFileSync(patternsFile, "utf8") !== worktree.sparse?.patterns;
  const copy = join(workspace.folder, "workers-index");
  copyIndex(index, copy);
  resetGitFiles(workspace, worktree);
  // An index that git cannot read says nothing.
  const theirs = await readIndex(git, { env: { GIT_INDEX_FILE: copy } }).catch(() => undefined);
  rmSync(copy);
  if (!theirs || theirs.all.size === 0) return;

  const ours = await readIndex(git);
  const isAbsent = (path: string) =>
    !isFolder(dirname(join(workspace.path, path))) || !lstatSync(join(workspace.path, path), { throwIfNoEntry: false });
  const hidden = [...theirs.skipped].filter((path) => ours.all.has(path) && !ours.skipped.has(path) && isAbsent(path));
  const wasDeleted = (path: string) => !theirs.all.has(path) || (coneChanged && !theirs.skipped.has(path));
  const deleted = [...ours.skipped].filter((path) => wasDeleted(path) && isAbsent(path));
  if (hidden.length > 0) await git.run(["checkout-index", "--force", "-z", "--stdin"], { input: joined(hidden) });
  if (deleted.length === 0) return;
  await git.run(["update-index", "--no-skip-worktree", "-z", "--stdin"], { input: joined(deleted) });
  saveIndex(workspace, worktree);
}

async function readIndex(git: Git, options?: GitOptions) {
  const lines = fields(await git.run(["ls-files", "-z", "-t"], options));
  const pathsOf = (some: string[]) => new Set(some.map((line) => line.slice("S ".length)));
  return { all: pathsOf(lines), skipped: pathsOf(lines.filter((line) => line.startsWith("S "))) };
}
