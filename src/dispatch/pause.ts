import { dollars } from "../core/util/format.ts";
import { allAttempts, type Job, lastResult } from "./job.ts";

export interface Pause {
  /** Epoch milliseconds. */
  until: number;
  why: string;
  cause: "usage_limit" | "daily_budget";
}

const DAY_MS = 86_400_000;

/** Why no attempt may start now, if so. It follows from the jobs, so every dispatcher and engine agrees. */
export function pauseOf(jobs: readonly Job[], dailyBudgetUsd: number | undefined, now = Date.now()): Pause | undefined {
  const limited = jobs.find(
    (job) => job.state === "waiting" && lastResult(job)?.end === "usage_limit" && (job.notBefore ?? 0) > now,
  );
  if (limited?.notBefore)
    return { until: limited.notBefore, why: "the model's usage limit is reached", cause: "usage_limit" };
  if (dailyBudgetUsd === undefined) return undefined;
  const midnight = now - (now % DAY_MS);
  const today = jobs.flatMap(allAttempts).filter(({ endedAt = 0 }) => endedAt >= midnight);
  const spent = today.reduce((sum, attempt) => sum + (attempt.result?.costUsd ?? 0), 0);
  if (spent < dailyBudgetUsd) return undefined;
  const why = `${dollars(spent)} of the daily $${dailyBudgetUsd} is spent`;
  return { until: midnight + DAY_MS, why, cause: "daily_budget" };
}

export function describePause({ until, why }: Pause): string {
  return `Paused until ${new Date(until).toISOString()}: ${why}.`;
}
