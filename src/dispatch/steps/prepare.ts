// Makes a job's worktree ready for a worker, or reuses that of the previous attempt.
import { type Job, latest } from "../job.ts";
import { listRemovedIn, useBaseSettings } from "./base-settings.ts";
import { cleanUp } from "./clean-up.ts";
import { commitIn } from "./content.ts";
import { NonRetryableError } from "./context.ts";
import { checkOutWork, makeReady } from "./create-worktree.ts";
import { editedCopies, keepLeftovers } from "./leftovers.ts";
import { copyLocalFiles } from "./local-files.ts";
import { restoreProtected } from "./protection.ts";
import { startingPointOf } from "./starting-point.ts";
import { type IssueWorkspace, removeWorktree, updateRecord, type Worktree, worktreeOf } from "./worktree.ts";

export async function prepare(workspace: IssueWorkspace, job: Job, signal: AbortSignal): Promise<Worktree> {
  const from = latest(job, "commit");
  const found = worktreeOf(workspace);
  // Any other worktree is from an earlier job, or is behind an attempt that ran on another machine.
  if (found?.claim === job.claim && [found.from, commitIn(found)].includes(from)) {
    await useBaseSettings(workspace, found.fetched ?? found.base);
    keepLeftovers(workspace, found, editedCopies(workspace, found));
    await restoreProtected(workspace, found);
    listRemovedIn(workspace, found.gitDir);
    updateRecord(workspace, found, { from, installed: await copyLocalFiles(workspace, found.installed) });
    return found;
  }
  const obstacle = await cleanUp(workspace, job, { saveAll: true });
  if (obstacle) throw new NonRetryableError(obstacle);
  try {
    const base = latest(job, "base");
    const start = base
      ? { base, tips: [], pushed: latest(job, "pushed") }
      : await startingPointOf(workspace.context, job, signal);
    const worktree = await checkOutWork(workspace, job, start, signal);
    await makeReady(workspace, job, worktree, signal);
    return worktree;
  } catch (error) {
    await removeWorktree(workspace);
    throw error;
  }
}
