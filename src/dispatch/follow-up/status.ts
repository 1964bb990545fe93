// Where a pull request stands: the commit status that Gaffer posts, and the stage that it shows.
import { oneLine, printable } from "../../core/util/text.ts";
import { isProven, VERDICTS } from "../../verification/verdicts.ts";
import type { Job } from "../job.ts";
import type { CommitStatus } from "../tracker.ts";
import type { Measurement, Tips } from "./types.ts";

/** The name that branch protection can require. */
export const STATUS_NAME = "gaffer";

/** A description has at most 140 characters. */
const MAX_CAUSE_CHARS = 110;

export type Stage = "waiting_for_answer" | "in_review" | "ci_red" | "conflict" | "broken" | "merged" | "closed";

/** Undefined unless the job is done, and has a pull request or is blocked. */
export function stageOf({ state, outcome, pullUrl, review, measured }: Job): Stage | undefined {
  if (state !== "done") return undefined;
  if (pullUrl && review?.ended) return review.ended;
  if (outcome === "blocked") return "waiting_for_answer";
  if (!pullUrl) return undefined;
  if (measured?.verdict === "conflict") return "conflict";
  if (review?.redChecks?.length) return "ci_red";
  return measured?.verdict === "failed" ? "broken" : "in_review";
}

/** The job's measurement, if it is of these very commits. */
export function measuredAt({ measured }: Job, { head, base }: Tips): Measurement | undefined {
  return measured?.head === head && measured.base === base ? measured : undefined;
}

/** Whether only a person's judgement is missing. */
export function canBeAccepted({ verdict }: Measurement): boolean {
  return verdict !== "conflict" && verdict !== "error" && VERDICTS[verdict].reviewable && !isProven(verdict);
}

export function commitStatusOf(job: Job, tips: Tips): CommitStatus {
  const measured = measuredAt(job, tips);
  // It names no commit, so it need not be written again each time the base moves.
  if (!measured)
    return { state: "pending", description: "Waiting for Gaffer to check this commit with the newest base" };
  const { verdict, head, base, redBefore, failingTest, reason = "" } = measured;
  const onBase = `(base ${base.slice(0, 7)})`;
  if (verdict === "conflict") return { state: "failure", description: `Conflicts with the base ${onBase}` };
  if (verdict === "error") return { state: "error", description: `The checks could not be run ${onBase}` };
  if (verdict === "failed") {
    const what = redBefore
      ? "a check fails, as it does on the base alone"
      : oneLine(printable(failingTest ?? reason), MAX_CAUSE_CHARS);
    return { state: "failure", description: `failed: ${what} ${onBase}` };
  }
  const { accepted } = job.review ?? {};
  if (accepted?.head === head && accepted.verdict === verdict)
    return { state: "success", description: `${verdict}, accepted by ${accepted.by} ${onBase}` };
  const found = `${verdict}: ${VERDICTS[verdict].headline}`;
  if (canBeAccepted(measured))
    return { state: "failure", description: `${found}. "/gaffer accept" accepts that ${onBase}` };
  return { state: isProven(verdict) ? "success" : "failure", description: `${found} ${onBase}` };
}
