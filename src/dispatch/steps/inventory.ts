// Lists a worktree's files that are not in the commit, each with a fingerprint that shows whether it has changed.

import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { readText, removeTree } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { hasAny, isCacheName, isVirtualenv, toolFolder } from "../../platform/files/tool-folders.ts";
import { type Inventory, type IssueWorkspace, type Item, isAsStamped, type Worktree } from "./worktree.ts";

/** Files that installers write outside their package folders. */
const INSTALLER_FILES = /(^|\/)(\.pnp\.[^/]+|\.yarn|\.bundle|\.husky|vendor|deps|pyvenv\.cfg)(\/|$)/;
/** Python and Cargo check these against the sources themselves, and Cargo's take long to make. */
const BYTECODE = /(^|\/)__pycache__\/[^/]+\.pyc$/;
const CARGO_CACHES = [".fingerprint", "build", "deps", "incremental"];
const PACKAGE = /\/(?:node_modules\/((?:@[^/]+\/)?[^/.@][^/]*)|([^/-]+)-[^/]+\.dist-info)$/;

/** `paths` are those that the commit lacks. Copies of the user's files are left out, unless they have been changed. */
export async function takeInventory(
  workspace: IssueWorkspace,
  worktree: Worktree,
  paths: readonly string[],
): Promise<Inventory> {
  const items = new Map<string, Item>();
  const pending = outermost(paths).flatMap((path) => besideCargoCaches(workspace.path, path));
  for (const { path, kind } of pending) {
    const item = await examine(workspace, worktree, path, kind ?? kindOf(workspace.path, path), pending);
    if (item) items.set(path, item);
  }
  return Object.fromEntries(items);
}

/** The empty folders at or below the `untracked` paths, which git lists nowhere. It does not look inside `known`. */
export function emptyFoldersIn(top: string, untracked: readonly string[], known: readonly string[]): string[] {
  const isKnown = isWithin(outermost(known));
  const folders = outermost(untracked.filter((path) => path.endsWith("/")));
  const empty: string[] = [];
  for (const folder of folders) {
    if (isKnown(folder)) continue;
    const children = readdirSync(join(top, folder), { withFileTypes: true });
    if (children.length === 0) empty.push(folder);
    for (const child of children) if (child.isDirectory()) folders.push(`${folder}/${child.name}`);
  }
  return empty;
}

function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths.map((path) => path.replace(/\/$/, "")));
  const isCovered = isWithin([...all]);
  return [...all].filter((path) => !isCovered(dirname(path))).sort();
}

/** Tests whether a path is one of these, or lies below one. */
export function isWithin(paths: readonly string[]): (path: string) => boolean {
  const all = new Set(paths);
  const test = (path: string): boolean => path !== "." && (all.has(path) || test(dirname(path)));
  return test;
}

/** Moves them out of the worktree, to a folder beside the attempts. Returns those that were there to move. */
export function setAside(workspace: IssueWorkspace, paths: readonly string[]): string[] {
  const present = outermost(paths).filter((one) => isInWorktree(workspace, one));
  for (const path of present) {
    const kept = join(leftOutFolder(workspace), path);
    // An earlier attempt may have left a file or a link where this one has a folder.
    for (let above = dirname(kept); above !== workspace.folder; above = dirname(above)) {
      if (existsSync(dirname(above)) && !hasRealFolder(above)) rmSync(above, { force: true });
    }
    mkdirSync(dirname(kept), { recursive: true });
    moveOver(join(workspace.path, path), kept);
  }
  return present;
}

/** Folders are merged, so that a file of an earlier attempt gives way only to one of the same name. */
function moveOver(from: string, to: string): void {
  if (hasRealFolder(from) && hasRealFolder(to)) {
    for (const name of readdirSync(from)) moveOver(join(from, name), join(to, name));
    rmSync(from, { recursive: true });
  } else {
    removeTree(to);
    renameSync(from, to);
  }
}

export function discard(workspace: IssueWorkspace, paths: readonly string[]): void {
  for (const path of outermost(paths).filter((one) => isInWorktree(workspace, one)))
    removeTree(join(workspace.path, path));
}

export const leftOutFolder = (workspace: IssueWorkspace): string => join(workspace.folder, "left-out");

const hasRealFolder = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

/** Whether it exists, and no link leads to it. */
function isInWorktree(workspace: IssueWorkspace, path: string): boolean {
  const parent = dirname(join(workspace.path, path));
  return realPath(parent) === parent && hasAny(parent, [basename(path)]);
}

interface Pending {
  path: string;
  kind?: Item["kind"];
}

function besideCargoCaches(top: string, path: string): Pending[] {
  const folder = join(top, path);
  if (!hasRealFolder(folder) || !hasAny(folder, [".rustc_info.json"]) || !hasAny(folder, ["../Cargo.toml"]))
    return [{ path }];
  const rest = readdirSync(folder).flatMap((name) => {
    const profile = join(folder, name);
    if (!hasRealFolder(profile) || !hasAny(profile, [".fingerprint"])) return [join(path, name)];
    const others = readdirSync(profile).filter((child) => !CARGO_CACHES.includes(child));
    return others.map((child) => join(path, name, child));
  });
  return rest.map((one) => ({ path: one, kind: "cache" }));
}

function kindOf(top: string, path: string): Item["kind"] {
  const isInstalled = INSTALLER_FILES.test(path) || isVirtualenv(join(top, path));
  return toolFolder(top, path) ?? (isInstalled ? "packages" : "output");
}

/** Undefined if it holds no file. Adds the items inside it to `pending`. */
async function examine(
  workspace: IssueWorkspace,
  worktree: Worktree,
  start: string,
  kind: Item["kind"],
  pending: Pending[],
) {
  const hash = createHash("sha256");
  const packages = new Set<string>();
  let files = 0;
  let copiesSource = false;
  const paths = [start];
  for (const path of paths) {
    const full = join(workspace.path, path);
    const stat = lstatSync(full, { throwIfNoEntry: false });
    if (!stat || BYTECODE.test(path)) continue;
    const name = kind === "packages" ? PACKAGE.exec(`/${path}`) : null;
    if (name) packages.add(name[1] ?? name[2] ?? "");
    copiesSource ||= kind === "packages" && isCopyOfSource(full);
    if (!stat.isDirectory()) {
      if (Object.hasOwn(worktree.installed, path) && isAsStamped(workspace.path, worktree.installed, path)) continue;
      // pnpm and uv link files from a shared store, so another project's installation changes their ctime.
      hash.update(`${path}\0${stat.size} ${stat.mode} ${stat.nlink > 1 ? stat.mtimeMs : stat.ctimeMs}\0`);
      files++;
      continue;
    }
    const inner = path === start ? undefined : innerKind(workspace.path, path, kind);
    if (inner) {
      pending.push({ path, kind: inner });
      continue;
    }
    await yieldToEventLoop();
    const children = readdirSync(full).sort();
    for (const child of children) paths.push(`${path}/${child}`);
    // A commit cannot hold an empty folder either.
    if (children.length === 0 && kind === "output") {
      hash.update(`${path}\0`);
      files++;
    }
  }
  if (files === 0) return undefined;
  const isFolder = hasRealFolder(join(workspace.path, start));
  return { kind, fingerprint: hash.digest("hex"), isFolder, packages: [...packages], copiesSource } satisfies Item;
}

function innerKind(top: string, path: string, outer: Item["kind"]): Item["kind"] | undefined {
  if (outer === "output") return isVirtualenv(join(top, path)) ? "packages" : toolFolder(top, path);
  // Tools write caches among the packages when they run. As separate items, they do not cause a reinstall.
  return outer === "packages" && isCacheName(basename(path)) ? "packages" : undefined;
}

/** pip and pnpm record where a package came from. */
function isCopyOfSource(path: string): boolean {
  if (/\/\.pnpm\/[^/]*file\+[^/]*$/.test(path)) return true;
  if (!path.endsWith(".dist-info/direct_url.json")) return false;
  const origin = readText(path) ?? "";
  return origin.includes('"dir_info"') && !/"editable":\s*true/.test(origin);
}
