import { dollars } from "../core/util/format.ts";
import { DAY_MS, midnightBefore, spentToday } from "./accounts.ts";
import { type Job, lastResult } from "./job.ts";

export interface Pause {
  /** Epoch milliseconds. A fault lasts until it is mended, so there it is only the time of the next probe. */
  until: number;
  why: string;
  cause: "fault" | "usage_limit" | "daily_budget";
}

/**
 * Why no attempt may start now, if so. It follows from the jobs, so every dispatcher and engine agrees. `isOnBoard`
 * picks the jobs whose faults count, since another board or a task of `gaffer run` has its own flags and keys.
 */
export function pauseOf(
  jobs: readonly Job[],
  dailyBudgetUsd: number | undefined,
  now = Date.now(),
  isOnBoard: (job: Job) => boolean = () => true,
): Pause | undefined {
  const fault = jobs.find((job) => job.fault && isOnBoard(job))?.fault;
  if (fault) return { until: fault.probeAt ?? now, why: fault.why, cause: "fault" };
  const limited = jobs.find(
    (job) => job.state === "waiting" && lastResult(job)?.end === "usage_limit" && (job.notBefore ?? 0) > now,
  );
  if (limited?.notBefore)
    return { until: limited.notBefore, why: "the model's usage limit is reached", cause: "usage_limit" };
  if (dailyBudgetUsd === undefined) return undefined;
  const spent = spentToday(jobs, now);
  if (spent < dailyBudgetUsd) return undefined;
  const why = `${dollars(spent)} of the daily $${dailyBudgetUsd} is spent`;
  return { until: midnightBefore(now) + DAY_MS, why, cause: "daily_budget" };
}

export function describePause({ until, why, cause }: Pause): string {
  if (cause === "fault") return `Paused until this is mended: ${why}`;
  return `Paused until ${new Date(until).toISOString()}: ${why}.`;
}
