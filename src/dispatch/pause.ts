import { dollars } from "../core/util/format.ts";
import { DAY_MS, midnightBefore, spentToday } from "./accounts.ts";
import { isOneOff, type Job, lastResult, ownsJob } from "./job.ts";

export interface Pause {
  /** Epoch milliseconds. A fault lasts until it is mended, so there it is only the time of the next probe. */
  until: number;
  why: string;
  /** For a fault: when it was first met. */
  since?: number;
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
  const faults = jobs.flatMap((job) => (job.fault && isOnBoard(job) ? job.fault : []));
  const fault = faults.find(({ probeAt }) => probeAt) ?? faults[0];
  if (fault) return { until: fault.probeAt ?? now, why: fault.why, since: fault.since, cause: "fault" };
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

/** For `pauseOf`: the jobs whose faults hold this one up. */
export function sharesBoardWith(job: Job): (other: Job) => boolean {
  return (other) => (isOneOff(job.board) ? other.issue.id === job.issue.id : ownsJob(job.board, other));
}

/** A running dispatcher has met a fault. One that a stopped dispatcher left behind may have been mended since. */
export const hasConfirmedFault = ({ fault }: Job): boolean => fault?.probeAt !== undefined;

/** Returns a function to call with the jobs at each tick. It tells of a fault once, however many issues or probes meet it. */
export function announceFaults(say: (text: string) => void): (jobs: readonly Job[]) => void {
  let isAnnounced = false;
  return (jobs) => {
    const pause = isAnnounced ? undefined : pauseOf(jobs.filter(hasConfirmedFault), undefined);
    if (pause) say(describePause(pause));
    isAnnounced = pause !== undefined || (isAnnounced && jobs.some(({ fault }) => fault));
  };
}

export function describePause({ until, why, since }: Pause): string {
  if (since) return `Paused since ${new Date(since).toISOString()}, until this is mended: ${why}`;
  return `Paused until ${new Date(until).toISOString()}: ${why}.`;
}
