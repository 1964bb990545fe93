// How a reply ended, in the providers' words and in ours.
import type { StopReason } from "../core/model/message.ts";
import { ModelError, type ModelEvent } from "../core/model/model.ts";
import { oneLine } from "../core/util/text.ts";

/** Anthropic's reasons, and OpenAI's, which gateways pass on as they are. */
const STOPS = new Map<string, StopReason>([
  ["end_turn", "end_turn"],
  ["stop_sequence", "end_turn"],
  ["stop", "end_turn"],
  ["tool_use", "tool_use"],
  ["tool_calls", "tool_use"],
  ["max_tokens", "max_tokens"],
  ["length", "max_tokens"],
  // The reply is not finished, and the model goes on if it is asked again.
  ["pause_turn", "max_tokens"],
  ["refusal", "refusal"],
  ["content_filter", "refusal"],
]);

/** Throws a ModelError for a reply that must not be used. One that ends for an unknown reason is such a reply. */
export function stopReasonOf(modelId: string, stated: string): StopReason {
  const reason = STOPS.get(stated);
  if (!reason) throw brokenOff(modelId, stated);
  return reason;
}

export function brokenOff(modelId: string, stated: string): ModelError {
  // The second is Mistral's.
  if (stated === "model_context_window_exceeded" || stated === "model_length") {
    return new ModelError("overflow", `${modelId} filled its context window in the middle of a reply.`);
  }
  // Each attempt is a whole reply, and is paid for.
  return new ModelError("server", `${modelId} ended its reply with ${oneLine(String(stated), 80)}.`, { maxRetries: 2 });
}

/** The end of a reply that was refused, with as much of the reason as the provider gives. */
export function refusalStop(category?: string | null, explanation?: string | null): ModelEvent {
  const sentences = [category && `The category is ${category}`, explanation].flatMap((text) =>
    text?.trim() ? oneLine(text, 400).replace(/(?<![.!?…])$/, ".") : [],
  );
  return { type: "stop", reason: "refusal", refusal: sentences.join(" ") || undefined };
}
