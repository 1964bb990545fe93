// Keeps secrets out of the jobs' records.
import type { Redactor } from "../platform/secrets/index.ts";
import type { Engine, Steps } from "./engine.ts";
import { redactResult } from "./redact-result.ts";

/** Either engine stores the issue, and whatever a step returns or throws. */
export function redactingEngine(engine: Engine, redactor: Redactor): Engine {
  return {
    ...engine,
    claim: (job, ...rest) => engine.claim({ ...job, issue: redactor.redact(job.issue) }, ...rest),
    work: (shift) => engine.work({ ...shift, steps: redactingSteps(shift.steps, redactor) }),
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
    attempt: (job, signal) => steps.attempt(job, signal).then((result) => redactResult(result, redactor), rethrow),
    publish: (job, signal) => steps.publish(job, signal).catch(rethrow),
  };
}
