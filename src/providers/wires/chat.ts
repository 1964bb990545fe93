// OpenAI Chat Completions, as also spoken by Ollama, vLLM, llama.cpp, OpenRouter and many more.
import type * as Api from "openai/resources/chat/completions/completions";
import type { CompletionUsage } from "openai/resources/completions";
import { fileNameOf } from "../../core/model/document.ts";
import {
  type AssistantMessage,
  callsOf,
  type StopReason,
  textOf,
  type Usage,
  type UserMessage,
} from "../../core/model/message.ts";
import { ModelError, type ModelEvent, type ModelRequest } from "../../core/model/model.ts";
import { vendorOf } from "../names.ts";
import { bearerOf, dataUrl, flaggedText, splitResults, usageFrom } from "../parts.ts";
import { UNSIGNED_BY_GEMINI, withSafeIds } from "../replay.ts";
import { portableSchema } from "../schema.ts";
import { brokenOff, refusalStop } from "../stop.ts";
import { asWritten, withTaggedThinking } from "../think-tags.ts";
import { DONE, postEvents, responseError } from "../transport.ts";
import type { Target } from "../wire.ts";

type Message = Api.ChatCompletionMessageParam;

/** `extra` is added to the body, for a server that is known to take it. */
export function stream(
  target: Target,
  request: ModelRequest,
  signal: AbortSignal,
  extra: object = {},
): AsyncIterable<ModelEvent> {
  const post = { path: "/chat/completions", headers: bearerOf(target), body: { ...bodyOf(target, request), ...extra } };
  return withTaggedThinking(readChat(target, postEvents(target, post, signal)));
}

function bodyOf(target: Target, request: ModelRequest): Api.ChatCompletionCreateParamsStreaming {
  const { system, toolChoice, cacheKey } = request;
  const effort = request.withoutReasoning ? "none" : request.effort;
  const limit = request.maxTokens ?? target.knownMaxOutput;
  // Many other servers refuse fields that they do not know.
  const fromOpenAi = vendorOf(target.name) === "openai";
  const routed = target.provider === "openrouter";
  const tools = request.tools.map(({ name, description, input_schema }) => {
    return { type: "function" as const, function: { name, description, parameters: portableSchema(input_schema) } };
  });
  const history = withSafeIds(request.messages, target.id).flatMap((message) =>
    message.role === "user" ? fromUser(message) : fromModel(target, message),
  );
  return {
    model: target.name,
    stream: true,
    stream_options: { include_usage: true },
    ...(tools.length > 0 && { tools, tool_choice: toolChoice }),
    messages: system ? [{ role: "system", content: system }, ...history] : history,
    [fromOpenAi ? "max_completion_tokens" : "max_tokens"]: limit,
    ...(effort && (routed ? { reasoning: { effort } } : { reasoning_effort: effort })),
    ...(fromOpenAi && { prompt_cache_key: cacheKey }),
    // Anthropic's models cache only on request.
    ...(routed && target.name.startsWith("anthropic/") && { cache_control: { type: "ephemeral" } }),
  };
}

function fromUser(message: UserMessage): Message[] {
  const { results, rest } = splitResults(message);
  const answers = results.map((result): Message => {
    return { role: "tool", tool_call_id: result.tool_use_id, content: flaggedText(result) };
  });
  if (rest.length === 0) return answers;
  // Some servers take nothing but a string.
  if (rest.every((block) => block.type === "text")) return [...answers, { role: "user", content: textOf(rest) }];
  const content = rest.map((block): Api.ChatCompletionContentPart => {
    if (block.type === "document")
      return { type: "file", file: { filename: fileNameOf(block), file_data: dataUrl(block) } };
    return block.type === "text" ? block : { type: "image_url", image_url: { url: dataUrl(block) } };
  });
  return [...answers, { role: "user", content }];
}

function fromModel({ reasoningFiller, name: model }: Target, message: AssistantMessage): Message[] {
  const tool_calls = callsOf(message).map(({ id, name, input, signature }, at) => {
    const thought_signature = signature ?? (at === 0 && /^gemini-[3-9]/.test(model) ? UNSIGNED_BY_GEMINI : undefined);
    return {
      id,
      type: "function" as const,
      function: { name, arguments: JSON.stringify(input) },
      ...(thought_signature && { extra_content: { google: { thought_signature } } }),
    };
  });
  const { text, thoughts } = asWritten(message);
  const thinking = thoughts.map((block) => block.thinking).join("");
  const { field = "reasoning_content", details } = Object.assign({}, ...thoughts.map((block) => block.replay));
  const reply: Api.ChatCompletionAssistantMessageParam & { reasoning_details?: unknown } = {
    role: "assistant",
    content: text || null,
    [field]: thinking || reasoningFiller,
    reasoning_details: details,
    ...(tool_calls.length > 0 && { tool_calls }),
  };
  return [reply];
}

// Reads a Chat Completions stream, in all the ways that servers write one.

interface Fragment {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null };
  extra_content?: { google?: { thought_signature?: string } };
}

/** OpenRouter's form of the reasoning, which holds the vendor's signatures. */
type Detail = { type?: string; index?: number } & Record<string, unknown>;

interface Delta {
  content?: string | { text?: string }[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: Fragment[] | null;
}

interface Chunk {
  /** `ping` for a comment in the stream. */
  type?: string;
  /** Sent by llama.cpp, on request, while it reads the prompt. */
  prompt_progress?: unknown;
  choices?: { delta?: Delta; finish_reason?: string | null; error?: unknown }[] | null;
  usage?: (CompletionUsage & { prompt_cache_hit_tokens?: number }) | null;
}

type Call = Extract<ModelEvent, { type: "tool_call" }> & { index?: number };

const STOPS: Record<string, StopReason> = { length: "max_tokens", max_tokens: "max_tokens" };
/** Servers have many words for an ordinary end, so only these are taken for a fault. */
const BROKEN_OFF = [
  "model_context_window_exceeded",
  "model_length",
  "insufficient_system_resource",
  "network_error",
  "abort",
];

async function* readChat(target: Target, chunks: AsyncIterable<Chunk | typeof DONE>): AsyncGenerator<ModelEvent> {
  const calls: Call[] = [];
  const details: Detail[] = [];
  let finish: string | undefined;
  let refused = "";
  for await (const received of chunks) {
    if (received === DONE) {
      finish ??= "stop";
      break;
    }
    const { type, prompt_progress, choices, usage } = received as Chunk;
    if (type === "ping" || prompt_progress) yield { type: "ping" };
    const { delta, finish_reason, error } = choices?.[0] ?? {};
    if (error) throw await responseError(target, JSON.stringify({ error }));
    if (delta) yield* textEvents(delta);
    refused += delta?.refusal ?? "";
    for (const fragment of delta?.tool_calls ?? []) addFragment(calls, fragment);
    for (const detail of delta?.reasoning_details ?? []) addDetail(details, detail);
    if (delta?.tool_calls?.length || delta?.reasoning_details?.length) yield { type: "progress" };
    if (usage) yield { type: "usage", usage: usageOf(usage) };
    finish = finish_reason || finish;
  }
  if (!finish) return;
  if (finish === "error") throw new ModelError("server", `${target.id} failed in the middle of its reply.`);
  if (refused || finish === "content_filter") return yield refusalStop(refused ? undefined : finish, refused);
  if (BROKEN_OFF.includes(finish)) throw brokenOff(target.id, finish);
  if (details.length > 0) yield { type: "thinking", text: "", signature: "details", replay: { details } };
  for (const { index: _, ...call } of calls) {
    // A call that the output limit cut before its first argument must not be run as one without arguments.
    yield {
      ...call,
      name: call.name || "unnamed",
      arguments: call.arguments || (STOPS[finish] === "max_tokens" ? "{" : "{}"),
    };
  }
  // Servers report `stop` after calls, and `tool_calls` without any. So the calls themselves decide.
  yield { type: "stop", reason: STOPS[finish] ?? (calls.length > 0 ? "tool_use" : "end_turn") };
}

function* textEvents(delta: Delta): Generator<ModelEvent> {
  const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
  const thinking = delta[field];
  if (thinking && typeof thinking === "string") yield { type: "thinking", text: thinking, replay: { field } };
  const { content } = delta;
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content || delta.refusal;
  if (text) yield { type: "text", text };
}

/** A new id or a new index opens a call. A fragment with neither extends the latest one. */
function addFragment(calls: Call[], fragment: Fragment): void {
  const id = fragment.id || undefined;
  const index = fragment.index ?? undefined;
  let call = calls.findLast(
    (open) =>
      (index === undefined || open.index === index) && (!id || open.id === id || (!open.id && open.index === index)),
  );
  if (!call) {
    call = { type: "tool_call", index, name: "", arguments: "" };
    calls.push(call);
  }
  const { name, arguments: piece } = fragment.function ?? {};
  call.id ??= id;
  call.name ||= name ?? "";
  call.arguments += piece && typeof piece === "object" ? JSON.stringify(piece) : (piece ?? "");
  call.signature ??= fragment.extra_content?.google?.thought_signature;
}

/** Text arrives in pieces and its signature after them. The vendor wants them back as one block. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const field = detail.type === "reasoning.summary" ? "summary" : "text";
  const continues = last && last.type === detail.type && last.index === detail.index && !last.signature && !last.data;
  if (continues) Object.assign(last, detail, { [field]: `${last[field] ?? ""}${detail[field] ?? ""}` });
  else details.push({ ...detail });
}

function usageOf(usage: NonNullable<Chunk["usage"]>): Usage {
  const { prompt_tokens: prompt = 0, completion_tokens = 0, total_tokens = 0, prompt_tokens_details: cache } = usage;
  return usageFrom({
    prompt,
    // Some servers count reasoning in the total alone.
    output: Math.max(completion_tokens, total_tokens - prompt),
    cacheRead: cache?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWrite: cache?.cache_write_tokens,
  });
}
