// Goes through a folder as a recursive command would, at a bounded cost.
import { type Dirent, readdirSync, statSync } from "node:fs";
import { basename } from "node:path";
import { realPath } from "../../platform/real-path.ts";
import type { TreeEntry } from "../../platform/shell/tree-use.ts";
import type { Target } from "./path-rules.ts";

export interface Entry extends TreeEntry, Target {
  parent?: Entry;
  /** It is a link, and `real` is where that leads. */
  wasFollowed: boolean;
}

/** What is left for judging one command, in directory entries. Below zero, the answer is incomplete. */
export interface Budget {
  left: number;
}

export const MAX_ENTRIES = 200_000;
/** Resolving a path or matching it in full takes about as long as listing this many entries. */
export const COST_OF_A_CLOSE_LOOK = 8;

interface Walk {
  followsLinks: boolean;
  enters(folder: Entry): boolean;
  budget: Budget;
}

/** The root and what lies below it, the nearest first. It yields nothing for a root that does not exist. */
export function* walk(root: Target, path: string, { followsLinks, enters, budget }: Walk): Generator<Entry> {
  const kind = kindOf(root.real);
  if (!kind) return;
  const isFolder = kind === "folder";
  const { named, real } = root;
  const top: Entry = { named, real, path, name: basename(path), depth: 0, isFolder, isLink: false, wasFollowed: false };
  yield top;
  const queue = isFolder ? [top] : [];
  for (const folder of queue) {
    if (!enters(folder) || (folder.wasFollowed && isCycle(folder))) continue;
    for (const item of itemsIn(folder.real)) {
      budget.left -= followsLinks && item.isSymbolicLink() ? COST_OF_A_CLOSE_LOOK : 1;
      if (budget.left < 0) return;
      const entry = entryFor(item, folder, followsLinks);
      yield entry;
      if (entry.isFolder) queue.push(entry);
    }
  }
}

export const below = (folder: string, name: string): string =>
  folder.endsWith("/") ? folder + name : `${folder}/${name}`;

function entryFor(item: Dirent, parent: Entry, followsLinks: boolean): Entry {
  const { name } = item;
  const entry: Entry = {
    name,
    parent,
    named: below(parent.named, name),
    real: below(parent.real, name),
    path: below(parent.path, name),
    depth: parent.depth + 1,
    isFolder: item.isDirectory(),
    isLink: item.isSymbolicLink(),
    wasFollowed: false,
  };
  const kind = entry.isLink && followsLinks ? kindOf(entry.real) : undefined;
  if (!kind) return entry;
  return { ...entry, real: realPath(entry.real), isFolder: kind === "folder", isLink: false, wasFollowed: true };
}

function isCycle({ real, parent }: Entry): boolean {
  for (let above = parent; above; above = above.parent) if (above.real === real) return true;
  return false;
}

/** Undefined for what the command could not open either. */
export function kindOf(path: string): "folder" | "file" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

function itemsIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
