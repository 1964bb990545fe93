// Turns the gate's result into the measurement of a pull request. The Temporal workflow loads this file.
import type { AttemptResult } from "../job.ts";
import type { Measurement, Tips } from "./types.ts";

export function measurementOf(result: AttemptResult, tips: Tips, previous: Measurement | undefined, now: number) {
  const { verification, reason = verification?.reason, evidence, redBefore, conflicts } = result;
  const measurement: Measurement = {
    ...tips,
    verdict: conflicts ? "conflict" : (verification?.verdict ?? "error"),
    reason,
    failingTest: verification?.checks?.flatMap(({ failures = [] }) => failures)[0]?.name,
    evidence,
    redBefore,
    ownCommit: result.commit ?? previous?.ownCommit,
    at: now,
    headSince: previous?.head === tips.head ? previous.headSince : now,
  };
  if (failsByItself(measurement) && isBaseToBlame(tips, previous)) measurement.brokenByBase = true;
  return measurement;
}

const failsByItself = ({ verdict, redBefore }: Measurement) => verdict === "failed" && !redBefore;

/** A commit that failed as a person pushed it is theirs to mend, however often the base moves afterwards. */
function isBaseToBlame({ head, base }: Tips, previous: Measurement | undefined): boolean {
  if (!previous) return true;
  if (failsByItself(previous) && !previous.brokenByBase) return false;
  return previous.base !== base || previous.head === head;
}
