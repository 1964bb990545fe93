// What a person can do about an issue. Text between backticks is shown as code.
import { isForgeBoard, isOneOff, type Job } from "../../dispatch/job.ts";
import type { Verdict } from "../../sdk/index.ts";
import type { Row, Status } from "../types.ts";

const GAMED = "The code seems to game the checks. Read the evidence and the diff, and decide whether it does.";
const CHANGED = "The checks pass only with changed tests. Read the diff, and decide whether that is right.";
const ANSWER = "The worker says that it cannot go on. Answer it in the issue, then retry.";
const TAKE_OVER = "Its branch is yours to mend, or retry.";

const ANYWHERE: Record<Verdict, string | undefined> & Partial<Record<Status, string>> = {
  verified: undefined,
  passed: "No test shows that the change does anything. Read the diff with that in mind.",
  suspect: GAMED,
  tests_changed: CHANGED,
  unchecked: "No check ran, so nothing is proven. Review the diff, or set `verify.checks` and retry.",
  unchanged: "The worker changed nothing. If its report is right, close the issue. If not, say more in it and retry.",
  failed: "The gate refused the work. Add what the worker missed to the issue and retry, or take over its branch.",
  error: "The work did not get to a result. Mend the cause, then retry.",
  blocked: ANSWER,
  waiting_for_answer: ANSWER,
  ci_red: TAKE_OVER,
  conflict: TAKE_OVER,
  broken: TAKE_OVER,
  stale: "What was committed since is not proven. Check the branch out, and run `gaffer verify --rerun`.",
};

const ACCEPT =
  "To accept it, comment `/gaffer accept` on the pull request. Otherwise, comment `/gaffer` and what to change.";
const MEND = "Comment `/gaffer` and what to do on the pull request, or `/gaffer retry`, or push a fix yourself.";

/** Where a dispatcher reads the maintainers' comments. `place` is where to write them. */
function onForge(place: string): Partial<Record<Status, string>> {
  return {
    suspect: `${GAMED} ${ACCEPT}`,
    tests_changed: `${CHANGED} ${ACCEPT}`,
    unchecked: `No check ran, so nothing is proven. Review the diff. ${ACCEPT}`,
    unchanged: `The worker changed nothing. If its report is right, close the issue. If not, comment \`/gaffer\` and what to do on the ${place}.`,
    failed: `The gate refused the work. Comment \`/gaffer\` and what was missed on the ${place}, or \`/gaffer retry\`.`,
    error: `The work did not get to a result. Mend the cause, then comment \`/gaffer retry\` on the ${place}.`,
    waiting_for_answer: `The worker says that it cannot go on. Comment \`/gaffer <answer>\` on the ${place}.`,
    ci_red: `No further worker starts for this by itself. ${MEND}`,
    conflict: `No further worker starts for this by itself. ${MEND}`,
    broken: `No further worker starts for this by itself. ${MEND}`,
    in_review:
      "Review the pull request and merge it. To send it back, request changes or comment `/gaffer` and what to do.",
  };
}

export function adviceOn({ group, status, needsDispatcher }: Row, job: Job): string | undefined {
  const { board, issue, pullUrl, measured } = job;
  if (group !== "attention" && group !== "review") return undefined;
  if (status === "paused") {
    const resumer = isOneOff(board) ? `gaffer retry ${issue.id}` : "gaffer dispatch";
    const then = job.fault?.probeAt && !job.unattended ? "Work then goes on by itself." : `Then run \`${resumer}\`.`;
    return `The fault is not this issue's, and uses up no attempt. Mend it. ${then}`;
  }
  if (needsDispatcher)
    return isOneOff(board)
      ? `The \`gaffer run\` that began it is gone. \`gaffer retry ${issue.id}\` goes on with it.`
      : "Start `gaffer dispatch`, which goes on with it.";
  if (status === "failed" && measured?.redBefore) return "The base fails this check by itself. Mend the base first.";
  const isWatched = isForgeBoard(board) && !isOneOff(board);
  const advice = (isWatched && onForge(pullUrl ? "pull request" : "issue")[status]) || ANYWHERE[status];
  const isUnshown = status === "in_review" && (measured?.verdict ?? job.outcome) === "passed";
  return isUnshown ? `${ANYWHERE.passed} ${advice ?? ""}` : advice;
}
