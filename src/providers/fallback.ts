import { emitWarning, type Host, type Step } from "../core/extension.ts";
import type { AssistantMessage } from "../core/model/message.ts";
import { type Model, ModelError, withStream } from "../core/model/model.ts";

/** With another model at hand, waiting out a long overload is pointless. */
const RETRIES_BEFORE_FALLBACK = 2;

interface Fallback {
  model: Model;
  emit: Host["emit"];
  onTakeOver(): void;
}

/** Sends a turn to its model, and to the fallback if that one stays unavailable. */
export async function withFallback(step: Step, next: (step: Step) => Promise<AssistantMessage>, fallback: Fallback) {
  const { model, emit } = fallback;
  try {
    return await next({ ...step, model: withFewerRetries(step.model) });
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    // A retry event tells front ends to discard what the failed attempt streamed.
    emit({ type: "retry", attempt: 1, maxRetries: 1, delayMs: 0, error: error.message, status: error.details.status });
    emitWarning(fallback, `${step.model.id} is unavailable. ${model.id} takes over this run.`);
    fallback.onTakeOver();
    return next({ ...step, model });
  }
}

function isUnavailable(error: unknown): error is ModelError {
  return error instanceof ModelError && ["overloaded", "server", "rate_limit"].includes(error.kind);
}

function withFewerRetries(model: Model): Model {
  return withStream(model, async function* (request, signal) {
    try {
      yield* model.stream(request, signal);
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind !== "overloaded") throw error;
      throw new ModelError(error.kind, error.message, { ...error.details, maxRetries: RETRIES_BEFORE_FALLBACK });
    }
  });
}
