// What an attempt adds to the figures. The page loads this too.
import type { Attempt } from "../dispatch/job.ts";
import { isProven, traitsOf } from "../verification/verdicts.ts";
import type { EndedAttempt } from "./types.ts";

/** The worker stopped as if it were done, and the gate refused the work for something that was not red before. */
export function isFalseClaim({ result }: Attempt): boolean {
  return result?.end === "judged" && !result.redBefore && traitsOf(result.verification?.verdict)?.refuted === true;
}

export function endedAttemptOf(attempt: Attempt): EndedAttempt[] {
  const { startedAt, endedAt, result } = attempt;
  if (endedAt === undefined || !result) return [];
  const { costUsd = 0, sentBack = 0, verification } = result;
  const refused = sentBack + Number(isFalseClaim(attempt));
  return [{ endedAt, ms: endedAt - startedAt, costUsd, refused, held: isProven(verification?.verdict) }];
}
