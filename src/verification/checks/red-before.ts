// Tells, for checks that fail, what was red at the start from what is newly red.
import type { CheckResult } from "../../core/verification.ts";
import { passed } from "../rounds.ts";
import { hasRun, outcomesOf } from "./outcomes.ts";
import { type CheckRun, failuresAmong, MAX_NAMED_TESTS } from "./run-check.ts";

/** A check that the user named may be the very task, so only a `detected` one is excused as a whole. */
export function comparedWithStart(end: CheckRun, start: CheckRun, detected: boolean): CheckResult {
  const atStart = outcomesOf(start.tests);
  const atEnd = outcomesOf(end.tests);
  const failures = failuresAmong(end.tests)
    .map((test) => ({ ...test, failing_before: atStart(test) === "failed" }))
    .sort((a, b) => Number(a.failing_before) - Number(b.failing_before));
  const isNewlyRed = failures.some((test) => !test.failing_before);
  // With no failing test to blame, a step before the tests has failed, or the runner has died.
  const stopsEarlier = failures.length === 0 && start.tests.some((test) => hasRun(test.outcome) && !atEnd(test));
  return {
    ...end.result,
    ...(failures.length > 0 && { failures: failures.slice(0, MAX_NAMED_TESTS) }),
    ...(detected && { failing_before: !passed(start.result) && !isNewlyRed && !stopsEarlier }),
  };
}
