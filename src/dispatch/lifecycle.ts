// A job's life from the queue to its result, written once for every engine. It does I/O only through `runtime`, so
// Temporal can replay it, and it can resume from any job that it saved.

import { messageOf } from "../core/errors.ts";
import { isProven, VERDICTS } from "../verification/verdicts.ts";
import type { AttemptEnd } from "./attempts.ts";
import { measurementOf } from "./follow-up/measurement.ts";
import type { Tips } from "./follow-up/types.ts";
import {
  type Attempt,
  type AttemptResult,
  allAttempts,
  attemptsUsed,
  budgetLeft,
  firstTryOf,
  type Job,
  latest,
  type Policy,
  type PublishResult,
  type Restart,
  reviewAfter,
} from "./job.ts";

/** What an engine provides. Both steps may be repeated after a crash, and must then do no harm. */
export interface Runtime {
  /** Prepares the worktree, runs a worker and gates its work, for the job's last attempt. Or does its recheck. */
  attempt(job: Job): Promise<AttemptResult>;
  /** Publishes the outcome, and cleans up. It also runs for a cancelled job. */
  publish(job: Job): Promise<PublishResult>;
  /** Returns once the job would survive a crash. */
  save(job: Job): Promise<void>;
  /** Returns when a slot is free and, unless the job is a recheck, the board is not paused. */
  waitForSlot(): Promise<void>;
  sleep(ms: number): Promise<void>;
  now(): number;
  /** A user's cancellation ends the job; a shutdown leaves it for the next dispatcher. */
  interruption(error: unknown): "cancelled" | "shutdown" | undefined;
}

const MAX_BACK_OFF_MS = 300_000;
const UNKNOWN_RESET_MS = 3_600_000;
const PUBLISH_TRIES = 5;
/** Endings that are not the worker's fault, and how often each may happen before it counts as an attempt. */
const FREE_ATTEMPTS: Partial<Record<AttemptEnd, number>> = { outage: 5, usage_limit: 5, lost: 3 };

export async function lifecycle(queued: Job, policy: Policy, runtime: Runtime): Promise<Job> {
  if (queued.recheck) return recheck(queued, queued.recheck, runtime);
  for (let job = queued; ; ) {
    const ended = await attemptUntilSettled(job, policy, runtime);
    const { restart, ...publication } = await publish(ended, policy, runtime);
    job = restart ? restarted(ended, restart) : { ...ended, ...publication, state: "done", finishedAt: runtime.now() };
    await runtime.save(job);
    if (!restart) return job;
  }
}

/** Returns the job with its outcome. */
async function attemptUntilSettled(queued: Job, policy: Policy, runtime: Runtime): Promise<Job> {
  let job = queued;
  const update = async (changes: Partial<Job>) => runtime.save((job = { ...job, ...changes }));
  try {
    while (!job.outcome) {
      if (job.state !== "working") {
        if (job.notBefore) await runtime.sleep(Math.max(0, job.notBefore - runtime.now()));
        await runtime.waitForSlot();
        const attempts = [...job.attempts, nextAttempt(job, policy, runtime.now())];
        await update({ state: "working", notBefore: undefined, attempts });
      }
      const result = await attempt(job, runtime);
      await update(afterAttempt(job, result, policy, runtime.now()));
    }
  } catch (error) {
    if (runtime.interruption(error) !== "cancelled") throw error;
    await update({ state: "publishing", outcome: "cancelled", notBefore: undefined });
  }
  return job;
}

function attempt(job: Job, runtime: Runtime): Promise<AttemptResult> {
  return runtime.attempt(job).catch((error): AttemptResult => {
    if (runtime.interruption(error)) throw error;
    return { end: "error", reason: messageOf(error) };
  });
}

/** One that is cancelled or lost leaves the old measurement, so the next poll asks for it again. */
async function recheck(queued: Job, tips: Tips, runtime: Runtime): Promise<Job> {
  const job = { ...queued, recheck: undefined };
  try {
    await runtime.waitForSlot();
    const result = await attempt(queued, runtime);
    if (result.end !== "lost") job.measured = measurementOf(result, tips, queued.measured, runtime.now());
  } catch (error) {
    if (runtime.interruption(error) !== "cancelled") throw error;
  }
  await runtime.save(job);
  return job;
}

/** As on a retry, it has a new id and all of its attempts, and starts from the work so far. */
function restarted(job: Job, { issue, brief }: Restart): Job {
  const { claim, revision, followUp, attempts } = job;
  const requests = issue.comments?.flatMap(({ id, isNew, request }) => (id && isNew && request ? id : [])) ?? [];
  return {
    ...job,
    issue,
    claim: `${claim}r`,
    state: "queued",
    outcome: undefined,
    reason: undefined,
    attempts: [],
    earlier: allAttempts(job),
    review: reviewAfter(job),
    followUp: followUp && { ...followUp, events: [...followUp.events, ...requests] },
    revision: {
      brief,
      count: (revision?.count ?? 0) + 1,
      commit: latest(job, "commit") ?? revision?.commit,
      attemptKeys: [...(revision?.attemptKeys ?? []), ...attempts.map(({ key }) => key)],
    },
  };
}

function nextAttempt({ claim, attempts }: Job, policy: Policy, now: number): Attempt {
  const bigContext = policy.bigContext && attempts.some((attempt) => attempt.result?.end === "overflow");
  const secondTry = asksForSecondTry(attempts.at(-1)?.result);
  return { key: `${claim}-${attempts.length + 1}`, startedAt: now, bigContext, ...(secondTry && { secondTry }) };
}

const verdictOf = (result?: AttemptResult) => (result?.end === "judged" ? result.verification?.verdict : undefined);

const asksForSecondTry = (result?: AttemptResult) => verdictOf(result) !== undefined && result?.wantsSecondTry === true;

function settledBy(job: Job, result: AttemptResult): Job {
  const reason = result.reason ?? result.verification?.reason;
  return { ...job, state: "publishing", outcome: verdictOf(result) ?? "error", reason };
}

/** However a second try ends, it is the last, and it replaces the first only if it did no worse. */
function afterSecondTry(before: Job, first: AttemptResult, result: AttemptResult, now: number): Job {
  const stands = isProven(verdictOf(result)) || verdictOf(result) === verdictOf(first);
  const ended: Attempt = { ...(before.attempts.at(-1) as Attempt), endedAt: now, result, free: false };
  if (!stands) ended.setAside = true;
  return settledBy({ ...before, attempts: [...before.attempts.slice(0, -1), ended] }, stands ? result : first);
}

function afterAttempt(before: Job, result: AttemptResult, policy: Policy, now: number): Job {
  const first = firstTryOf(before);
  if (first) return afterSecondTry(before, first, result, now);
  const earlier = before.attempts.slice(0, -1);
  const last = before.attempts.at(-1) as Attempt;
  const sameEndings = earlier.filter((attempt) => attempt.result?.end === result.end).length;
  const free =
    result.end === "overflow" ? policy.bigContext && !last.bigContext : sameEndings < (FREE_ATTEMPTS[result.end] ?? 0);
  const job = { ...before, attempts: [...earlier, { ...last, endedAt: now, result, free }] };

  if (attemptsUsed(job) >= policy.attempts || budgetLeft(job) <= 0) return settledBy(job, result);
  // The reviewers of a pull request have seen that verdict already.
  const isAsReviewed = job.followUp !== undefined && verdictOf(result) === job.measured?.verdict;
  if (asksForSecondTry(result) && !isAsReviewed) return { ...job, state: "waiting", notBefore: now };
  const verdict = verdictOf(result);
  if ((verdict !== undefined && !VERDICTS[verdict].refuted) || result.hopeless) return settledBy(job, result);
  if (result.end === "usage_limit")
    return { ...job, state: "waiting", notBefore: result.resetsAt ?? now + UNKNOWN_RESET_MS };
  const immediately = free && result.end !== "outage";
  return {
    ...job,
    state: "waiting",
    notBefore: now + (immediately ? 0 : backOff(policy, free ? sameEndings + 1 : attemptsUsed(job))),
  };
}

async function publish(job: Job, policy: Policy, runtime: Runtime): Promise<Partial<Job> & { restart?: Restart }> {
  for (let tries = 1; ; tries++) {
    try {
      return await runtime.publish(job);
    } catch (error) {
      if (runtime.interruption(error) === "shutdown") throw error;
      const reason = `The result (${job.outcome}) could not be published, and its work is kept: ${messageOf(error)}`;
      if (job.outcome === "cancelled") return { reason };
      if (tries === PUBLISH_TRIES) return { outcome: "error", reason };
    }
    try {
      await runtime.sleep(backOff(policy, tries));
    } catch (error) {
      if (runtime.interruption(error) !== "cancelled") throw error;
      return { outcome: "cancelled" };
    }
  }
}

function backOff({ retryDelayMs }: Policy, failures: number): number {
  return Math.min(retryDelayMs * 2 ** (failures - 1), Math.max(retryDelayMs, MAX_BACK_OFF_MS));
}
