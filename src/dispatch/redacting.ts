// Keeps secrets out of the jobs' records, and out of what is posted to a forge.
import type { Verification } from "../core/verification.ts";
import type { Redactor } from "../platform/secrets/index.ts";
import type { Engine, Steps } from "./engine.ts";
import type { AttemptResult, Job } from "./job.ts";
import type { Tracker } from "./tracker.ts";

/** Text is redacted before the tracker can cut it short, and without touching what people wrote around it. */
export function redactingTracker(tracker: Tracker, { redactStrictly: redact }: Redactor): Tracker {
  const { forge } = tracker;
  if (!forge) return tracker;
  return {
    ...tracker,
    forge: {
      remote: () => forge.remote(),
      findPull: (branch) => forge.findPull(branch),
      putPull: (pull) => forge.putPull({ ...pull, title: redact(pull.title), body: redact(pull.body) }),
      putComment: (id, key, body) => forge.putComment(id, key, redact(body)),
      showStatus: (id, status) => forge.showStatus(id, status),
      reviews: forge.reviews,
    },
  };
}

/** Either engine stores the issue, and whatever a step returns or throws. */
export function redactingEngine(engine: Engine, redactor: Redactor): Engine {
  return {
    ...engine,
    enqueue(job, ...rest) {
      // The brief quotes CI logs.
      const followUp = job.followUp && { ...job.followUp, brief: redactor.redactStrictly(job.followUp.brief) };
      return engine.enqueue({ ...job, issue: redactor.redact(job.issue), ...(followUp && { followUp }) }, ...rest);
    },
    work: (options) => engine.work({ ...options, steps: redactingSteps(options.steps, redactor) }),
  };
}

function redactingSteps(steps: Steps, redactor: Redactor): Steps {
  // The error itself is thrown on, because the engines tell errors apart by their class and identity.
  const rethrow = (error: unknown): never => {
    if (error instanceof Error) {
      const message = redactor.redactStrictly(error.message);
      if (message !== error.message) error.message = message;
    }
    throw error;
  };
  return {
    attempt: (...given) => steps.attempt(...given).then((result) => redactResult(result, redactor), rethrow),
    publish: (...given) => steps.publish(...given).catch(rethrow),
  };
}

/** Call it before a result is stored: another machine, which does not know this one's secrets, may publish it. */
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

export function redactVerification(given: Verification, { redactStrictly }: Redactor): Verification {
  const verification = structuredClone(given);
  if (given.reason) verification.reason = redactStrictly(given.reason);
  for (const check of verification.checks) {
    if (check.output) check.output = redactStrictly(check.output);
  }
  const { challenge } = verification;
  if (challenge?.reason) challenge.reason = redactStrictly(challenge.reason);
  if (challenge?.patch) challenge.patch = redactStrictly(challenge.patch);
  const failures = [...verification.checks.flatMap((check) => check.failures ?? []), ...(challenge?.tests ?? [])];
  for (const test of failures) if (test.message) test.message = redactStrictly(test.message);
  for (const suspicion of verification.suspicions ?? []) suspicion.detail = redactStrictly(suspicion.detail);
  for (const assertion of verification.changed_assertions ?? []) {
    assertion.before = redactStrictly(assertion.before);
    assertion.after = redactStrictly(assertion.after);
  }
  return verification;
}

/** A secret must go before the text is quoted, since an escape or a cut inside it would hide it from the redactor. */
export function redactJob(job: Job, redactor: Redactor): Job {
  const { report, reason } = job;
  return {
    ...job,
    report: report && redactor.redactStrictly(report),
    reason: reason && redactor.redactStrictly(reason),
    attempts: job.attempts.map((one) => ({ ...one, result: one.result && redactResult(one.result, redactor) })),
  };
}
