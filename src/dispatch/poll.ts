// The dispatcher's loop, the same on every engine: cancel the jobs of closed issues, follow up on pull requests, then
// queue the jobs of ready issues.
import { messageOf, UsageError } from "../core/errors.ts";
import { eachOnce } from "../core/util/memoize.ts";
import type { Engine } from "./engine.ts";
import { currentIssueOf } from "./follow-up/current-issue.ts";
import { queueRechecks, type RecheckOptions } from "./follow-up/rechecks.ts";
import { type Watched, watch } from "./follow-up/watch.ts";
import type { WatchOptions } from "./follow-up/watching.ts";
import {
  type Board,
  byId,
  haveSameIssues,
  type Issue,
  isFinished,
  isResumedByRetry,
  type Job,
  ownsJob,
  type Policy,
} from "./job.ts";
import { announceFaults, describePause, hasConfirmedFault, pauseOf } from "./pause.ts";
import { branchOf, describeCycle, newJob, type Picked, pick } from "./pick.ts";
import { EditedIssueError, type Pull, type Tracker } from "./tracker.ts";

export interface PollOptions extends WatchOptions, RecheckOptions {
  intervalMs: number;
  dailyBudgetUsd?: number;
  /** Return when no issue is ready or running. */
  once: boolean;
  signal: AbortSignal;
  /** After each tick. */
  onTick?(jobs: Job[], picked: Picked): void;
}

/** How long `retry` waits for a recheck to stop. */
const RECHECK_STOP_MS = 30_000;

/** Returns the ids of the issues that it saw on the board or at work. It gives each warning once. */
export async function poll(given: PollOptions): Promise<Set<string>> {
  const options = { ...given, warn: eachOnce(given.warn) };
  const { engine, board, once, signal, intervalMs, warn } = options;
  const seen = new Set<string>();
  // Issues that were listed but could not be queued. They are tried again after the next listing.
  let skipped = new Set<string>();
  let issues: Issue[] | undefined;
  let listedAt = Number.NEGATIVE_INFINITY;
  let wasIdle = false;
  let watched: Watched = { rechecks: [], active: [] };
  const announceFault = announceFaults(warn);
  const pauseIn = (jobs: Job[]) => pauseOf(jobs, options.dailyBudgetUsd, Date.now(), (job) => ownsJob(board, job));

  while (!signal.aborted) {
    const listsNow = wasIdle || Date.now() - listedAt >= intervalMs;
    if (listsNow) {
      listedAt = Date.now();
      skipped = new Set();
      watched = { rechecks: [], active: [] };
      try {
        issues = await options.tracker.ready();
        await cancelWithdrawn(options, issues);
        watched = await watch(options, issues, pauseIn(await engine.jobs()) !== undefined);
      } catch (error) {
        // If the first listing fails, the board is misconfigured. A later failure is probably temporary.
        if (!issues) throw error;
        warn(`The board could not be read, so work goes on as it is: ${messageOf(error)}`);
      }
    }
    const before = await engine.jobs();
    const jobs = byId(before);
    const picked = pick(
      (issues ?? []).filter((issue) => !skipped.has(issue.id)),
      jobs,
    );
    for (const cycle of picked.cycles) warn(describeCycle(cycle));
    for (const { id } of issues ?? []) {
      const job = jobs.get(id);
      if (!job || ownsJob(board, job)) seen.add(id);
      else if (haveSameIssues(job.board, board)) warn(`Issue ${id} is skipped: "gaffer run" has taken it.`);
      else warn(`Issue ${id} is skipped: an issue of another board has that id, and so the branch ${job.branch}.`);
    }

    const pause = pauseIn(before);
    if (pause && pause.cause !== "fault") warn(describePause(pause));
    for (const { id } of pause ? [] : picked.ready) {
      if (engine.freeSlots() <= 0 || signal.aborted) break;
      const result = await enqueue(options, id, jobs);
      if (result !== "queued") skipped.add(id);
      if (result === "not ready") picked.ready = picked.ready.filter((issue) => issue.id !== id);
    }

    const ownJobs = before.filter((job) => ownsJob(board, job));
    const unfinished = ownJobs.filter((job) => !isFinished(job));
    for (const job of unfinished) seen.add(job.issue.id);
    options.onTick?.(ownJobs, picked);
    announceFault(ownJobs);
    if (once && ownJobs.some(hasConfirmedFault)) break;
    const canStart = picked.ready.some(({ id }) => !skipped.has(id));
    const needsRecheck = watched.rechecks.length > 0;
    if (pause?.cause !== "fault") await queueRechecks(options, watched.rechecks, ownJobs, canStart && !pause);
    const outOfMoney =
      pause?.cause === "daily_budget" && unfinished.every((job) => ["queued", "waiting"].includes(job.state));
    const idle = !needsRecheck && (outOfMoney || (unfinished.length === 0 && !canStart));
    for (const id of watched.active) seen.add(id);
    if (once && idle && listsNow && (outOfMoney || watched.active.length === 0)) break;
    // With `once`, list the board one more time before returning.
    wasIdle = once && idle;
    if (!wasIdle) await engine.changed(Math.min(intervalMs, 1000), signal);
  }
  return seen;
}

/** Queues a new job for a finished or stalled issue, with the maintainers' comments. */
export async function retry(engine: Engine, tracker: Tracker | undefined, old: Job, policy: Policy): Promise<void> {
  const { id } = old.issue;
  if (isResumedByRetry(old)) return;
  if (old.fault && !old.recheck)
    throw new UsageError(
      `Issue ${id} needs no retry. A dispatcher goes on with it once this is mended: ${old.fault.why}`,
    );
  const { issue, obstacle } = tracker ? await currentIssueOf(tracker, old) : { issue: old.issue, obstacle: undefined };
  if (obstacle === "unmarked") throw new UsageError(`Issue ${id} is closed, or no longer marked as ready.`);
  if (obstacle) throw obstacle;
  if (old.unattended || old.recheck) await engine.cancel(id);
  const timeout = AbortSignal.timeout(RECHECK_STOP_MS);
  while ((await engine.job(id))?.recheck && !timeout.aborted) await engine.changed(100, timeout);
  const jobs = byId(await engine.jobs());
  if (await engine.enqueue({ ...newJob(issue, old.board, jobs), policy }, policy, old)) return;
  throw new UsageError(`Issue ${id} is still being worked on. Stop it first with "gaffer cancel ${id}".`);
}

/**
 * Cancels the jobs of issues that were closed or unmarked. Jobs queued under another label or column are left alone.
 */
async function cancelWithdrawn({ engine, tracker, board, warn }: PollOptions, issues: readonly Issue[]) {
  const listed = new Set(issues.map((issue) => issue.id));
  const labelOrColumn = (one: Board) => ("column" in one && one.column) || ("label" in one && one.label);
  for (const { issue, board: from, outcome, pullUrl } of await engine.jobs()) {
    const isOurs = haveSameIssues(from, board) && labelOrColumn(from) === labelOrColumn(board);
    // People move a card on to the next column once it has a pull request.
    const hasMovedOn = pullUrl && "column" in board && board.column;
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

/** It does not throw, so that one bad issue never holds up the others. */
async function enqueue({ engine, tracker, board, policy, warn }: PollOptions, id: string, jobs: Map<string, Job>) {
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
async function askToMarkAgain({ forge }: Tracker, id: string, refusal: EditedIssueError, warn: PollOptions["warn"]) {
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
