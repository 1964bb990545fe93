import { emitWarning, type Host, type Step } from "../core/extension.ts";
import type { AssistantMessage } from "../core/model/message.ts";
import { type Model, ModelError, type ModelErrorKind, withStream } from "../core/model/model.ts";

/** With another model at hand, waiting out a long overload is pointless. */
const RETRIES_BEFORE_FALLBACK = 2;
const UNAVAILABLE: ModelErrorKind[] = ["overloaded", "server", "rate_limit", "billing"];

interface Fallback {
  model: Model;
  emit: Host["emit"];
  onTakeOver(): void;
}

/** Sends a turn to its model, and to the fallback if that one refuses it or stays unavailable. */
export async function withFallback(step: Step, next: (step: Step) => Promise<AssistantMessage>, fallback: Fallback) {
  const { model, emit } = fallback;
  try {
    return await next({ ...step, model: quickToGiveUp(step.model) });
  } catch (error) {
    if (!(error instanceof ModelError) || !(error.details.isRefusal || UNAVAILABLE.includes(error.kind))) throw error;
    // A retry event tells front ends to discard what the failed attempt streamed.
    emit({ type: "retry", attempt: 1, maxRetries: 1, delayMs: 0, error: error.message, status: error.details.status });
    const why = error.details.isRefusal ? error.message : `${step.model.id} is unavailable.`;
    emitWarning(fallback, `${why} ${model.id} takes over this run.`);
    fallback.onTakeOver();
    return next({ ...step, model });
  }
}

/** Retries an overload less often, and turns a refusal into an error, so that the refused reply is not logged. */
function quickToGiveUp(model: Model): Model {
  return withStream(model, async function* (request, signal) {
    try {
      for await (const event of model.stream(request, signal)) {
        if (event.type === "stop" && event.reason === "refusal") {
          const message = `${model.id} refused to go on. ${event.refusal ?? ""}`.trim();
          throw new ModelError("invalid", message, { isRefusal: true });
        }
        yield event;
      }
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind !== "overloaded") throw error;
      throw new ModelError(error.kind, error.message, { ...error.details, maxRetries: RETRIES_BEFORE_FALLBACK });
    }
  });
}
