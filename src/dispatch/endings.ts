// What follows from the way an attempt ended: the job's outcome, or another attempt. The Temporal workflow loads this file.
import { isProven, VERDICTS } from "../verification/verdicts.ts";
import type { AttemptEnd } from "./attempts.ts";
import {
  type Attempt,
  type AttemptResult,
  attemptsUsed,
  budgetLeft,
  firstTryOf,
  type Job,
  type Policy,
  withLastAttempt,
  withoutProbe,
} from "./job.ts";

const MAX_BACK_OFF_MS = 300_000;
const UNKNOWN_RESET_MS = 3_600_000;
/** Endings that are not the worker's fault, and how often each may happen before it counts as an attempt. */
const FREE_ATTEMPTS: Partial<Record<AttemptEnd, number>> = { outage: 5, usage_limit: 5, lost: 3 };
const MAX_RESUMPTIONS = 3;

/** The job's attempts with the one that is to run now: the last one again if it is to be resumed, else a new one. */
export function attemptsWithNext(job: Job, policy: Policy, now: number): Attempt[] {
  const last = job.attempts.at(-1);
  if (last && !last.result) return withLastAttempt(job, { endedAt: undefined }).attempts;
  if (!last?.result?.resumable) return [...job.attempts, nextAttempt(job, policy, now)];
  const resumptions = (last.resumptions ?? 0) + 1;
  return withLastAttempt(job, { endedAt: undefined, result: undefined, free: undefined, resumptions }).attempts;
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
function afterSecondTry(before: Job, first: AttemptResult, result: AttemptResult): Job {
  const stands = isProven(verdictOf(result)) || verdictOf(result) === verdictOf(first);
  const ended: Attempt = { ...(before.attempts.at(-1) as Attempt), result, free: false };
  if (!stands) ended.setAside = true;
  return settledBy({ ...before, attempts: [...before.attempts.slice(0, -1), ended] }, stands ? result : first);
}

export function afterAttempt(before: Job, given: AttemptResult, policy: Policy, now: number): Job {
  const { progress, startedAt, resumptions = 0 } = before.attempts.at(-1) as Attempt;
  // A result may come long after the work stopped, as when its dispatcher was killed.
  const endedAt = Math.max(startedAt, Math.min(now, progress?.at ?? now));
  const job: Job = { ...withLastAttempt(before, { endedAt }), fault: undefined };
  if (given.end === "fault") {
    const fault = withoutProbe(before.fault) ?? { why: given.reason ?? "", since: now };
    return { ...withLastAttempt(job, { free: true }), state: "waiting", fault };
  }
  if (given.resumable && resumptions < MAX_RESUMPTIONS)
    return { ...withLastAttempt(job, { result: given, free: true }), state: "waiting", notBefore: now };
  const { resumable, ...result } = given;
  const first = firstTryOf(job);
  return first ? afterSecondTry(job, first, result) : afterOrdinaryAttempt(job, result, policy, now);
}

function afterOrdinaryAttempt(before: Job, result: AttemptResult, policy: Policy, now: number): Job {
  const earlier = before.attempts.slice(0, -1);
  const last = before.attempts.at(-1) as Attempt;
  const sameEndings = earlier.filter((attempt) => attempt.result?.end === result.end).length;
  const free =
    result.end === "overflow" ? policy.bigContext && !last.bigContext : sameEndings < (FREE_ATTEMPTS[result.end] ?? 0);
  const job = { ...before, attempts: [...earlier, { ...last, result, free }] };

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

export function backOff({ retryDelayMs }: Pick<Policy, "retryDelayMs">, failures: number): number {
  return Math.min(retryDelayMs * 2 ** (failures - 1), Math.max(retryDelayMs, MAX_BACK_OFF_MS));
}
