// What an attempt adds to the figures. The page loads this too.
import { type Attempt, factsOf, workMsOf } from "../dispatch/attempts.ts";
import { allAttempts, type Job } from "../dispatch/job.ts";
import { isProven, traitsOf } from "../verification/verdicts.ts";
import type { Tally } from "./types.ts";

/** The worker stopped as if it were done, and the gate refused the work for something that was not red before. */
export function isFalseClaim({ result }: Attempt): boolean {
  return result?.end === "judged" && !result.redBefore && traitsOf(result.verification?.verdict)?.refuted === true;
}

/** One for each attempt that has begun, in all of the jobs. */
export function talliesOf(job: Job): Tally[] {
  const running = job.state === "working" ? job.attempts.at(-1) : undefined;
  return allAttempts(job).map((attempt) => {
    const { startedAt, endedAt, result, progress } = attempt;
    // Version 0.1.0 recorded nothing of an attempt that was cancelled.
    const isUnrecorded = attempt !== running && !result && !progress;
    const { costUsd = isUnrecorded ? null : 0, sentBack = 0 } = factsOf(attempt);
    return {
      at: endedAt ?? progress?.at ?? startedAt,
      ms: workMsOf(attempt),
      costUsd,
      refused: sentBack + Number(isFalseClaim(attempt)),
      held: isProven(result?.verification?.verdict),
    };
  });
}
