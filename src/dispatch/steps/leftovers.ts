// Files that a worker wrote and that are not in the commit are moved to the issue's left-out folder, with a warning.
import { listOf } from "../../core/util/text.ts";
import type { WorktreeContent } from "./content.ts";
import { discard, isWithin, leftOutFolder, setAside } from "./inventory.ts";
import { type Inventory, type IssueWorkspace, isAsStamped, type Worktree } from "./worktree.ts";

/** The items that are not as the set-up left them. */
export function touchedAmong(found: Inventory, { prepared }: Worktree): string[] {
  return Object.keys(found).filter((path) => found[path]?.fingerprint !== prepared?.items[path]?.fingerprint);
}

/** The copies of the user's files that have been changed since they were made. */
export function editedCopies(workspace: IssueWorkspace, { installed }: Worktree): string[] {
  return Object.keys(installed).filter((path) => !isAsStamped(workspace.path, installed, path));
}

/** Moves all that the worker touched out of the worktree, except packages and caches that the project ignores. */
export function keepTouched(
  workspace: IssueWorkspace,
  worktree: Worktree,
  content: WorktreeContent,
  found: Inventory,
): void {
  const touched = touchedAmong(found, worktree);
  const isUnignored = isWithin(content.toolFolders());
  const output = touched.filter((path) => found[path]?.kind === "output" && !isUnignored(path));
  const edited = editedCopies(workspace, worktree);
  // An unchanged copy is not the worker's, and may hold secrets.
  const unchanged = Object.keys(worktree.installed).filter((path) => !edited.includes(path));
  discard(workspace, unchanged.filter(isWithin(touched)));
  keepLeftovers(workspace, worktree, [...output, ...edited.filter(isWithin(touched))]);
  // `save` warns about these.
  setAside(workspace, touched.filter(isUnignored));
}

export function keepLeftovers(workspace: IssueWorkspace, { id }: Worktree, paths: readonly string[]): void {
  const moved = setAside(workspace, paths);
  if (moved.length > 0)
    workspace.context.warn(`Not in the commit, and kept in ${leftOutFolder(workspace)}: ${listOf(moved)}.`, id);
}
