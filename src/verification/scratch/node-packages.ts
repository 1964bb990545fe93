// Gives a scratch copy node_modules folders of its own, in which each package is a link to the installed one.
import { mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { isFolderVersion, statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf, isInside, readText, removeTree } from "../../platform/files/files.ts";
import { isCacheAmongPackages, isDependency } from "../../platform/files/tool-folders.ts";
import { type Copying, copyEntry, linkEntry } from "./copy-entry.ts";

interface Entry {
  path: string;
  /** The name by which it is imported. */
  name: string;
  /** `other` is a link, a file or a tool's folder, such as `.bin`. */
  kind: "package" | "other";
}

/** So few files are copied as fast as the rest of a project. */
const FEW_FILES = 500;
/** The search for files that a check wrote goes no further, so that its time does not grow with the packages. */
const MAX_SEARCHED = 10_000;

/** `mayBeWritten` says that a check installs or generates packages. Through a link, it would change the user's. */
export async function bringNodePackages(
  copying: Copying,
  folders: readonly string[],
  { mayBeWritten, checkedAt }: { mayBeWritten: boolean; checkedAt: number },
): Promise<void> {
  const { root, copy } = copying;
  const entries = folders.flatMap((folder) => entriesIn(root, folder));
  const copiesAll = mayBeWritten || areFewOrWritten(root, entries, checkedAt);
  const copied = copiesAll ? undefined : leadingToProject(root, entries);
  for (const folder of new Set([...folders, ...entries.map(({ path }) => dirname(path))])) {
    mkdirSync(join(copy, folder), { recursive: true });
  }
  for (const { path, name, kind } of entries) {
    if (kind === "package" && copied && !copied.has(name)) linkEntry(copying, path);
    else await copyEntry(copying, path);
  }
}

/** Removes what tools have cached in one of the copy's node_modules folders. */
export function clearNodeCaches(folder: string): void {
  for (const { name } of entriesOf(folder)) if (isCacheAmongPackages(name)) removeTree(join(folder, name));
}

function entriesIn(root: string, folder: string, scope = ""): Entry[] {
  return entriesOf(join(root, folder)).flatMap((entry): Entry[] => {
    const path = join(folder, entry.name);
    const name = scope + entry.name;
    if (isCacheAmongPackages(name)) return [];
    if (!entry.isDirectory()) return [{ path, name, kind: "other" }];
    if (name === ".pnpm" || name === "node_modules") return entriesIn(root, path);
    // pnpm names a folder `@scope+name@version`, and keeps the package in it beside links to those that it needs.
    const inStore = basename(folder) === ".pnpm" && /^.[^@]*/.exec(name)?.[0].replace("+", "/");
    if (inStore) return [{ path, name: inStore, kind: "package" }];
    if (entry.name.startsWith("@")) return entriesIn(root, path, `${name}/`);
    return [{ path, name, kind: name.startsWith(".") ? "other" : "package" }];
  });
}

function areFewOrWritten(root: string, entries: readonly Entry[], since: number): boolean {
  const paths = entries.map(({ path }) => join(root, path));
  // The loop also visits the paths that are added on the way, so it goes from the top down.
  for (const path of paths) {
    const stat = statAt(path);
    if (stat && stat.modifiedAt > since) return true;
    if (!isFolderVersion(stat) || paths.length > MAX_SEARCHED) continue;
    for (const { name } of entriesOf(path).slice(0, MAX_SEARCHED))
      if (!isCacheAmongPackages(name)) paths.push(join(path, name));
  }
  return paths.length <= FEW_FILES;
}

/**
 * The names of the workspace's own packages, and of all that need one of them, however indirectly. Node resolves a
 * linked package's imports from where it really is, so these would load the checkout's code.
 */
function leadingToProject(root: string, entries: readonly Entry[]): Set<string> {
  const isOwn = ({ path, kind }: Entry) => {
    const real = kind === "other" && orUndefined(() => realpathSync.native(join(root, path)));
    return real && isInside(root, real) && !isDependency(relative(root, real));
  };
  const names = new Set(entries.filter(isOwn).map(({ name }) => name));
  if (names.size === 0) return names;
  const packages = entries.filter(({ kind }) => kind === "package");
  const needs = packages.map((entry) => ({ name: entry.name, needed: neededBy(root, entry) }));
  // A Set's loop also visits the names that are added on the way.
  for (const found of names) for (const { name, needed } of needs) if (needed.includes(found)) names.add(name);
  return names;
}

function neededBy(root: string, { path, name }: Entry): string[] {
  const folder = basename(dirname(path)) === ".pnpm" ? join(path, "node_modules", name) : path;
  const manifest = orUndefined(() => JSON.parse(readText(join(root, folder, "package.json")) ?? "{}"));
  return Object.keys({ ...manifest?.dependencies, ...manifest?.peerDependencies, ...manifest?.optionalDependencies });
}
