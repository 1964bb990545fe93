// Where a child's changes are recorded: in the checkpoints, or in its worktree.
import { notesOf } from "../../core/log/topic.ts";
import type { Pool } from "./pool.ts";
import { unappliedTopic } from "./topics.ts";
import type { SubagentContext } from "./types.ts";

export function recorderOf({ services }: SubagentContext) {
  if (services.checkpoints) return services.checkpoints;
  throw new Error("Unattended work keeps no record of who changed which file.");
}

/** What a child's worktree holds and the checkout does not. Undefined if it has no worktree, or has none any more. */
export async function unappliedWork({ host }: SubagentContext, pool: Pool, id: string) {
  const live = await pool.children.get(id)?.unapplied();
  return live ?? notesOf(unappliedTopic, host.log.entries).findLast((note) => note.id === id);
}
