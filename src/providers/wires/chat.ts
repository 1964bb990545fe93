// OpenAI Chat Completions, as also spoken by Ollama, vLLM, llama.cpp, OpenRouter and many more.
import type * as Api from "openai/resources/chat/completions/completions";
import { type AssistantMessage, callsOf, textOf, type UserMessage } from "../../core/model/message.ts";
import type { ModelEvent, ModelRequest } from "../../core/model/model.ts";
import { vendorOf } from "../names.ts";
import { bearerOf, dataUrl, flaggedText, splitResults } from "../parts.ts";
import { UNSIGNED_BY_GEMINI, withSafeIds } from "../replay.ts";
import { portableSchema } from "../schema.ts";
import { postEvents } from "../transport.ts";
import type { Target } from "../wire.ts";
import { readChat } from "./chat-reply.ts";

type Message = Api.ChatCompletionMessageParam;

export function stream(target: Target, request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent> {
  const post = { path: "/chat/completions", headers: bearerOf(target), body: bodyOf(target, request) };
  return readChat(target, postEvents(target, post, signal));
}

function bodyOf(target: Target, request: ModelRequest): Api.ChatCompletionCreateParamsStreaming {
  const { system, toolChoice, effort, cacheKey } = request;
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
  const thoughts = message.content.filter((block) => block.type === "thinking");
  const thinking = thoughts.map((block) => block.thinking).join("");
  const { field = "reasoning_content", details } = Object.assign({}, ...thoughts.map((block) => block.replay));
  const reply: Api.ChatCompletionAssistantMessageParam & { reasoning_details?: unknown } = {
    role: "assistant",
    content: textOf(message.content) || null,
    [field]: thinking || reasoningFiller,
    reasoning_details: details,
    ...(tool_calls.length > 0 && { tool_calls }),
  };
  return [reply];
}
