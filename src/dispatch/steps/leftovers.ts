// What a worker wrote and the commit lacks is kept beside the attempts, and named.
import { listOf } from "../../core/text.ts";
import type { Content } from "./content.ts";
import { discard, type Inventory, isWithin, leftOutFolder, setAside } from "./inventory.ts";
import { isAsStamped, type Site, type Worktree } from "./worktree.ts";

/** The items that are not as the set-up left them. */
export function touchedAmong(found: Inventory, { prepared }: Worktree): string[] {
  return Object.keys(found).filter((path) => found[path]?.fingerprint !== prepared?.items[path]?.fingerprint);
}

/** The bootstrap's copies that have been changed since. */
export function editedCopies(site: Site, { installed }: Worktree): string[] {
  return Object.keys(installed).filter((path) => !isAsStamped(site.path, installed, path));
}

/** Moves all that the worker touched out of the worktree, except packages and caches that the project ignores. */
export function keepTouched(site: Site, worktree: Worktree, content: Content, found: Inventory): void {
  const touched = touchedAmong(found, worktree);
  const isUnignored = isWithin(content.toolFolders());
  const output = touched.filter((path) => found[path]?.kind === "output" && !isUnignored(path));
  const edited = editedCopies(site, worktree);
  // An unchanged copy is not the worker's, and may hold secrets.
  const unchanged = Object.keys(worktree.installed).filter((path) => !edited.includes(path));
  discard(site, unchanged.filter(isWithin(touched)));
  keepLeftovers(site, worktree, [...output, ...edited.filter(isWithin(touched))]);
  // These are named when the work is committed.
  setAside(site, touched.filter(isUnignored));
}

export function keepLeftovers(site: Site, { id }: Worktree, paths: readonly string[]): void {
  const moved = setAside(site, paths);
  if (moved.length > 0) site.shop.warn(`Not in the commit, and kept in ${leftOutFolder(site)}: ${listOf(moved)}.`, id);
}
