// One part of a request that a vendor refuses would fail every later request of the session. So it is changed.
import { type Model, ModelError, type ModelEvent, type ModelRequest } from "../core/model/model.ts";
import { withFittingDocuments } from "./documents.ts";
import type { Remedy } from "./remedies.ts";
import { historyFor } from "./replay.ts";
import { hasPlainKeys, isFromMcp } from "./schema.ts";

type Attempt = Model["stream"];

const OUTPUT: ModelEvent["type"][] = ["text", "thinking", "tool_call", "stop"];

/** Wraps a wire. After a refusal that names its cause, it sends the request again without that cause. */
export function recovering(modelId: string, attempt: Attempt, warn: (text: string) => void): Attempt {
  /** Remedies that have worked. They apply to later requests too, so that those keep the same prefix. */
  const kept: Remedy[] = [];
  /** Remedies for the attempt after one that was refused in the middle of its reply. */
  let handedOn: Remedy[] = [];
  const keep = (remedies: Remedy[]) => {
    kept.push(...remedies);
    for (const { warning } of remedies) if (warning) warn(`${modelId} ${warning}`);
  };
  // An ARN or a deployment need not say so, but these providers serve nothing else.
  const isClaude = /claude|^(anthropic|bedrock|vertex|foundry)\//i.test(modelId);

  return async function* (original, signal) {
    const whole = { ...original, messages: withFittingDocuments(modelId, historyFor(modelId, original.messages)) };
    const onTrial = handedOn;
    handedOn = [];
    for (;;) {
      const request = [...kept, ...onTrial].reduce<ModelRequest>((changed, { apply }) => apply(changed), whole);
      const unfit = isClaude && request.tools.find((tool) => isFromMcp(tool) && !hasPlainKeys(tool.input_schema));
      if (unfit) {
        const why = "takes only letters, digits, _, . and - in a parameter's name, and 64 at most";
        keep([(await import("./remedies.ts")).withoutTool(unfit.name, why)]);
        continue;
      }
      let started = false;
      try {
        for await (const event of attempt(request, signal)) {
          started ||= OUTPUT.includes(event.type);
          if (event.type === "stop") keep(onTrial.splice(0));
          yield event;
        }
        return;
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        const remedy = (await import("./remedies.ts")).remedyFor(modelId, request, error);
        if (!remedy) throw error;
        onTrial.push(remedy);
        if (!started) continue;
        // Only the core can take back what has been streamed, so it makes the next attempt.
        handedOn = onTrial;
        throw new ModelError(error.kind, error.message, { ...error.details, retryable: true });
      }
    }
  };
}
