// The charts' numbers. The page works them out, so that hours and days are those of the reader's own clock.
import type { Row } from "./types.ts";

export type Period = "day" | "month";

export type Figures = ReturnType<typeof nothing>;

export type Bucket = Figures & { start: number };

/** The last 24 hours by the hour, or the last 30 days by the day; oldest first. */
export function figuresOf(rows: readonly Row[], period: Period, now: number): { buckets: Bucket[]; total: Figures } {
  const buckets = startsOf(period, now).map((start) => ({ start, ...nothing() }));
  const total = nothing();
  const add = (at: number, key: keyof Figures, amount = 1) => {
    const bucket = buckets.findLast(({ start }) => start <= at);
    for (const figures of bucket ? [bucket, total] : []) figures[key] += amount;
  };
  for (const { outcome, since = 0, tallies } of rows) {
    if (outcome)
      add(since, outcome === "verified" || outcome === "passed" || outcome === "cancelled" ? outcome : "unproven");
    for (const { at, ms, costUsd, refused, held } of tallies) {
      add(at, "attempts");
      add(at, "workMs", ms);
      add(at, costUsd === null ? "unpriced" : "costUsd", costUsd ?? 1);
      add(at, "claimsFalse", refused);
      add(at, "claimsHeld", Number(held));
    }
  }
  return { buckets, total };
}

function startsOf(period: Period, now: number): number[] {
  const date = new Date(now);
  if (period === "day") {
    const hour = now - (date.getMinutes() * 60 + date.getSeconds()) * 1000 - date.getMilliseconds();
    return Array.from({ length: 24 }, (_, at) => hour - (23 - at) * 3_600_000);
  }
  // Days are counted on the calendar, since not all have 24 hours.
  return Array.from(
    { length: 30 },
    (_, at) => +new Date(date.getFullYear(), date.getMonth(), date.getDate() - 29 + at),
  );
}

function nothing() {
  return {
    verified: 0,
    passed: 0,
    /** Finished with any outcome but `verified`, `passed` or `cancelled`. */
    unproven: 0,
    cancelled: 0,
    claimsHeld: 0,
    claimsFalse: 0,
    costUsd: 0,
    /** Attempts whose price is unknown, and so missing from `costUsd`. */
    unpriced: 0,
    workMs: 0,
    attempts: 0,
  };
}
