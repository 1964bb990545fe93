// The dispatcher's loop, the same on every engine: cancel the jobs of closed issues, follow up on pull requests, then
// queue the jobs of ready issues.
import { messageOf } from "../core/errors.ts";
import { eachOnce } from "../core/util/memoize.ts";
import { cancelWithdrawn, claim } from "./claims.ts";
import { queueRechecks, type RecheckOptions } from "./follow-up/rechecks.ts";
import { type Watched, watch } from "./follow-up/watch.ts";
import type { WatchOptions } from "./follow-up/watching.ts";
import { byId, haveSameIssues, type Issue, isFinished, type Job, ownsJob } from "./job.ts";
import { announceFaults, describePause, hasConfirmedFault, pauseOf } from "./pause.ts";
import { describeCycle, type Picked, pick } from "./pick.ts";

export interface PollOptions extends Omit<WatchOptions, "retryErrorsBefore">, RecheckOptions {
  intervalMs: number;
  dailyBudgetUsd?: number;
  /** Return when no issue is ready or running. */
  once: boolean;
  signal: AbortSignal;
  /** After each tick. */
  onTick?(jobs: Job[], picked: Picked): void;
}

/** A recheck may have failed to run for a passing reason. With `once`, it gets no second try. */
const RETRY_ERROR_MS = 15 * 60_000;

/** Returns the ids of the issues that it saw on the board or at work. It gives each warning once. */
export async function poll(given: PollOptions): Promise<Set<string>> {
  const startedAt = Date.now();
  const retryErrorsBefore = () => (given.once ? startedAt : Date.now()) - RETRY_ERROR_MS;
  const options = { ...given, warn: eachOnce(given.warn), retryErrorsBefore };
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
      const result = await claim(options, id, jobs);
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
    await queueRechecks(options, watched.rechecks, ownJobs, canStart && !pause);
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
