// Gemini's generateContent.
import type * as Api from "@google/genai";
import {
  type AssistantMessage,
  callsOf,
  type Message,
  type StopReason,
  type UserMessage,
} from "../../core/model/message.ts";
import { type Effort, ModelError, type ModelEvent, type ModelRequest } from "../../core/model/model.ts";
import { generationOf } from "../family.ts";
import { resultText, splitResults, usageFrom } from "../parts.ts";
import { UNSIGNED_BY_GEMINI, withSafeIds } from "../replay.ts";
import { portableSchema } from "../schema.ts";
import { isBeforeGemini3 } from "../search.ts";
import { refusalStop } from "../stop.ts";
import { postEvents } from "../transport.ts";
import type { Target } from "../wire.ts";

const BUDGETS: Record<Effort, number> = { low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };

export function stream(target: Target, request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent> {
  const version = /\/v1\w*$/.test(target.baseUrl) ? "" : "/v1beta";
  const path = `${version}/models/${encodeURIComponent(target.name)}:streamGenerateContent?alt=sse`;
  const headers: Record<string, string> = target.key ? { "x-goog-api-key": target.key } : {};
  return read(target, postEvents(target, { path, headers, body: bodyOf(target, request) }, signal));
}

function bodyOf(target: Target, request: ModelRequest) {
  const { system, tools, toolChoice, messages, maxTokens } = request;
  // The field `parameters` takes only a subset of OpenAPI's schemas, and no parameter named like Grep's `-i`.
  const functionDeclarations = tools.map(({ name, description, input_schema }) => {
    return { name, description, parametersJsonSchema: portableSchema(input_schema) };
  });
  return {
    ...(tools.length > 0 && { tools: [{ functionDeclarations }] }),
    ...(tools.length > 0 && toolChoice && { toolConfig: { functionCallingConfig: { mode: "NONE" } } }),
    ...(request.webSearch && { tools: [{ googleSearch: {} }] satisfies Api.Tool[] }),
    ...(system && { systemInstruction: { parts: [{ text: system }] } }),
    contents: withSafeIds(messages, target.id).flatMap((message, at, all) =>
      message.role === "user" ? fromUser(message, all[at - 1]) : fromModel(message, isBeforeGemini3(target.name)),
    ),
    generationConfig: {
      maxOutputTokens: maxTokens ?? target.knownMaxOutput,
      thinkingConfig: thinkingOf(target, request),
    },
  };
}

function thinkingOf(target: Target, { effort, hideThinking }: ModelRequest) {
  const shown = hideThinking ? undefined : { includeThoughts: true };
  const thinksUnasked = generationOf("gemini", target.name) >= 2.5 || /^gemini-[a-z-]+-latest$/.test(target.name);
  if (!effort) return thinksUnasked ? shown : undefined;
  if (isBeforeGemini3(target.name)) return { ...shown, thinkingBudget: BUDGETS[effort] };
  return { ...shown, thinkingLevel: effort === "low" || effort === "medium" ? effort.toUpperCase() : "HIGH" };
}

/** The results go in a turn of their own, which must have as many parts as there were calls. */
function fromUser(message: UserMessage, previous: Message | undefined): Api.Content[] {
  const calls = previous?.role === "assistant" ? callsOf(previous) : [];
  const { results, rest } = splitResults(message);
  const responses = results.map((result, at): Api.Part => {
    const response = { [result.is_error ? "error" : "output"]: resultText(result) };
    return { functionResponse: { id: result.tool_use_id, name: calls[at]?.name, response } };
  });
  const others = rest.map((block): Api.Part => {
    if (block.type === "text") return { text: block.text };
    return { inlineData: { mimeType: block.source.media_type, data: block.source.data } };
  });
  return [responses, others].flatMap((parts) => (parts.length > 0 ? { role: "user", parts } : []));
}

/** Each signature goes back on the part that it arrived on. */
function fromModel(message: AssistantMessage, old: boolean): Api.Content[] {
  const [firstCall] = callsOf(message);
  const parts = message.content.flatMap((block): Api.Part[] => {
    const thoughtSignature = block.signature ?? (block === firstCall && !old ? UNSIGNED_BY_GEMINI : undefined);
    if (block.type === "text") return [{ text: block.text, thoughtSignature }];
    if (block.type === "thinking")
      return thoughtSignature ? [{ text: block.thinking, thought: true, thoughtSignature }] : [];
    return [{ functionCall: { id: block.id, name: block.name, args: block.input }, thoughtSignature }];
  });
  return [{ role: "model", parts }];
}

async function* read(target: Target, chunks: AsyncIterable<Api.GenerateContentResponse>): AsyncGenerator<ModelEvent> {
  let finish: string | undefined;
  let explanation: string | undefined;
  const queries = new Set<string>();
  let called = false;
  for await (const { candidates, usageMetadata, promptFeedback } of chunks) {
    yield { type: "ping" };
    const parts = candidates?.[0]?.content?.parts ?? [];
    called ||= parts.some((part) => part.functionCall);
    yield* parts.flatMap(eventOf);
    const grounding = candidates?.[0]?.groundingMetadata;
    yield* (grounding?.groundingChunks ?? []).flatMap(sourceOf);
    for (const query of grounding?.webSearchQueries ?? []) if (query) queries.add(query);
    if (queries.size > 0) {
      // Older models are charged once for a request, and newer ones for each query.
      yield { type: "usage", usage: { web_search_requests: isBeforeGemini3(target.name) ? 1 : queries.size } };
    }
    if (usageMetadata) {
      const { promptTokenCount: prompt, candidatesTokenCount = 0, thoughtsTokenCount = 0 } = usageMetadata;
      const output = candidatesTokenCount + thoughtsTokenCount;
      yield { type: "usage", usage: usageFrom({ prompt, output, cacheRead: usageMetadata.cachedContentTokenCount }) };
    }
    if (promptFeedback?.blockReason) {
      return yield refusalStop(promptFeedback.blockReason, promptFeedback.blockReasonMessage);
    }
    finish = candidates?.[0]?.finishReason ?? finish;
    explanation = candidates?.[0]?.finishMessage ?? explanation;
  }
  if (!finish) return;
  const reason = stopOf(finish, called);
  if (!reason) throw new ModelError("server", `${target.id} ended its reply with ${finish}.`);
  yield reason === "refusal" ? refusalStop(finish, explanation) : { type: "stop", reason };
}

/** The address is a redirect of Google's, and the title is the page's domain. */
function sourceOf({ web }: Api.GroundingChunk): ModelEvent[] {
  const { uri: url, title, domain = /^[\w-]+(\.[\w-]+)+$/.test(title ?? "") ? title : undefined } = web ?? {};
  return url ? [{ type: "source", url, title, domain }] : [];
}

function eventOf({ text, thought, functionCall, thoughtSignature }: Api.Part): ModelEvent[] {
  const signed = thoughtSignature ? { signature: thoughtSignature } : {};
  if (functionCall) {
    const { id, name = "unnamed", args = {} } = functionCall;
    return [{ type: "tool_call", id, name, arguments: JSON.stringify(args), ...signed }];
  }
  return text || thoughtSignature ? [{ type: thought ? "thinking" : "text", text: text ?? "", ...signed }] : [];
}

/** Gemini says STOP also after a call. For any reason that is not known here, a reply without a call is faulty. */
function stopOf(finish: string, called: boolean): StopReason | undefined {
  if (finish === "MAX_TOKENS" || finish === "CONTINUATION") return "max_tokens";
  if (/SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED|SPII/.test(finish)) return "refusal";
  if (called) return "tool_use";
  return finish === "STOP" ? "end_turn" : undefined;
}
