// An issue's worktree, and our record of it. The record is kept outside, where no worker can write.

import { cpSync, existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { isFolder, pathsIn, removeTree, writeAtomically } from "../../platform/files/files.ts";
import type { ToolFolder } from "../../platform/files/tool-folders.ts";
import { type Git, gitIn } from "../../platform/git/git.ts";
import { layoutOf } from "../../platform/git/layout.ts";
import { deleteWorktree } from "../../platform/git/worktree.ts";
import { gafferHome, makePrivateDir, type State, stateAt } from "../../platform/state/state.ts";
import { issueFolder, readStored, store } from "../folders.ts";
import { safeName } from "../pick.ts";
import type { StepContext } from "./context.ts";
import type { PackageFolder } from "./installers/index.ts";

/** The folders of one issue on this machine. */
export interface IssueWorkspace {
  context: StepContext;
  /** The worktree. */
  path: string;
  git: Git;
  /** Holds the record and a folder for each attempt. */
  folder: string;
  state: State;
  /** Shared by all issues, for the results that the dispatcher's own gate remembers. No worker's gate writes there. */
  sharedState: State;
}

/** The size, time and mode of files, by path. They show whether a file has changed since. */
export type Stamps = Record<string, string>;

/** The settings of a sparse checkout. */
export interface SparseCheckout {
  patterns: string;
  cone: boolean;
}

/** The files outside the commit, such as installed packages, as the set-up or an installer last left them. */
export interface Prepared {
  items: Inventory;
  /** The snapshot that they were made from, and a digest of its manifests. */
  tree: string;
  manifests: string;
}

export interface CommitHooks {
  /** Where git looks for them: a path from the top of the worktree, or an absolute one outside it. */
  folder: string;
  /** The words in them, among which are the names of the scripts that they start. */
  words: string[];
}

/** The stored record of a worktree. It is first written when a worker may start, so one without it holds no work. */
export interface Worktree {
  id: string;
  /** The id of the job that it was made for. */
  claim: string;
  branch: string;
  gitDir: string;
  commonDir: string;
  base: string;
  /** The base without the work of blockers. */
  fetched?: string;
  /** The commit of the issue's branch on the forge, when the job began. */
  pushed?: string;
  /**
   * Set if people have changed protected paths on that branch. `commit` has those files as they must stay. The worktree
   * has the base's version of those in `agentConfig`, so that a worker runs under the base's settings and hooks.
   */
  peoples?: { commit: string; agentConfig: string[] };
  sparse?: SparseCheckout;
  parents: string[];
  /** The commit that it is on, and that commit's tree. */
  head: string;
  tree: string;
  /** Its first tree, if that was just the forge's branch merged with the base. */
  startTree?: string;
  /** The job's commit when the last attempt here began. */
  from?: string;
  /** A worker has been in it since `head` was made. */
  unsaved: boolean;
  readyAt: number;
  prepared?: Prepared;
  /** Set if the set-up failed on the earlier work that this worktree began with. The next set-up clears it. */
  setUpFailure?: string;
  /** The folders of packages that it has held. */
  packageFolders?: PackageFolder[];
  /** The last worker's files that are not in the commit have been moved out. */
  rebuilt?: boolean;
  /** The test command, as the base defines it. */
  detected?: string;
  /** The virtual environment that the detected set-up makes, as a path from the working folder. */
  virtualenv?: string;
  /** Set if the repository has hooks that a commit runs. */
  hooks?: CommitHooks;
  /** While the hooks run, the files are those of the tree `shown`, and the work is the tree `work`. */
  swapped?: { shown: string; work: string };
  /** Set if the base has a filter that encrypts: for each such file, the hashes of some lines of its plain text. */
  encrypted?: Record<string, string[]>;
  /** The files copied from the user's checkout, those that the set-up wrote, and those of submodules. */
  installed: Stamps;
  generated: Stamps;
  vendored: Stamps;
  submodules: string[];
  /** The files with conflicts from merging the base into earlier work. */
  conflicts: string[];
}

export function issueWorkspaceOf(context: StepContext, id: string): IssueWorkspace {
  const path = join(context.home, "worktrees", safeName(id));
  const folder = makePrivateDir(issueFolder(context.home, id));
  const git = gitIn(context.repository.processes, path);
  return { context, path, folder, git, state: stateIn(folder, context), sharedState: stateIn(context.home, context) };
}

function stateIn(folder: string, { env }: StepContext): State {
  const path: State["path"] = (owner, ...inside) => join(owner === "user" ? gafferHome(env) : folder, ...inside);
  return stateAt(path, true);
}

/** Where workers and checks start. */
export function workingDirOf({ path, context }: IssueWorkspace): string {
  const inside = join(path, context.subfolder);
  return existsSync(inside) ? inside : path;
}

export const recordFile = (folder: string): string => join(folder, "worktree.json");

export function worktreeOf({ path, folder }: IssueWorkspace): Worktree | undefined {
  return existsSync(path) ? readStored<Worktree>(recordFile(folder)) : undefined;
}

export function updateRecord({ folder }: IssueWorkspace, worktree: Worktree, changes: Partial<Worktree>): void {
  store(recordFile(folder), Object.assign(worktree, changes));
}

function stampOf(path: string): string {
  try {
    const { size, mtimeMs, mode } = statSync(path);
    return `${size} ${mtimeMs} ${mode}`;
  } catch {
    return "absent";
  }
}

export function stampsOf(top: string, paths: readonly string[]): Stamps {
  return Object.fromEntries(paths.map((path) => [path, stampOf(join(top, path))]));
}

export function isAsStamped(top: string, stamps: Stamps, path: string): boolean {
  return stamps[path] === stampOf(join(top, path));
}

/** Saves a copy of the index, which `resetGitFiles` restores. */
export function saveIndex({ folder }: IssueWorkspace, { gitDir }: Pick<Worktree, "gitDir">): void {
  copyIndex(join(gitDir, "index"), join(folder, "index"));
}

/** Restores the files that tell git where its settings are and which changes to skip. A worker can edit them all. */
export function resetGitFiles(workspace: IssueWorkspace, { gitDir, commonDir, branch, sparse }: Worktree): void {
  const { path, folder } = workspace;
  mkdirSync(gitDir, { recursive: true });
  const files = {
    [join(path, ".git")]: `gitdir: ${gitDir}`,
    [join(gitDir, "gitdir")]: join(path, ".git"),
    [join(gitDir, "commondir")]: relative(gitDir, commonDir),
    [join(gitDir, "HEAD")]: `ref: refs/heads/${branch}`,
  };
  for (const [file, text] of Object.entries(files)) restoreFile(file, `${text}\n`);
  setSparseCheckout(gitDir, sparse);
  copyEncryptionKeys(workspace, gitDir);
  for (const name of ["index", "index.lock", "HEAD.lock", "MERGE_HEAD"]) removeTree(join(gitDir, name));
  copyIndex(join(folder, "index"), join(gitDir, "index"));
}

/** git-crypt looks for its keys in each checkout's own git folder. */
export function copyEncryptionKeys({ context }: IssueWorkspace, gitDir: string): void {
  const { own, shared } = layoutOf(context.repository.root) ?? {};
  const keys = [own, shared].flatMap((folder) => pathsIn(folder, ["git-crypt"])).find(isFolder);
  removeTree(join(gitDir, "git-crypt"));
  if (keys) cpSync(keys, join(gitDir, "git-crypt"), { recursive: true, dereference: true });
}

/** Replaces the worktree's own git settings with just those of a sparse checkout, or with none. */
export function setSparseCheckout(gitDir: string, sparse: SparseCheckout | undefined): void {
  const settings = sparse ? `[core]\nsparseCheckout = true\nsparseCheckoutCone = ${sparse.cone}\n` : "\n";
  restoreFile(join(gitDir, "config.worktree"), settings);
  const info = join(gitDir, "info");
  if (!sparse || !lstatSync(info, { throwIfNoEntry: false })?.isDirectory()) removeTree(info);
  if (!sparse) return;
  mkdirSync(info, { recursive: true });
  restoreFile(join(info, "sparse-checkout"), sparse.patterns);
}

function restoreFile(file: string, text: string): void {
  const stat = lstatSync(file, { throwIfNoEntry: false });
  if (stat?.isFile() && stat.size === Buffer.byteLength(text) && readFileSync(file, "utf8") === text) return;
  // Other git commands read these at any time, so a file is replaced whole.
  if (stat?.isDirectory()) rmSync(file, { recursive: true });
  writeAtomically(file, text, 0o644);
}

/** The caller has made sure that it holds nothing unsaved. */
export async function removeWorktree({ context, path, folder }: IssueWorkspace): Promise<void> {
  rmSync(recordFile(folder), { force: true });
  for (const name of ["trees-v1", "settings", "hooks"])
    await rm(join(folder, name), { recursive: true, force: true, maxRetries: 3 });
  await deleteWorktree(context.repository, path);
  rmSync(join(folder, "index"), { force: true });
}

/**
 * Our copy of the index is deleted last, so it reveals an interrupted removal, after which git still lists the
 * worktree.
 */
export function needsRemoval({ path, folder }: IssueWorkspace): boolean {
  return existsSync(path) || existsSync(join(folder, "index"));
}

/** Deletes the branch if it still points at the base. */
export async function deleteBranchIfEmpty({ context }: IssueWorkspace, { branch, base }: Worktree): Promise<void> {
  await context.repository.git.attempt(["update-ref", "-d", `refs/heads/${branch}`, base]);
}

/** git trusts a file's stat data only if it is older than the index, so the copy must not look newer. */
export function copyIndex(from: string, to: string): void {
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  writeAtomically(to, readFileSync(from), 0o644);
  utimesSync(to, seconds, seconds);
}

/** A file, or a folder less the package and cache folders inside it, which are items of their own. */
export interface Item {
  kind: ToolFolder | "output";
  fingerprint: string;
  isFolder: boolean;
  /** The names of the packages in it. */
  packages: string[];
  /** It holds a copy of a package whose source is a local folder, so a change to the source outdates it. */
  copiesSource: boolean;
}

/** By path. */
export type Inventory = Record<string, Item>;
