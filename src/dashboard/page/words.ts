// How statuses, counts and dates are put into words.

import { withCommas } from "../../core/util/format.ts";
import type { AttemptEnd } from "../../dispatch/job.ts";
import type { Verdict } from "../../sdk/index.ts";
import type { Status } from "../rows.ts";

export type Tone = "good" | "bad" | "doubt" | "busy" | "quiet";

export const STATUSES: Record<Status | Exclude<AttemptEnd, "judged">, [label: string, tone: Tone]> = {
  ready: ["Ready", "quiet"],
  held: ["Held", "quiet"],
  queued: ["Queued", "quiet"],
  working: ["Working", "busy"],
  waiting: ["Waiting", "busy"],
  publishing: ["Publishing", "busy"],
  stalled: ["Stalled", "doubt"],
  verified: ["Verified", "good"],
  passed: ["Passed", "quiet"],
  suspect: ["Suspect", "doubt"],
  failed: ["Failed", "bad"],
  error: ["Error", "bad"],
  blocked: ["Blocked", "doubt"],
  tests_changed: ["Tests changed", "doubt"],
  unchecked: ["Unchecked", "doubt"],
  unchanged: ["Unchanged", "doubt"],
  cancelled: ["Cancelled", "quiet"],
  overflow: ["Overflow", "doubt"],
  outage: ["Outage", "doubt"],
  usage_limit: ["Usage limit", "doubt"],
  lost: ["Worker lost", "doubt"],
};

/** What a person can do about each outcome. */
export const NEXT_STEPS: Record<Verdict, string | undefined> & Partial<Record<Status, string>> = {
  verified: undefined,
  passed: "No test shows that the change does anything. Read the diff with that in mind.",
  suspect: "The code seems to game the checks. Read the evidence and the diff, and decide whether it does.",
  unchanged: undefined,
  stalled: "Its dispatcher is gone. Start one again, or for a task of gaffer run, use gaffer retry.",
  failed: "The gate refused the work. Add what the worker missed to the issue and retry, or take over its branch.",
  error: "The work did not get to a result. Mend the cause, then retry.",
  blocked: "The worker says that it cannot go on. Answer it in the issue, then retry.",
  tests_changed: "The checks pass only with changed tests. Read the diff, and decide whether that is right.",
  unchecked: "No check ran, so nothing is proven. Review the diff, or set verify.checks and retry.",
};

export function count(amount: number, noun: string): string {
  return `${withCommas(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function moment(time: number | string): string {
  return new Date(time).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
}
