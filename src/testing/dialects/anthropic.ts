import type * as Api from "@anthropic-ai/sdk/resources/messages/messages";
import { imageMeta } from "image-meta";
import { orUndefined } from "../../core/errors.ts";
import {
  type AssistantBlock,
  type Content,
  flatBlocks,
  type Message,
  textOf,
  type UserMessage,
} from "../../core/model/message.ts";
import type { JsonSchema, ModelRequest } from "../../core/model/model.ts";
import {
  type Answer,
  conversation,
  type Dialect,
  eachSchema,
  ensure,
  ensureObjectRoot,
  ensureToolName,
  fromModel,
  fromUser,
  parseArguments,
  pieces,
  sign,
  textBlock,
} from "../dialect.ts";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];

export const anthropic: Dialect = {
  read(raw, model) {
    const body = raw as Api.MessageCreateParams;
    const { max_tokens: maxTokens, thinking } = body;
    ensure(Number.isInteger(maxTokens) && maxTokens > 0, "max_tokens: Field required");
    const budget = thinking?.type === "enabled" ? thinking.budget_tokens : undefined;
    ensure(!budget || (budget >= 1024 && budget < maxTokens), "budget_tokens: must be from 1024 to below max_tokens");
    const system = blocksOf(body.system || []);
    const tools = (body.tools ?? []).filter((tool) => "input_schema" in tool);
    const blocks = body.messages.flatMap(({ content }) => blocksOf(content));
    const breakpoints = [...tools, ...system, ...blocks].filter((block) => "cache_control" in block);
    ensure(breakpoints.length <= 4, "A maximum of 4 blocks with cache_control may be provided.");
    const ids = blocks.flatMap((block) => (block.type === "tool_use" ? block.id : []));
    ensure(new Set(ids).size === ids.length, "tool_use ids must be unique");
    ensure(tools.length > 0 || !body.tool_choice, "tool_choice may only be specified while providing tools");
    const request: ModelRequest = {
      system: textOf(system.flatMap(contentOf)),
      messages: conversation(body.messages.map((message, at) => messageOf(message, at, model))),
      tools: tools.map(({ name, description = "", input_schema }, at) => {
        ensureToolName(name, 128);
        ensureObjectRoot(name, input_schema);
        ensureValidSchema(`tools.${at}.custom.input_schema`, input_schema);
        return { name, description, input_schema };
      }),
      maxTokens,
      ...(body.tool_choice?.type === "none" && { toolChoice: "none" }),
      ...(body.output_config?.effort && { effort: body.output_config.effort }),
    };
    ensureSignatures(model, request);
    ensureImageSizes(request);
    return request;
  },
  events(answer) {
    const { content, stop_reason, usage, ...message } = whole(answer, () => ({}));
    const calls = [...answer.calls];
    const blocks = content.flatMap((block, index) => {
      const [content_block, deltas] = streamed(block, () => calls.shift()?.arguments ?? "");
      return [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    });
    const start = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } };
    const delta = { stop_reason, stop_sequence: null };
    return [
      { type: "message_start", message: start },
      ...blocks,
      { type: "message_delta", delta, usage: { output_tokens: usage.output_tokens } },
      { type: "message_stop" },
    ];
  },
  closing: 2,
  whole: (answer) => whole(answer, parseArguments),
  error: (status, message) => ({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }),
  overflow: (tokens, window) => anthropic.error(400, `prompt is too long: ${tokens} tokens > ${window} maximum`),
};

function ensureValidSchema(path: string, schema: JsonSchema): void {
  const plain = Object.keys(schema.properties ?? {}).every((key) => /^[\w.-]{1,64}$/.test(key));
  ensure(plain, `${path}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`);
  eachSchema(schema, ({ type = [], required = [], exclusiveMinimum = 0, exclusiveMaximum = 0 }) => {
    const typed = [type].flat().every((name) => TYPES.includes(String(name)));
    const bounded = typeof exclusiveMinimum === "number" && typeof exclusiveMaximum === "number";
    const valid = typed && bounded && Array.isArray(required);
    ensure(valid, `${path}: JSON schema is invalid. It must match JSON Schema draft 2020-12`);
  });
}

function ensureImageSizes({ messages }: ModelRequest): void {
  const images = flatBlocks(messages).filter((block) => block.type === "image");
  const [limit, scope] = images.length > 20 ? [2000, " for many-image requests"] : [8000, ""];
  for (const { source } of images) {
    const { width = 0, height = 0 } = orUndefined(() => imageMeta(Buffer.from(source.data, "base64"))) ?? {};
    const complaint = `At least one of the image dimensions exceed max allowed size${scope}: ${limit} pixels`;
    ensure(Math.max(width, height) <= limit, complaint);
  }
}

function blocksOf(content: string | Api.ContentBlockParam[]): Api.ContentBlockParam[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function messageOf({ role, content }: Api.MessageParam, at: number, model: string): Message {
  const blocks = blocksOf(content);
  ensure(blocks.length > 0, `messages.${at}: all messages must have non-empty content`);
  if (role === "assistant") return fromModel(model, blocks.flatMap(replyBlockOf));
  return fromUser(
    blocks.flatMap((block): UserMessage["content"] => {
      if (block.type !== "tool_result") return contentOf(block);
      const { tool_use_id, is_error } = block;
      const inner = blocksOf((block.content || []) as string | Api.ContentBlockParam[]);
      const plain = !is_error || inner.every(({ type }) => type === "text");
      ensure(plain, `messages.${at}: all content must be type \`text\` if \`is_error\` is true`);
      return [{ type: "tool_result", tool_use_id, content: inner.flatMap(contentOf), ...(is_error && { is_error }) }];
    }),
  );
}

function contentOf(block: Api.ContentBlockParam): Content[] {
  if (block.type === "image" && block.source.type === "base64") return [{ type: "image", source: block.source }];
  if (block.type === "document" && block.source.type === "base64") {
    ensure(!("text" in block || "pages" in block), "document: Extra inputs are not permitted");
    return [{ type: "document", source: block.source }];
  }
  if (block.type !== "text") return [];
  ensure(/\S/.test(block.text), "text content blocks must contain non-whitespace text");
  ensure(!("signature" in block), "text: Extra inputs are not permitted");
  return [textBlock(block.text)];
}

/** From Claude 5.1 on, a signature also covers all that came before its message, except other thinking. */
function signatureOf(model: string, thinking: string, { system, tools, messages }: ModelRequest): string {
  if (!/claude-[a-z]+-(5-[1-9]\b|[6-9])/.test(model)) return sign(model, thinking);
  const said = messages.map(({ content }) => content.filter(({ type }) => type !== "thinking"));
  return sign(model, JSON.stringify([system, tools, said, thinking]));
}

function ensureSignatures(model: string, request: ModelRequest): void {
  for (const [at, { content }] of request.messages.entries()) {
    for (const block of content.filter((block) => block.type === "thinking")) {
      const signature = signatureOf(model, block.thinking, { ...request, messages: request.messages.slice(0, at) });
      ensure(block.signature === signature, `messages.${at}: Invalid \`signature\` in \`thinking\` block`);
    }
  }
}

function replyBlockOf(block: Api.ContentBlockParam): AssistantBlock[] {
  if (block.type === "thinking") return [block];
  if (block.type !== "tool_use") return contentOf(block).filter((content) => content.type === "text");
  ensure(/^[\w-]+$/.test(block.id), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
  return [{ type: "tool_use", id: block.id, name: block.name, input: parseArguments(JSON.stringify(block.input)) }];
}

function whole(answer: Answer, parse: typeof parseArguments) {
  const { model, request, serial, text, thinking, calls, stopReason, usage } = answer;
  const content: AssistantBlock[] = [];
  if (thinking) content.push({ type: "thinking", thinking, signature: signatureOf(model, thinking, request) });
  if (text) content.push(textBlock(text));
  for (const { id, name, ...call } of calls) content.push({ type: "tool_use", id, name, input: parse(call.arguments) });
  const head = { id: `msg_${serial}`, type: "message", role: "assistant", model };
  return { ...head, content, stop_reason: stopReason, stop_sequence: null, usage };
}

/** A block's empty start, and the deltas that fill it. */
function streamed(block: AssistantBlock, nextArguments: () => string): [object, Api.RawContentBlockDelta[]] {
  if (block.type === "text") return [textBlock(""), pieces(block.text).map((text) => ({ type: "text_delta", text }))];
  if (block.type === "tool_use") {
    return [block, pieces(nextArguments()).map((partial_json) => ({ type: "input_json_delta", partial_json }))];
  }
  const deltas = pieces(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking }) as Api.ThinkingDelta);
  const start = { type: "thinking", thinking: "", signature: "" };
  return [start, [...deltas, { type: "signature_delta", signature: block.signature ?? "" }]];
}
