// The board as the page shows it: one small row an issue, in the group that says who acts next.

import {
  type Attempt,
  allAttempts,
  type Issue,
  isOneOff,
  type Job,
  type JobState,
  lastResult,
  latest,
  type Outcome,
  stateOf,
} from "../dispatch/job.ts";
import { isProven, traitsOf } from "../verification/verdicts.ts";

export type Group = "attention" | "active" | "review" | "next" | "settled";
export type Status = Exclude<JobState, "done"> | Outcome | "stalled" | "ready" | "held";

/** An attempt that has ended, as the charts need it. */
export interface EndedAttempt {
  endedAt: number;
  ms: number;
  /** Null when the price is unknown. */
  costUsd: number | null;
  /** How many of the worker's claims to be done were refused, and whether its last one held. */
  refused: number;
  held: boolean;
}

export interface Row {
  id: string;
  title: string;
  group: Group;
  status: Status;
  /** One line that explains its status. */
  note: string;
  /** When it came to this status, in epoch milliseconds. */
  since?: number;
  /** While `waiting`: when it goes on. */
  until?: number;
  pullUrl?: string;
  endedAttempts: EndedAttempt[];
}

export interface Overview {
  project: string;
  rows: Row[];
  pause?: { until: number; why: string };
  /** Why the rows are as last seen, and not current. */
  outage?: string;
  warnings: string[];
}

const MAX_NOTE_CHARS = 240;
/** A one-off task has no board that could close it, so it counts as closed after this long. */
const TASK_SETTLES_MS = 7 * 86_400_000;

/** `closed` means that the issue is known to have left its board. */
export function rowOf(job: Job, closed: boolean, now: number): Row {
  const { issue, finishedAt, attempts } = job;
  const state = stateOf(job);
  const status = state === "done" ? (job.outcome ?? "error") : state;
  const last = attempts.at(-1);
  const old = isOneOff(job.board) && now - (finishedAt ?? now) > TASK_SETTLES_MS;
  return {
    id: issue.id,
    title: issue.title,
    group: state === "done" ? groupOf(job, closed || old) : job.unattended ? "attention" : "active",
    status,
    note: noteOn(job).slice(0, MAX_NOTE_CHARS).toWellFormed(),
    since: finishedAt ?? last?.endedAt ?? last?.startedAt ?? job.claimedAt,
    until: state === "waiting" ? job.notBefore : undefined,
    pullUrl: job.pullUrl,
    endedAttempts: allAttempts(job).flatMap(endedAttemptOf),
  };
}

export function pendingRow({ id, title }: Issue, waitingFor: readonly string[]): Row {
  const note = waitingFor.length > 0 ? `Waits for ${waitingFor.join(", ")}` : "";
  return { id, title, group: "next", status: note ? "held" : "ready", note, endedAttempts: [] };
}

/** The worker stopped as if it were done, and the gate refused the work for something that was not red before. */
export function isFalseClaim({ result }: Attempt): boolean {
  return result?.end === "judged" && !result.redBefore && traitsOf(result.verification?.verdict)?.refuted === true;
}

function groupOf({ outcome, pullUrl }: Job, closed: boolean): Group {
  if (closed || outcome === "cancelled") return "settled";
  // `unchanged` with a pull request is one that was there before, and was adopted.
  return isProven(outcome) || (outcome === "unchanged" && pullUrl) ? "review" : "attention";
}

function noteOn(job: Job): string {
  if (job.unattended) return "No dispatcher is at work on it";
  if (job.state === "queued") return "Starts when a dispatcher has room";
  if (job.state === "working") return `Attempt ${job.attempts.length}`;
  const result = lastResult(job);
  const reason =
    job.reason ?? (job.outcome === "cancelled" ? undefined : (result?.reason ?? result?.verification?.reason));
  if (reason) return reason;
  if (job.outcome === "unchanged") return "The worker changed nothing";
  const verification = latest(job, "verification");
  if (!isProven(job.outcome) || !verification) return "";
  const files = verification.changed_files.length;
  const commands = verification.checks.map((check) => check.name ?? check.command).join(", ");
  const lack = job.outcome === "passed" ? "; no test shows the change" : "";
  return `${files} ${files === 1 ? "file" : "files"} changed; passed ${commands}${lack}`;
}

function endedAttemptOf(attempt: Attempt): EndedAttempt[] {
  const { startedAt, endedAt, result } = attempt;
  if (endedAt === undefined || !result) return [];
  const { costUsd = 0, sentBack = 0, verification } = result;
  const refused = sentBack + Number(isFalseClaim(attempt));
  return [{ endedAt, ms: endedAt - startedAt, costUsd, refused, held: isProven(verification?.verdict) }];
}
