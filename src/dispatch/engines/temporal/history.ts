// What may enter a workflow's history: no more than Temporal's 2 MB a payload allows.

import { UsageError } from "../../../core/errors.ts";
import { clip } from "../../../core/util/text.ts";
import { shortenEvidence } from "../../../verification/evidence/kinds.ts";
import type { Attempt, AttemptResult, Job } from "../../job.ts";

const MAX_JOB_BYTES = 512 * 1024;
const MAX_TEXT_CHARS = 8000;
const MAX_FILES = 1000;
const MAX_ASSERTIONS = 50;
const MAX_ASSERTION_CHARS = 400;

export const fitText = (text: string) => clip(text, MAX_TEXT_CHARS);
const fitAssertion = (text: string) => clip(text, MAX_ASSERTION_CHARS);

export function fitResult(result: AttemptResult): AttemptResult {
  const fit = (text?: string) => text && fitText(text);
  const { reason, claim, evidence, verification } = result;
  return {
    ...result,
    reason: fit(reason),
    claim: fit(claim),
    evidence: fit(evidence),
    verification: verification && {
      ...verification,
      reason: fit(verification.reason),
      changed_files: verification.changed_files.slice(0, MAX_FILES),
      ...shortenEvidence(verification, MAX_FILES),
      changed_assertions: verification.changed_assertions
        ?.slice(0, MAX_ASSERTIONS)
        .map((one) => ({ ...one, before: fitAssertion(one.before), after: fitAssertion(one.after) })),
      checks: verification.checks.map((check) => ({
        ...check,
        output: fit(check.output),
        failures: check.failures?.map((test) => ({ ...test, message: test.message && fitAssertion(test.message) })),
      })),
    },
  };
}

/** Leaves room for the attempts to come, by cutting the oldest attempts of earlier jobs down to their figures. */
export function fitJob(job: Job): Job {
  const bytes = Buffer.byteLength(JSON.stringify(job));
  if (bytes <= MAX_JOB_BYTES) return job;
  const oldest = job.earlier.find((one) => JSON.stringify(one).length > JSON.stringify(withoutWords(one)).length);
  if (oldest) return fitJob({ ...job, earlier: job.earlier.map((one) => (one === oldest ? withoutWords(one) : one)) });
  if (job.earlier.length > 0) return fitJob({ ...job, earlier: job.earlier.slice(1) });
  throw new UsageError(
    `Issue ${job.issue.id} is ${Math.ceil(bytes / 1024)} KiB, and the Temporal engine takes ${MAX_JOB_BYTES / 1024} ` +
      "at most. Put the long parts in a file of the repository.",
  );
}

function withoutWords(attempt: Attempt): Attempt {
  if (!attempt.result) return attempt;
  const { reason, claim, evidence, verification, envelope, notes, ...result } = attempt.result;
  return { ...attempt, result };
}
