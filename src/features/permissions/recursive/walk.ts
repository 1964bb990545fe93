// Goes through a folder as a recursive command would, at a bounded cost.
import type { Dirent } from "node:fs";
import { basename } from "node:path";
import { entriesOf, pathKind } from "../../../platform/files/files.ts";
import { realPath } from "../../../platform/files/real-path.ts";
import type { TreeEntry } from "../../../platform/shell/recursive/tree-use.ts";
import type { Target } from "../rules/path-rules.ts";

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
export const COST_OF_FULL_MATCH = 8;

interface Walk {
  followsLinks: boolean;
  enters(folder: Entry): boolean;
  budget: Budget;
}

/** The root and what lies below it, the nearest first. It yields nothing for a root that does not exist. */
export function* walk(root: Target, path: string, { followsLinks, enters, budget }: Walk): Generator<Entry> {
  const kind = pathKind(root.real);
  if (!kind) return;
  const isFolder = kind === "folder";
  const { named, real } = root;
  const top: Entry = { named, real, path, name: basename(path), depth: 0, isFolder, isLink: false, wasFollowed: false };
  yield top;
  const queue = isFolder ? [top] : [];
  for (const folder of queue) {
    if (!enters(folder) || (folder.wasFollowed && isCycle(folder))) continue;
    for (const item of entriesOf(folder.real)) {
      budget.left -= followsLinks && item.isSymbolicLink() ? COST_OF_FULL_MATCH : 1;
      if (budget.left < 0) return;
      const entry = entryFor(item, folder, followsLinks);
      yield entry;
      if (entry.isFolder) queue.push(entry);
    }
  }
}

export const childPath = (folder: string, name: string): string =>
  folder.endsWith("/") ? folder + name : `${folder}/${name}`;

function entryFor(item: Dirent, parent: Entry, followsLinks: boolean): Entry {
  const { name } = item;
  const entry: Entry = {
    name,
    parent,
    named: childPath(parent.named, name),
    real: childPath(parent.real, name),
    path: childPath(parent.path, name),
    depth: parent.depth + 1,
    isFolder: item.isDirectory(),
    isLink: item.isSymbolicLink(),
    wasFollowed: false,
  };
  const kind = entry.isLink && followsLinks ? pathKind(entry.real) : undefined;
  if (!kind) return entry;
  return { ...entry, real: realPath(entry.real), isFolder: kind === "folder", isLink: false, wasFollowed: true };
}

function isCycle({ real, parent }: Entry): boolean {
  for (let above = parent; above; above = above.parent) if (above.real === real) return true;
  return false;
}
