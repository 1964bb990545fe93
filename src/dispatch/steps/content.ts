// Tells the worker's changes from the other files in a worktree, and commits them.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { listOf } from "../../core/util/text.ts";
import { readText, removeTree } from "../../platform/files/files.ts";
import { fields, gitIn, joined } from "../../platform/git/git.ts";
import { cachedTrees } from "../../platform/git/trees/cached.ts";
import { type Change, openTrees, type Trees } from "../../platform/git/trees/index.ts";
import { plainTextIn } from "./encrypted-files.ts";
import { discard, emptyFoldersIn, isWithin, leftOutFolder } from "./inventory.ts";
import { flattenNested } from "./nested.ts";
import { contains } from "./repository.ts";
import { createCommit } from "./signing.ts";
import { followWorkersCone } from "./sparse.ts";
import { excludeToolFolders, withExcludes } from "./unignored.ts";
import { type IssueWorkspace, isAsStamped, resetGitFiles, saveIndex, updateRecord, type Worktree } from "./worktree.ts";

export type WorktreeContent = Awaited<ReturnType<typeof contentOf>>;

const AGENT_FOLDER = /(^|\/)\.(claude|gaffer)\//;

/**
 * Git trees of a worktree. Its snapshots leave out the files that we copied in, that the set-up wrote, and tools'
 * caches. Call it when the worker is gone.
 */
export async function contentOf(workspace: IssueWorkspace, worktree: Worktree) {
  await keepDetachedHead(workspace, worktree);
  if (worktree.unsaved) await followWorkersCone(workspace, worktree);
  resetGitFiles(workspace, worktree);
  const processes = withExcludes(workspace);
  const comparedOften = [worktree.base];
  const trees = cachedTrees(await openTrees(processes, workspace.path, workspace.state), comparedOften);
  if (worktree.swapped) await swapBack(workspace, worktree, trees);
  const { installed, generated, base, peoples } = worktree;
  let exposed: string[] = [];
  let newest: string | undefined;
  let leftOut: Change[] = [];
  const toolFolders = new Set<string>();

  const isStray = ({ path, before }: Change) =>
    !before && AGENT_FOLDER.test(path) && !Object.hasOwn(installed, path) && !path.endsWith("/settings.json");
  const isOurs = ({ path, before }: Change) =>
    isAsStamped(workspace.path, installed, path) ||
    (!before && (Object.hasOwn(installed, path) || isAsStamped(workspace.path, generated, path)));
  async function snapshot(): Promise<string> {
    resetGitFiles(workspace, worktree);
    const excluded = await excludeToolFolders(workspace, base, await flattenNested(workspace, worktree));
    for (const path of excluded) toolFolders.add(path);
    const whole = await trees.snapshot();
    comparedOften.push(whole);
    // A pattern such as `!*.js` in .gitignore outranks the excludes.
    const isExcluded = isWithin(excluded);
    const isToolFile = ({ path, before }: Change) => !before && isExcluded(path);
    const changes = await trees.changes(base, whole);
    leftOut = changes.filter((change) => isOurs(change) || isStray(change) || isToolFile(change));
    const undone = leftOut.map(({ path, before }) => before ?? { path });
    newest = await trees.edit(whole, [...undone, ...(await peoplesConfig())]);
    const leaks = await plainTextIn(workspace, worktree, trees, newest);
    exposed = leaks.map(({ path }) => path);
    if (leaks.length > 0)
      newest = await trees.edit(
        newest,
        leaks.map(({ path, before }) => before ?? { path }),
      );
    return newest;
  }
  async function peoplesConfig() {
    const changes = peoples ? await trees.changes(base, peoples.commit) : [];
    return changes
      .filter(({ path }) => peoples?.agentConfig.includes(path))
      .map(({ path, after }) => after ?? { path });
  }
  const newFilesLeftOut = () => leftOut.flatMap(({ path, before }) => (before ? [] : path));
  async function extras(): Promise<string[]> {
    const listUntracked = ["ls-files", "-z", "--others", "--exclude-standard", "--directory"];
    const [ignored, untracked] = await Promise.all([
      trees.ignored(),
      gitIn(processes, workspace.path).run(listUntracked),
    ]);
    const known = [...ignored, ...newFilesLeftOut()];
    return [...known, ...emptyFoldersIn(workspace.path, fields(untracked), known)];
  }
  return {
    ...trees,
    /** All that lies in the worktree and that the newest snapshot lacks. */
    extras,
    /** The package and cache folders that the project does not ignore, and that any snapshot so far has left out. */
    toolFolders: () => [...toolFolders],
    snapshot,
    /** The newest snapshot. */
    current: async () => newest ?? snapshot(),
    /** New files in the agents' folders, such as a hook's log, which are no part of the work. */
    strays: () => leftOut.filter(isStray).map(({ path }) => path),
    /** The files whose changes the newest snapshot lacks, since it would hold an encrypted file's plain text. */
    exposed: () => exposed,
    // Files that were left out count as ignored, so that a check in a scratch copy gets them too.
    ignored: async (names?: readonly string[]) => [
      ...(await trees.ignored(names)),
      ...(names ? [] : newFilesLeftOut()),
    ],
  };
}

/** Makes the files that are now those of the tree `from` those of the tree `to`. */
export async function changeFiles(workspace: IssueWorkspace, trees: Trees, from: string, to: string): Promise<void> {
  const changes = await trees.changes(from, to);
  discard(
    workspace,
    changes.flatMap(({ path, after }) => (after ? [] : path)),
  );
  await trees.checkout(
    to,
    changes.flatMap(({ after }) => after ?? []),
    workspace.path,
  );
}

/** Puts the work's own versions in place of the files that the hooks were shown. */
export async function swapBack(workspace: IssueWorkspace, worktree: Worktree, trees: Trees): Promise<void> {
  if (worktree.swapped) await changeFiles(workspace, trees, worktree.swapped.shown, worktree.swapped.work);
  updateRecord(workspace, worktree, { swapped: undefined });
}

/**
 * Commits the newest snapshot to the issue's branch. A job has one commit, which each attempt replaces. Commits that
 * the worker made itself remain only in the reflog. If the user's git signs commits and that fails, the work is saved
 * unsigned, and with `signing: "required"` a BoardFault is thrown afterwards.
 */
export async function save(
  workspace: IssueWorkspace,
  worktree: Worktree,
  content: WorktreeContent,
  message: string,
  signing: "required" | "wanted" | "none" = "wanted",
): Promise<void> {
  const { git, context } = workspace;
  const { parents } = worktree;
  const tree = await writeTree(workspace, worktree, content);
  const [only] = parents.length === 1 ? parents : [];
  if (only && tree === (await git.run(["rev-parse", `${only}^{tree}`])))
    return moveTo(workspace, worktree, content, { head: only, tree });
  const { commit: head, fault } = await createCommit(context, { tree, parents, message, sign: signing !== "none" });
  await moveTo(workspace, worktree, content, { head, tree });
  if (fault && signing === "required") throw fault;
  if (fault) context.warn(`The work is saved in a commit that is not signed. ${fault.message}`, worktree.id);
}

/** Puts the branch and the index on a commit that holds the newest snapshot. */
export async function moveTo(
  workspace: IssueWorkspace,
  worktree: Worktree,
  content: WorktreeContent,
  { head, tree }: Pick<Worktree, "head" | "tree">,
): Promise<void> {
  const { git, context } = workspace;
  const { branch } = worktree;
  const env = await context.repository.identity();
  await git.run(["update-ref", "--create-reflog", "-m", "gaffer: save", `refs/heads/${branch}`, head], { env });
  await git.run(["read-tree", "--reset", head]);
  saveIndex(workspace, worktree);
  for (const path of [...content.strays(), ...content.exposed()]) {
    const kept = join(leftOutFolder(workspace), path);
    removeTree(kept);
    cpSync(join(workspace.path, path), kept, { verbatimSymlinks: true });
  }
  warnOfStrays(workspace, content);
  if (content.exposed().length > 0) {
    const what = `Left out of the commit, as the plain text of encrypted files: ${listOf(content.exposed())}.`;
    context.warn(`${what} They are kept in ${leftOutFolder(workspace)}.`, worktree.id);
  }
  if (content.toolFolders().length > 0) {
    const what = `Left out of the commit, as installed packages or caches: ${listOf(content.toolFolders())}.`;
    context.warn(`${what} What the worker wrote there is kept in ${leftOutFolder(workspace)}.`, worktree.id);
  }
  updateRecord(workspace, worktree, { head, tree, unsaved: false });
}

export function warnOfStrays({ context }: IssueWorkspace, content: WorktreeContent): void {
  if (content.strays().length === 0) return;
  context.warn(
    `New files in .claude and .gaffer stay out of commits. They are kept in ${context.home}/issues/*/left-out.`,
  );
}

/** The commit that holds work, if there is any. */
export const commitIn = ({ head, base }: Worktree): string | undefined => (head === base ? undefined : head);

/** Keeps a commit reachable under refs/gaffer/saved/, before the branch moves away from it. */
export async function keepCommit(
  { context }: Pick<IssueWorkspace, "context">,
  branch: string,
  commit: string,
): Promise<void> {
  await context.repository.git.attempt(["update-ref", `refs/gaffer/saved/${branch}/${commit.slice(0, 12)}`, commit]);
}

/** Snapshots are in a separate object store. This writes only the changed files to the user's repository. */
async function writeTree(workspace: IssueWorkspace, worktree: Worktree, content: WorktreeContent): Promise<string> {
  const changes = await content.changes(worktree.tree, await content.current());
  if (changes.length === 0) return worktree.tree;
  resetGitFiles(workspace, worktree);
  const paths = (gone: boolean) => joined(changes.flatMap(({ path, after }) => (!after === gone ? path : [])));
  const update = (flags: string[], input: string) =>
    input && workspace.git.run(["update-index", ...flags, "-z", "--stdin"], { input });
  // git would not read a file whose entry lies outside the sparse cone.
  await update(["--force-remove"], paths(true) + (worktree.sparse ? paths(false) : ""));
  await update(["--add", "--remove", "--replace"], paths(false));
  return workspace.git.run(["write-tree"]);
}

async function keepDetachedHead(workspace: IssueWorkspace, { gitDir, branch, head }: Worktree): Promise<void> {
  const detached = /^[0-9a-f]{40,64}$/.exec(readText(join(gitDir, "HEAD"), 1024)?.trim() ?? "")?.[0];
  if (detached && !(await contains(workspace.context.repository.git, head, detached)))
    await keepCommit(workspace, branch, detached);
}
