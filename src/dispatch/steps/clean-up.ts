// Removes a worktree, unless that would lose work.
import { messageOf } from "../../core/errors.ts";
import type { Job } from "../job.ts";
import { commitMessage } from "./commit-message.ts";
import { commitIn, contentOf, save } from "./content.ts";
import { editedInSubmodules } from "./gate.ts";
import { takeInventory } from "./inventory.ts";
import { keepTouched } from "./leftovers.ts";
import { deleteBranchIfEmpty, type IssueWorkspace, needsRemoval, removeWorktree, worktreeOf } from "./worktree.ts";

/**
 * Commits what a stopped worker left, and removes the worktree. Returns why it is kept, if it is. Changes
 * made after the verdict are someone else's, and are committed only with `saveAll`.
 */
export async function cleanUp(
  workspace: IssueWorkspace,
  job: Job,
  { saveAll = false } = {},
): Promise<string | undefined> {
  const kept = (why: string) => `The worktree ${workspace.path} is kept, since ${why}.`;
  if (!needsRemoval(workspace)) return undefined;
  try {
    const worktree = worktreeOf(workspace);
    if (worktree) {
      const content = await contentOf(workspace, worktree);
      const changed = (await content.snapshot()) !== worktree.tree;
      if (changed && !worktree.unsaved && !saveAll) return kept("it was changed after the last attempt");
      if (changed) await save(workspace, worktree, content, commitMessage(job));
      if (!worktree.rebuilt)
        keepTouched(workspace, worktree, content, await takeInventory(workspace, worktree, await content.extras()));
      if (editedInSubmodules(workspace, worktree).length > 0)
        return kept("it holds changes to a submodule. Take what you need, and delete it");
    }
    await removeWorktree(workspace);
    if (worktree && !commitIn(worktree)) await deleteBranchIfEmpty(workspace, worktree);
    return undefined;
  } catch (error) {
    return kept(`it could not be cleared away: ${messageOf(error)}`);
  }
}
