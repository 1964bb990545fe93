import type * as Api from "openai/resources/chat/completions/completions";
import { type AssistantBlock, type Content, type Message, textOf } from "../../core/model/message.ts";
import type { Effort } from "../../core/model/model.ts";
import { promptTokens } from "../../core/model/spending.ts";
import {
  type Answer,
  conversation,
  type Dialect,
  ensure,
  fromModel,
  fromUser,
  imageBlock,
  parseArguments,
  pdfBlock,
  pieces,
  textBlock,
} from "../dialect.ts";
import { error, overflow, toolOf } from "./openai.ts";

const FINISHES = {
  end_turn: "stop",
  aborted: "stop",
  tool_use: "tool_calls",
  max_tokens: "length",
  refusal: "content_filter",
};

export const chat: Dialect = {
  read(raw, model) {
    const body = raw as Api.ChatCompletionCreateParams;
    ensure(body.tools?.length !== 0, "Invalid 'tools': empty array.");
    ensure(body.tools || !body.tool_choice, "'tool_choice' is only allowed when 'tools' are specified.");
    if (/(mi|mini|dev|code|magi)stral/i.test(model)) ensureMistralRules(body.messages);
    const system = body.messages.filter(({ role }) => role === "system" || role === "developer");
    const rest = body.messages.filter((message) => !system.includes(message));
    return {
      system: textOf(system.flatMap(({ content }) => contentOf(content))),
      messages: conversation(rest.map((message) => messageOf(message, model))),
      tools: (body.tools ?? []).flatMap((tool) => (tool.type === "function" ? toolOf(tool.function) : [])),
      maxTokens: body.max_completion_tokens ?? body.max_tokens ?? undefined,
      cacheKey: body.prompt_cache_key ?? undefined,
      ...(body.tool_choice === "none" && { toolChoice: "none" }),
      ...(body.reasoning_effort && { effort: body.reasoning_effort as Effort }),
    };
  },
  events(answer) {
    const head = { id: `chatcmpl-${answer.serial}`, object: "chat.completion.chunk", created: 0, model: answer.model };
    const chunk = (delta: object, finish_reason: string | null = null) => {
      return { ...head, choices: [{ index: 0, delta, finish_reason }] };
    };
    const fragments = answer.calls.flatMap(({ id, name, ...call }, index) => [
      { index, id, type: "function", function: { name, arguments: "" } },
      ...pieces(call.arguments).map((piece) => ({ index, function: { arguments: piece } })),
    ]);
    return [
      chunk({ role: "assistant", content: "" }),
      ...pieces(answer.thinking).map((reasoning_content) => chunk({ reasoning_content })),
      ...pieces(answer.text).map((content) => chunk({ content })),
      ...fragments.map((fragment) => chunk({ tool_calls: [fragment] })),
      chunk({}, FINISHES[answer.stopReason]),
      { ...head, choices: [], usage: usageOf(answer) },
      "[DONE]",
    ];
  },
  closing: 3,
  whole(answer) {
    const { serial, model, text, calls, stopReason } = answer;
    const tool_calls = calls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
    const message = { role: "assistant", content: text || null, ...(calls.length > 0 && { tool_calls }) };
    const choices = [{ index: 0, message, finish_reason: FINISHES[stopReason] }];
    return { id: `chatcmpl-${serial}`, object: "chat.completion", created: 0, model, choices, usage: usageOf(answer) };
  },
  error,
  overflow,
};

function ensureMistralRules(messages: Api.ChatCompletionMessageParam[]): void {
  for (const [at, message] of messages.entries()) {
    ensure(message.role !== "user" || messages[at - 1]?.role !== "tool", "Unexpected role 'user' after role 'tool'");
    for (const { id } of (message.role === "assistant" && message.tool_calls) || []) {
      ensure(/^[a-z\d]{9}$/i.test(id), `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
    }
  }
}

function contentOf(content: Api.ChatCompletionMessageParam["content"]): Content[] {
  if (!Array.isArray(content)) return content ? [textBlock(content)] : [];
  return content.flatMap((part) => {
    if (part.type === "file") return pdfBlock(part.file);
    if (part.type === "image_url") return imageBlock(part.image_url.url);
    return part.type === "text" ? textBlock(part.text) : [];
  });
}

function messageOf(message: Api.ChatCompletionMessageParam & { reasoning_content?: string }, model: string): Message {
  const content = contentOf(message.content);
  if (message.role === "user") return fromUser(content);
  ensure(
    content.every((block) => block.type === "text"),
    "Image URLs are only allowed for messages with role 'user'.",
  );
  if (message.role === "tool") return fromUser([{ type: "tool_result", tool_use_id: message.tool_call_id, content }]);
  ensure(message.role === "assistant", `Unknown role ${message.role}.`);
  ensure(message.tool_calls?.length !== 0, "Invalid 'tool_calls': empty array.");
  const calls = (message.tool_calls ?? []).map((call): AssistantBlock => {
    ensure(call.type === "function" && call.id && call.id.length <= 40, "A call needs an id of at most 40 characters.");
    return { type: "tool_use", id: call.id, name: call.function.name, input: parseArguments(call.function.arguments) };
  });
  ensure(content.length + calls.length > 0, "An assistant message must have content or tool_calls.");
  const thinking = message.reasoning_content;
  return fromModel(model, [...(thinking ? [{ type: "thinking" as const, thinking }] : []), ...content, ...calls]);
}

function usageOf({ usage }: Answer) {
  const { cache_read_input_tokens: cached_tokens, cache_creation_input_tokens: cache_write_tokens } = usage;
  return {
    prompt_tokens: promptTokens(usage),
    completion_tokens: usage.output_tokens,
    total_tokens: promptTokens(usage) + usage.output_tokens,
    prompt_tokens_details: { cached_tokens, cache_write_tokens },
  };
}
