// Removes a worktree, unless that would lose work.
import { messageOf } from "../../core/errors.ts";
import type { Job } from "../job.ts";
import { commitIn, contentOf, save } from "./content.ts";
import { editedInSubmodules } from "./gate.ts";
import { takeInventory } from "./inventory.ts";
import { keepTouched } from "./leftovers.ts";
import { commitMessage } from "./wording.ts";
import { dropIfEmpty, hasRemains, removeWorktree, type Site, worktreeOf } from "./worktree.ts";

/**
 * Commits what a stopped worker left, and removes the worktree. Returns why it is kept, if it is. Changes
 * made after the verdict are someone else's, and are committed only with `saveAll`.
 */
export async function clearAway(site: Site, job: Job, { saveAll = false } = {}): Promise<string | undefined> {
  const kept = (why: string) => `The worktree ${site.path} is kept, since ${why}.`;
  if (!hasRemains(site)) return undefined;
  try {
    const worktree = worktreeOf(site);
    if (worktree) {
      const content = await contentOf(site, worktree);
      const changed = (await content.snapshot()) !== worktree.tree;
      if (changed && !worktree.unsaved && !saveAll) return kept("it was changed after the last attempt");
      if (changed) await save(site, worktree, content, commitMessage(job));
      if (!worktree.rebuilt)
        keepTouched(site, worktree, content, await takeInventory(site, worktree, await content.extras()));
      if (editedInSubmodules(site, worktree).length > 0)
        return kept("it holds changes to a submodule. Take what you need, and delete it");
    }
    await removeWorktree(site);
    if (worktree && !commitIn(worktree)) await dropIfEmpty(site, worktree);
    return undefined;
  } catch (error) {
    return kept(`it could not be cleared away: ${messageOf(error)}`);
  }
}
