// How statuses, counts and dates are put into words.

import { withCommas } from "../../core/util/format.ts";
import type { AttemptEnd } from "../../dispatch/attempts.ts";
import type { Status } from "../types.ts";

export type Tone = "good" | "bad" | "doubt" | "busy" | "done" | "quiet";

export const STATUSES: Record<Status | Exclude<AttemptEnd, "judged">, [label: string, tone: Tone]> = {
  ready: ["Ready", "quiet"],
  held: ["Held", "quiet"],
  queued: ["Queued", "quiet"],
  working: ["Working", "busy"],
  waiting: ["Waiting", "busy"],
  publishing: ["Publishing", "busy"],
  stalled: ["Stalled", "doubt"],
  paused: ["Paused", "bad"],
  fault: ["Paused", "bad"],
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
  waiting_for_answer: ["Waiting for answer", "doubt"],
  in_review: ["In review", "good"],
  ci_red: ["CI red", "bad"],
  conflict: ["Conflict", "bad"],
  broken: ["Broken by base", "bad"],
  merged: ["Merged", "done"],
  closed: ["Closed", "quiet"],
  stale: ["Stale", "doubt"],
  deleted: ["Branch deleted", "quiet"],
  overflow: ["Overflow", "doubt"],
  outage: ["Outage", "doubt"],
  usage_limit: ["Usage limit", "doubt"],
  lost: ["Worker lost", "doubt"],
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
