import type * as Api from "@ai-sdk/provider";
import { codeOf, messageOf } from "../../core/errors.ts";
import type { StopReason } from "../../core/model/message.ts";
import { ModelError, type ModelEvent } from "../../core/model/model.ts";
import { isObject } from "../../core/util/json.ts";
import { redactorFor } from "../../platform/secrets/index.ts";
import { type ErrorContext, readResponseError, unreachable } from "../failure.ts";
import { usageFrom } from "../parts.ts";
import { refusalStop, stopReasonOf } from "../stop.ts";

const STOPS: Partial<Record<Api.LanguageModelV3FinishReason["unified"], StopReason>> = {
  "tool-calls": "tool_use",
  length: "max_tokens",
};

export async function* readParts(
  id: string,
  parts: AsyncIterable<Api.LanguageModelV3StreamPart>,
): AsyncGenerator<ModelEvent> {
  // Providers attach a block's metadata to its start, to a piece or to its end.
  let metadata: Api.SharedV3ProviderMetadata | undefined;
  for await (const part of parts) {
    if (part.type === "error") throw part.error;
    if (part.type === "finish") return yield* finish(id, part);
    if (/^(text|reasoning)-/.test(part.type) && "providerMetadata" in part)
      metadata = part.providerMetadata ?? metadata;
    if (part.type === "text-delta" || part.type === "reasoning-delta") {
      yield { type: part.type === "text-delta" ? "text" : "thinking", text: part.delta };
    } else if (part.type === "text-end" || part.type === "reasoning-end") {
      if (metadata) yield { type: part.type === "text-end" ? "text" : "thinking", text: "", ...signed(metadata) };
      metadata = undefined;
    } else if (part.type === "tool-call" && !part.providerExecuted) {
      const { toolCallId, toolName: name, input, providerMetadata } = part;
      yield { type: "tool_call", id: toolCallId, name, arguments: input, ...signed(providerMetadata) };
    } else if (part.type !== "raw") {
      yield { type: "progress" };
    }
  }
}

function signed(metadata: Api.SharedV3ProviderMetadata | undefined) {
  return metadata && { signature: JSON.stringify(metadata) };
}

function* finish(
  id: string,
  { usage, finishReason }: Extract<Api.LanguageModelV3StreamPart, { type: "finish" }>,
): Generator<ModelEvent> {
  const { total: prompt, cacheRead, cacheWrite } = usage.inputTokens;
  yield { type: "usage", usage: usageFrom({ prompt, output: usage.outputTokens.total, cacheRead, cacheWrite }) };
  const { unified, raw } = finishReason;
  // This is how providers report a stream that simply ended.
  if (unified === "error" || (unified === "other" && raw === undefined)) return;
  if (unified === "content-filter") return yield refusalStop(raw === "refusal" ? undefined : raw);
  // The SDK files these two under reasons that mean something else.
  const isUnusual = unified === "other" || raw === "pause_turn" || raw === "model_context_window_exceeded";
  yield { type: "stop", reason: isUnusual && raw ? stopReasonOf(id, raw) : (STOPS[unified] ?? "end_turn") };
}

/** We never see the provider's key, so it is redacted by pattern only. */
export function failureOf(id: string, error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  const context: ErrorContext = { id, baseUrlSource: "the provider's options", keySource: "the provider's options" };
  const { redactMessage } = redactorFor({});
  if (!(error instanceof Error)) return readResponseError(context, { body: redactMessage(JSON.stringify({ error })) });
  const { statusCode: status, responseBody, responseHeaders: headers } = error as Partial<Api.APICallError>;
  if (status && status >= 300)
    return readResponseError(context, { status, headers, body: redactMessage(responseBody || error.message) });
  for (let cause: unknown = error; isObject(cause); cause = cause.cause) {
    const code = codeOf(cause);
    if (code?.startsWith("UND_ERR"))
      return new ModelError("network", `The connection to ${id} broke: ${messageOf(cause)}.`);
    if (code) return unreachable(context, cause);
  }
  return new ModelError("invalid", `${id}: ${redactMessage(error.message)}`);
}
