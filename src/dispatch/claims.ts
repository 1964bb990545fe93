// Makes a job of a ready issue, and cancels the job of one that is no longer ready.
import { messageOf } from "../core/errors.ts";
import type { Engine } from "./engine.ts";
import { type Board, haveSameIssues, type Issue, type Job, marksOnlyUntilPull, type Policy } from "./job.ts";
import { branchOf, newJob, pick } from "./pick.ts";
import { EditedIssueError, type Pull, type Tracker } from "./tracker.ts";

interface ClaimOptions {
  engine: Engine;
  tracker: Tracker;
  board: Board;
  policy: Policy;
  warn(text: string): void;
}

/** It does not throw, so that one bad issue never holds up the others. */
export async function claim(
  { engine, tracker, board, policy, warn }: ClaimOptions,
  id: string,
  jobs: Map<string, Job>,
) {
  try {
    const issue = await tracker.get(id, branchOf(id));
    if (!issue || pick([issue], jobs).ready.length === 0) return "not ready";
    const job = { ...newJob(issue, board, jobs), policy };
    const pull = await tracker.forge?.findPull(job.branch);
    await engine.enqueue(pull && pull.state !== "closed" ? adopted(job, pull) : unlessStopped(job), policy);
    return "queued";
  } catch (error) {
    if (error instanceof EditedIssueError) {
      await askToMarkAgain(tracker, id, error, warn);
      return "not ready";
    }
    warn(`Issue ${id} could not be claimed: ${messageOf(error)}`);
    return "failed";
  }
}

/** For a pull request of which there is no record. What maintainers have asked since it was opened may still be open. */
function adopted(job: Job, { url, state, openedAt = 0 }: Pull): Job {
  const { issue } = job;
  return {
    ...job,
    issue: { ...issue, comments: issue.comments?.filter(({ at = 0 }) => at < openedAt) },
    state: "done",
    outcome: "unchanged",
    reason: `Its pull request is ${state} already. "gaffer retry ${issue.id}" takes it up again.`,
    pullUrl: url,
    finishedAt: Date.now(),
  };
}

/** A maintainer may have said stop while the issue waited for its turn. The next look at the forge answers that. */
function unlessStopped(job: Job): Job {
  const { comments = [], markedAt = 0 } = job.issue;
  const last = comments.findLast(({ request }) => request);
  if (last?.request !== "stop" || (last.at ?? 0) < markedAt) return job;
  const issue = { ...job.issue, comments: comments.filter((remark) => remark !== last) };
  return { ...job, issue, state: "done", outcome: "cancelled", finishedAt: Date.now() };
}

/** Posts one comment for each time that the issue was marked, however many dispatchers see it. */
async function askToMarkAgain({ forge }: Tracker, id: string, refusal: EditedIssueError, warn: ClaimOptions["warn"]) {
  warn(refusal.message);
  try {
    // Another dispatcher has done the work already, so no one is waiting for it.
    const pull = await forge?.findPull(branchOf(id));
    if (pull && pull.state !== "closed") return;
    await forge?.putComment(id, `edited-${refusal.markedAt}`, refusal.message);
  } catch (error) {
    warn(`That could not be said on issue ${id}: ${messageOf(error)}`);
  }
}

/**
 * Cancels the jobs of issues that were closed or unmarked. Jobs queued under another label or column are left alone.
 */
export async function cancelWithdrawn({ engine, tracker, board, warn }: ClaimOptions, issues: readonly Issue[]) {
  const listed = new Set(issues.map((issue) => issue.id));
  const labelOrColumn = (one: Board) => ("column" in one && one.column) || ("label" in one && one.label);
  for (const { issue, board: from, outcome, pullUrl } of await engine.jobs()) {
    const isOurs = haveSameIssues(from, board) && labelOrColumn(from) === labelOrColumn(board);
    const hasMovedOn = pullUrl && marksOnlyUntilPull(board);
    if (outcome || !isOurs || hasMovedOn || listed.has(issue.id) || (await isMarked(tracker, issue.id))) continue;
    if (await engine.cancel(issue.id))
      warn(`Issue ${issue.id} is closed or no longer marked as ready, so its work stops.`);
  }
}

/** An edit does not stop work that has begun, since the worker has the text from before it. */
async function isMarked(tracker: Tracker, id: string): Promise<boolean> {
  try {
    return (await tracker.get(id)) !== undefined;
  } catch (error) {
    if (error instanceof EditedIssueError) return true;
    throw error;
  }
}
