// An issue's worktree, and our record of it. The record lies outside, where no worker can write.

import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, relative } from "node:path";
import type { ToolFolder } from "../../platform/files/tool-folders.ts";
import { writeAtomically } from "../../platform/files.ts";
import { type Git, gitIn } from "../../platform/git/git.ts";
import { gafferHome, makePrivateDir, type State } from "../../platform/state.ts";
import { issueFolder, readStored, store } from "../folders.ts";
import { safeName } from "../pick.ts";
import type { StepContext } from "./context.ts";
import type { PackageFolder } from "./installers.ts";

/** Where one issue's things are. */
export interface IssueWorkspace {
  context: StepContext;
  /** The worktree. */
  path: string;
  git: Git;
  /** Holds the record and a folder for each attempt. */
  folder: string;
  state: State;
}

/** Files by path, each with its size and time when we last knew what it held. */
export type Stamps = Record<string, string>;

/** The settings of a sparse checkout. */
export interface Sparseness {
  patterns: string;
  cone: boolean;
}

/** What lay beside the commit's files when the set-up or an installer last ended. */
export interface Prepared {
  items: Inventory;
  /** The snapshot that they were made from, and a digest of its manifests. */
  tree: string;
  manifests: string;
}

/** It is written once the worktree is ready for a worker. So a worktree without one holds no work. */
export interface Worktree {
  id: string;
  claim: string;
  branch: string;
  gitDir: string;
  commonDir: string;
  base: string;
  /** The base without the work of blockers. */
  fetched?: string;
  sparse?: Sparseness;
  parents: string[];
  /** The commit that it is on, and that commit's tree. */
  head: string;
  tree: string;
  /** The job's commit when the last attempt here began. */
  from?: string;
  /** A worker has been in it since `head` was made. */
  unsaved: boolean;
  readyAt: number;
  prepared?: Prepared;
  /** How the set-up failed on the earlier work that it began with, until the set-up runs again. */
  setUpFailure?: string;
  /** The folders of packages that it has held. */
  packageFolders?: PackageFolder[];
  /** What the last worker left beside the commit's files has been moved away. */
  rebuilt?: boolean;
  /** The test command, as the base defines it. */
  detected?: string;
  /** What the bootstrap installed, the set-up wrote, and the submodules hold. */
  installed: Stamps;
  generated: Stamps;
  vendored: Stamps;
  submodules: string[];
  /** Where the earlier work and the base disagree. */
  conflicts: string[];
}

export function issueWorkspaceOf(context: StepContext, id: string): IssueWorkspace {
  const path = join(context.home, "worktrees", safeName(id));
  const folder = makePrivateDir(issueFolder(context.home, id));
  const at: State["path"] = (owner, ...inside) => join(owner === "user" ? gafferHome(context.env) : folder, ...inside);
  const dir: State["dir"] = (owner, ...inside) => makePrivateDir(at(owner, ...inside));
  const state = { durable: true, path: at, dir, close() {} };
  return { context, path, folder, state, git: gitIn(context.repository.processes, path) };
}

/** Where workers and checks start. */
export function startOf({ path, context }: IssueWorkspace): string {
  const inside = join(path, context.subfolder);
  return existsSync(inside) ? inside : path;
}

export const recordIn = (folder: string): string => join(folder, "worktree.json");

export function worktreeOf({ path, folder }: IssueWorkspace): Worktree | undefined {
  return existsSync(path) ? readStored<Worktree>(recordIn(folder)) : undefined;
}

export function record({ folder }: IssueWorkspace, worktree: Worktree, changes: Partial<Worktree>): void {
  store(recordIn(folder), Object.assign(worktree, changes));
}

function stampOf(path: string): string | undefined {
  try {
    const { size, mtimeMs, mode } = statSync(path);
    return `${size} ${mtimeMs} ${mode}`;
  } catch {
    return undefined;
  }
}

export function stampsOf(top: string, paths: readonly string[]): Stamps {
  return Object.fromEntries(paths.map((path) => [path, stampOf(join(top, path)) ?? "absent"]));
}

export function isAsStamped(top: string, stamps: Stamps, path: string): boolean {
  return stamps[path] === (stampOf(join(top, path)) ?? "absent");
}

/** Keeps the index as our own git left it. */
export function keepIndex({ folder }: IssueWorkspace, { gitDir }: Pick<Worktree, "gitDir">): void {
  copyIndex(join(gitDir, "index"), join(folder, "index"));
}

/** Rewrites each file by which git finds its settings or skips a change, whatever a worker made of them. */
export function reclaim({ path, folder }: IssueWorkspace, { gitDir, commonDir, branch, sparse }: Worktree): void {
  mkdirSync(gitDir, { recursive: true });
  const files = {
    [join(path, ".git")]: `gitdir: ${gitDir}`,
    [join(gitDir, "gitdir")]: join(path, ".git"),
    [join(gitDir, "commondir")]: relative(gitDir, commonDir),
    [join(gitDir, "HEAD")]: `ref: refs/heads/${branch}`,
  };
  for (const [file, text] of Object.entries(files)) restoreFile(file, `${text}\n`);
  setSparseness(gitDir, sparse);
  for (const name of ["index", "index.lock", "HEAD.lock", "MERGE_HEAD"])
    rmSync(join(gitDir, name), { recursive: true, force: true });
  copyIndex(join(folder, "index"), join(gitDir, "index"));
}

/** Writes the worktree's own git settings, which say only this. */
export function setSparseness(gitDir: string, sparse: Sparseness | undefined): void {
  const settings = sparse ? `[core]\nsparseCheckout = true\nsparseCheckoutCone = ${sparse.cone}\n` : "\n";
  restoreFile(join(gitDir, "config.worktree"), settings);
  const info = join(gitDir, "info");
  if (!sparse || !lstatSync(info, { throwIfNoEntry: false })?.isDirectory())
    rmSync(info, { recursive: true, force: true });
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
  const { git, inTurn } = context.repository;
  rmSync(recordIn(folder), { force: true });
  for (const one of [path, join(folder, "trees-v1"), join(folder, "settings")])
    await rm(one, { recursive: true, force: true, maxRetries: 3 });
  // `prune` would drop the user's own records too.
  await inTurn(() => git.attempt(["worktree", "remove", "--force", "--force", "--", path]));
  rmSync(join(folder, "index"), { force: true });
}

/** Our copy of the index goes last, so it shows a removal that was cut short. git would still hold the branch. */
export function hasRemains({ path, folder }: IssueWorkspace): boolean {
  return existsSync(path) || existsSync(join(folder, "index"));
}

/** A branch that still is the base holds nothing. */
export async function dropIfEmpty({ context }: IssueWorkspace, { branch, base }: Worktree): Promise<void> {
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
