import type { Verification } from "../core/verification.ts";
import type { Redactor } from "../platform/secrets/index.ts";
import type { AttemptResult } from "./job.ts";

/** For a result that is about to be stored. Its prose can be published later, by a machine that knows other secrets. */
export function redactResult(given: AttemptResult, redactor: Redactor): AttemptResult {
  // The envelope is signed, so a change would void it.
  const { envelope, ...unsigned } = given;
  const result: AttemptResult = { ...redactor.redact(unsigned) };
  for (const field of ["reason", "claim", "evidence"] as const) {
    const text = result[field];
    if (text) result[field] = redactor.redactStrictly(text);
  }
  if (result.verification) result.verification = redactVerification(result.verification, redactor);
  if (envelope) result.envelope = envelope;
  return result;
}

function redactVerification(given: Verification, { redactStrictly }: Redactor): Verification {
  const checks = given.checks.map((check) =>
    check.output ? { ...check, output: redactStrictly(check.output) } : check,
  );
  const verification = { ...given, checks };
  if (given.reason) verification.reason = redactStrictly(given.reason);
  return verification;
}
