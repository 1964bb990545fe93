// The board as the page shows it: one small row an issue, in the group that says who acts next.

import { count } from "../core/util/text.ts";
import { attemptCount, costOf } from "../dispatch/accounts.ts";
import { describeCauses } from "../dispatch/follow-up/replies.ts";
import { stageOf } from "../dispatch/follow-up/status.ts";
import { type Issue, isOneOff, type Job, lastResult, latest, stateOf } from "../dispatch/job.ts";
import type { BranchState } from "../dispatch/traces/types.ts";
import { isProven } from "../verification/verdicts.ts";
import { talliesOf } from "./attempts.ts";
import type { Unlisted } from "./boards.ts";
import { placeOfPull } from "./pull-request.ts";
import type { Place, Row } from "./types.ts";

const MAX_NOTE_CHARS = 240;
/** A one-off task has no board that could close it, so it counts as closed after this long. */
const TASK_SETTLES_MS = 7 * 86_400_000;

const WITHHELD = { draft: "Its file is marked as a draft", unreadable: "Its file cannot be read" };

/** What is known of a job besides its record. */
interface Surroundings {
  now: number;
  /** Whether a dispatcher runs, and whether the board is paused. */
  dispatching: boolean;
  paused?: boolean;
  worktree?: string;
  unlisted?: Unlisted;
  branch?: BranchState;
}

export function rowOf(job: Job, surroundings: Surroundings): Row {
  const { issue, finishedAt, attempts } = job;
  const { unlisted, worktree } = surroundings;
  const state = stateOf(job);
  const { note, ...place } =
    state === "done" ? placeOfFinished(job, surroundings) : placeOfUnfinished(job, state, surroundings);
  const notes = [
    unlisted && unlisted !== "closed" && WITHHELD[unlisted],
    worktree && "Its worktree holds uncommitted work",
    note,
  ];
  const last = attempts.at(-1);
  return {
    id: issue.id,
    title: issue.title,
    ...place,
    note: notes.filter(Boolean).join(". ").slice(0, MAX_NOTE_CHARS).toWellFormed(),
    outcome: state === "done" ? (job.outcome ?? "error") : undefined,
    since: finishedAt ?? last?.endedAt ?? last?.startedAt ?? job.claimedAt,
    until: state === "waiting" ? job.notBefore : undefined,
    checkedAt: job.measured?.at,
    pullUrl: job.pullUrl,
    worktree,
    costUsd: costOf(job),
    tallies: talliesOf(job),
  };
}

export function pendingRow({ id, title }: Issue, waitingFor: readonly string[]): Row {
  const note = waitingFor.length > 0 ? `Waits for ${waitingFor.join(", ")}` : "";
  return { id, title, group: "next", status: note ? "held" : "ready", note, costUsd: 0, tallies: [] };
}

function placeOfUnfinished(job: Job, status: Place["status"], { dispatching, paused }: Surroundings): Place {
  if (job.fault) return { group: "attention", status: "paused", note: job.fault.why };
  if (job.unattended)
    return { group: "attention", status, note: "No dispatcher is at work on it", needsDispatcher: true };
  const cause = job.followUp ? `, for ${describeCauses(job.followUp.causes)}` : "";
  const place = { group: "active", status } as const;
  if (job.state === "working") return { ...place, note: `Attempt ${attemptCount(job)}${cause}` };
  if (job.state !== "queued") return { ...place, note: noteOnResult(job) };
  if (!dispatching && !isOneOff(job.board))
    return { group: "attention", status, note: "No dispatcher is running", needsDispatcher: true };
  return { ...place, note: `Starts when ${paused ? "the pause ends" : "a dispatcher has room"}${cause}` };
}

function placeOfFinished(job: Job, { now, dispatching, unlisted, branch }: Surroundings): Place {
  const { outcome: status = "error", board, finishedAt = now } = job;
  const stage = stageOf(job);
  const note = noteOnResult(job);
  if (stage === "merged") return { group: "settled", status: stage, note: "Its pull request is merged" };
  if (stage === "closed") return { group: "settled", status: stage, note: "Its pull request was closed unmerged" };
  if (branch?.state === "merged")
    return { group: "settled", status: "merged", note: `Merged into ${branch.into ?? "its base"}` };

  // People move a card on to the next column once it has a pull request.
  const hasMovedOn = job.pullUrl && "column" in board && board.column;
  const isOld = isOneOff(board) && now - finishedAt > TASK_SETTLES_MS;
  if ((unlisted === "closed" && !hasMovedOn) || isOld) return { group: "settled", status, note };
  if (stage === "waiting_for_answer") return { group: "attention", status: stage, note };
  if (stage) return placeOfPull(job, stage, note, dispatching);
  if (status === "cancelled") return { group: "settled", status, note };
  if (!isProven(status)) return { group: "attention", status, note };
  if (branch?.state === "deleted") return { group: "settled", status: "deleted", note: "Its branch is gone" };
  if (branch?.state === "stale")
    return {
      group: "attention",
      status: "stale",
      note: `Its branch is past the attested commit, at ${branch.tip.slice(0, 8)}`,
    };
  return { group: "review", status, note };
}

function noteOnResult(job: Job): string {
  const result = lastResult(job);
  const reason =
    job.reason ?? (job.outcome === "cancelled" ? undefined : (result?.reason ?? result?.verification?.reason));
  if (reason) return reason;
  if (job.outcome === "unchanged") return "The worker changed nothing";
  const verification = latest(job, "verification");
  if (!isProven(job.outcome) || !verification) return "";
  const commands = verification.checks.map((check) => check.name ?? check.command).join(", ");
  const lack = job.outcome === "passed" ? "; no test shows the change" : "";
  return `${count(verification.changed_files.length, "file")} changed; passed ${commands}${lack}`;
}
