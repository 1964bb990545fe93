// What an issue's attempts amount to: their number, cost and newest commit. An attempt counts from the moment that it
// begins, with a result or without.
import { factsOf, knownCostOf } from "./attempts.ts";
import { type Attempt, allAttempts, type Job, standing } from "./job.ts";

export const DAY_MS = 86_400_000;

/** The start of a time's day, in UTC. */
export const midnightBefore = (time: number): number => time - (time % DAY_MS);

/** The attempts that count, in all of the jobs. It is also the number of the one that runs. */
export const attemptCount = (job: Job): number => allAttempts(job).filter(({ free }) => !free).length;

/** From 1, through all of the jobs. One that does not count shares its number with the next. */
export function attemptNumber(job: Job, { key }: Attempt): number {
  const attempts = allAttempts(job);
  const position = attempts.findIndex((attempt) => attempt.key === key);
  return attempts.slice(0, position).filter(({ free }) => !free).length + 1;
}

/** What all of the jobs have cost so far. Null if the cost of an attempt is unknown. */
export function costOf(job: Job): number | null {
  const attempts = allAttempts(job);
  const running = job.state === "working" ? job.attempts.at(-1) : undefined;
  const isUnrecorded = (attempt: Attempt) => attempt !== running && !attempt.result && !attempt.progress;
  if (attempts.some((attempt) => factsOf(attempt).costUsd === null || isUnrecorded(attempt))) return null;
  return knownCostOf(attempts);
}

/** The known cost since the last midnight, UTC. */
export function spentToday(jobs: readonly Job[], now: number): number {
  const midnight = midnightBefore(now);
  const today = jobs.flatMap(allAttempts).filter(({ endedAt, progress }) => (endedAt ?? progress?.at ?? 0) >= midnight);
  const spentBefore = ({ progress }: Attempt) =>
    (progress && progress.at < midnight ? progress.costUsd : progress?.earlierDaysUsd) ?? 0;
  return today.reduce((sum, attempt) => sum + Math.max(0, knownCostOf([attempt]) - spentBefore(attempt)), 0);
}

/** The commit that holds the newest work of the job, finished or not. */
export function newestCommit(job: Job): string | undefined {
  const commits = standing(job.attempts).map((attempt) => factsOf(attempt).commit);
  return job.saved ?? commits.findLast(Boolean);
}
