// Who acts next on an open pull request: a reviewer, a worker, or a person who must decide or mend something.
import { listOf } from "../core/util/text.ts";
import { decide } from "../dispatch/follow-up/decide.ts";
import { commitStatusOf, type Stage } from "../dispatch/follow-up/status.ts";
import { isOneOff, type Job, latest } from "../dispatch/job.ts";
import { isProven, traitsOf } from "../verification/verdicts.ts";
import type { Place } from "./types.ts";

/** `noteOnResult` is what would be said of the job if it had no pull request. */
export function placeOfPull(job: Job, stage: Stage, noteOnResult: string, dispatching: boolean): Place {
  const place = stage === "in_review" ? placeInReview(job, noteOnResult) : placeInTrouble(job, stage, dispatching);
  const isStopped = job.review?.stopped || job.outcome === "cancelled";
  const notes = [job.recheck && "Being checked again", isStopped && "Work on it was stopped", place.note];
  return { ...place, note: notes.filter(Boolean).join(". ") };
}

function placeInTrouble(job: Job, stage: Stage, dispatching: boolean): Place {
  const { measured, review } = job;
  const status = stage === "broken" && !measured?.brokenByBase ? "failed" : stage;
  const note = stage === "ci_red" ? `Red: ${listOf(review?.redChecks ?? [])}` : noteOnCheck(job);
  if (!isWorkerDue(job)) return { group: "attention", status, note };
  if (dispatching) return { group: "active", status, note: `A worker is due. ${note}` };
  return { group: "attention", status, note: `No dispatcher is running. ${note}`, needsDispatcher: true };
}

function noteOnCheck({ measured }: Job): string {
  if (measured?.verdict === "conflict") return measured.reason ?? "It conflicts with the base";
  if (measured?.redBefore) return "A check fails, as it does on the base alone";
  return measured?.brokenByBase ? "The checks fail with the newest base" : "The checks fail on its newest commit";
}

function placeInReview(job: Job, note: string): Place {
  const { measured, outcome = "error", review } = job;
  if (hasUnpublishedFailure(job)) return { group: "attention", status: outcome, note };
  if (!measured) {
    // `unchanged` is a pull request that was there before, and was adopted.
    const isReady = isProven(outcome) || outcome === "unchanged" || outcome === "cancelled";
    return isReady ? { group: "review", status: "in_review", note } : { group: "attention", status: outcome, note };
  }
  const { verdict, head, reason } = measured;
  const isOwnVerdict = verdict === outcome && head === latest(job, "commit");
  const found = isOwnVerdict ? note : (reason ?? `Last check: ${traitsOf(verdict)?.headline ?? verdict}`);
  if (commitStatusOf(job, measured).state !== "success") return { group: "attention", status: verdict, note: found };
  const { accepted } = review ?? {};
  const isAccepted = accepted?.head === head && accepted.verdict === verdict;
  return { group: "review", status: "in_review", note: isAccepted ? `Accepted by ${accepted.by}` : found };
}

/** A follow-up did not succeed, and nobody has pushed since. So what it was asked for is still undone. */
function hasUnpublishedFailure(job: Job): boolean {
  const { outcome, measured, finishedAt = 0 } = job;
  if (outcome !== "failed" && outcome !== "error") return false;
  return !measured || (measured.head !== latest(job, "commit") && measured.headSince <= finishedAt);
}

/** Whether a dispatcher would start a worker, if it saw on the forge what the job has recorded. */
function isWorkerDue(job: Job): boolean {
  if (isOneOff(job.board)) return false;
  const checks = job.review?.redChecks?.map((name) => ({ name, state: "failure", description: "" }) as const) ?? [];
  const sighting = { requests: [], replied: [], checks, tips: job.measured };
  return decide({ ...job, recheck: undefined }, sighting, 0)?.action === "work";
}
