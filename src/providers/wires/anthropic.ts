// Anthropic Messages.
import type * as Api from "@anthropic-ai/sdk/resources/messages/messages";
import type { AssistantBlock, Content, Message, ToolResultBlock, Usage } from "../../core/model/message.ts";
import {
  type Effort,
  MAX_WEB_SEARCHES,
  ModelError,
  type ModelEvent,
  type ModelRequest,
  type WebSearchRequest,
} from "../../core/model/model.ts";
import { memoize } from "../../core/util/memoize.ts";
import { generationOf } from "../family.ts";
import { withSafeIds } from "../replay.ts";
import { portableSchema } from "../schema.ts";
import { refusalStop, stopReasonOf } from "../stop.ts";
import { postEvents } from "../transport.ts";
import type { Target } from "../wire.ts";
import { type Binding, bindingOf } from "./anthropic-binding.ts";

const CACHE = { cache_control: { type: "ephemeral" } } as const;
/** Earlier generations take a budget of tokens in place of an effort. */
const ADAPTIVE_SINCE = 4.6;
const THINKS_UNASKED_SINCE = 5;
const BUDGETS: Record<Effort, number> = { low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 65_536 };
const MIN_BUDGET = 1024;

export function stream(target: Target, request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent> {
  const { key, bearer, baseUrl } = target;
  const headers: Record<string, string> = { "anthropic-version": "2023-06-01" };
  if (key && bearer) headers.authorization = `Bearer ${key}`;
  else if (key) headers["x-api-key"] = key;
  const path = baseUrl.endsWith("/v1") ? "/messages" : "/v1/messages";
  const binding = bindingOf(target.standsFor ?? target.name, request);
  const body = bodyOf(target, { ...request, messages: binding.messages });
  return read(target, postEvents(target, { path, headers, body }, signal), binding);
}

/** Most of a request was in the last one, so each message is encoded once. */
function bodyOf(target: Target, request: ModelRequest): Uint8Array {
  const history = withSafeIds(request.messages);
  // The vendor allows four breakpoints, and looks back only 20 blocks from each. So the last two go on this
  // request's end and on the previous one's, which is then found however many blocks the turn has added.
  const marked = [history.length - 1, history.length - 3];
  const messages = history.map((message, at) => (marked.includes(at) ? encode(message, cachedUpTo) : encoded(message)));
  const opening = `${JSON.stringify(fieldsOf(target, request)).slice(0, -1)},"messages":[`;
  // Each encoded message ends in a comma, which the last one must lose.
  return Buffer.concat([Buffer.from(opening), Buffer.concat(messages).subarray(0, -1), Buffer.from("]}")]);
}

const encoded = memoize((message: Message) => encode(message, (blocks) => blocks));

function encode({ role, content }: Message, mark: typeof cachedUpTo): Buffer {
  const param: Api.MessageParam = { role, content: mark(content.map(blockOf).filter((block) => block !== undefined)) };
  return Buffer.from(`${JSON.stringify(param)},`);
}

function fieldsOf(target: Target, request: ModelRequest): Omit<Api.MessageCreateParamsStreaming, "messages"> {
  const { system, tools, toolChoice, maxTokens = target.maxOutput } = request;
  const specs = tools.map(({ name, description, input_schema }) => {
    return { name, description, input_schema: portableSchema(input_schema) as Api.Tool.InputSchema };
  });
  return {
    model: target.name,
    stream: true,
    ...(specs.length > 0 && { tools: cachedUpTo(specs), ...(toolChoice && { tool_choice: { type: toolChoice } }) }),
    ...(request.webSearch && { tools: [searchToolOf(request.webSearch)] }),
    ...(/\S/.test(system) && { system: cachedUpTo([{ type: "text" as const, text: system }]) }),
    max_tokens: maxTokens,
    ...thinkingOf(target, request, maxTokens),
  };
}

/** The API takes only one of the two lists. */
function searchToolOf({ allowed, blocked }: WebSearchRequest): Api.WebSearchTool20250305 {
  const filter = allowed.length > 0 ? { allowed_domains: allowed } : blocked.length > 0 && { blocked_domains: blocked };
  return { type: "web_search_20250305", name: "web_search", max_uses: MAX_WEB_SEARCHES, ...filter };
}

function cachedUpTo<Block>(blocks: Block[]): Block[] {
  return blocks.map((block, at) => (at === blocks.length - 1 ? { ...block, ...CACHE } : block));
}

function thinkingOf(
  { name, standsFor = name }: Target,
  { effort, hideThinking, messages }: ModelRequest,
  maxTokens: number,
) {
  const generation = generationOf("claude", standsFor);
  // Newer models stream nothing while they think, unless asked to.
  const thinking: Api.ThinkingConfigAdaptive = { type: "adaptive", ...(!hideThinking && { display: "summarized" }) };
  if (!effort) return generation >= THINKS_UNASKED_SINCE && !hideThinking ? { thinking } : {};
  if (generation === 0 || generation >= ADAPTIVE_SINCE) return { thinking, output_config: { effort } };
  const budget_tokens = Math.min(BUDGETS[effort], Math.floor(maxTokens * 0.8));
  if (budget_tokens < MIN_BUDGET || !turnBeganThinking(messages)) return {};
  return { thinking: { type: "enabled" as const, budget_tokens } };
}

/** Budgeted thinking cannot be switched on in the middle of a turn, as it would be after a change of model. */
function turnBeganThinking(messages: readonly Message[]): boolean {
  const start = messages.findLastIndex(({ role, content }) => role === "user" && content[0]?.type !== "tool_result");
  const first = messages[start + 1]?.content[0];
  return !first || (first.type === "thinking" && Boolean(first.signature));
}

function blockOf(block: AssistantBlock | Content | ToolResultBlock): Api.ContentBlockParam | undefined {
  if (block.type === "image" || block.type === "document") return contentOf(block);
  if (block.type === "text") return { type: "text", text: block.text };
  if (block.type === "tool_use") return { type: "tool_use", id: block.id, name: block.name, input: block.input };
  if (block.type === "tool_result") {
    const content = block.content.map(contentOf);
    // A result that is marked as an error may hold nothing but text.
    const is_error = (block.is_error && content.every(({ type }) => type === "text")) || undefined;
    return { type: "tool_result", tool_use_id: block.tool_use_id, content, is_error };
  }
  const { thinking, signature, replay } = block;
  if (!signature) return undefined;
  return replay?.redacted ? { type: "redacted_thinking", data: signature } : { type: "thinking", thinking, signature };
}

function contentOf(block: Content): Api.TextBlockParam | Api.ImageBlockParam | Api.DocumentBlockParam {
  if (block.type !== "document") return block as Api.TextBlockParam | Api.ImageBlockParam;
  return { type: "document", source: block.source, title: block.title || undefined };
}

type ToolCall = Extract<ModelEvent, { type: "tool_call" }>;

type StreamEvent = Api.RawMessageStreamEvent | { type: "ping" };

async function* read(target: Target, events: AsyncIterable<StreamEvent>, binding: Binding): AsyncGenerator<ModelEvent> {
  const calls = new Map<number, { call: ToolCall; initial: unknown }>();
  const searches: Api.WebSearchToolResultBlockContent[] = [];
  let stated: string | undefined;
  let details: Api.RefusalStopDetails | null | undefined;
  for await (const event of events) {
    if (event.type === "ping") {
      yield { type: "ping" };
    } else if (event.type === "message_start") {
      yield { type: "usage", usage: usageOf(event.message.usage) };
    } else if (event.type === "content_block_start") {
      const block = event.content_block;
      if (block.type === "tool_use") {
        const call: ToolCall = { type: "tool_call", id: block.id, name: block.name, arguments: "" };
        calls.set(event.index, { call, initial: block.input });
      }
      if (block.type === "web_search_tool_result") searches.push(block.content);
      yield startEvent(block, binding);
    } else if (event.type === "content_block_delta") {
      const open = calls.get(event.index);
      if (open && event.delta.type === "input_json_delta") open.call.arguments += event.delta.partial_json;
      yield deltaEvent(event.delta, binding);
    } else if (event.type === "message_delta") {
      stated = event.delta.stop_reason || stated;
      details = event.delta.stop_details ?? details;
      yield { type: "usage", usage: usageOf(event.usage) };
    } else if (event.type === "message_stop") {
      stated ??= "end_turn";
      break;
    }
  }
  if (!stated) return;
  yield* sourcesOf(target, searches);
  const reason = stopReasonOf(target.id, stated);
  for (const { call, initial } of calls.values()) {
    // A call that the output limit cut before its first argument must not be run as one without arguments.
    const fallback = reason === "max_tokens" ? "{" : JSON.stringify(initial ?? {});
    yield { ...call, arguments: call.arguments || fallback };
  }
  yield reason === "refusal" ? refusalStop(details?.category, details?.explanation) : { type: "stop", reason };
}

/** A search that fails is reported inside a reply that succeeds. */
function sourcesOf({ id }: Target, searches: Api.WebSearchToolResultBlockContent[]): ModelEvent[] {
  const failures = searches.flatMap((search) => (Array.isArray(search) ? [] : [search.error_code]));
  if (failures.length > 0 && failures.length === searches.length) {
    throw new ModelError("invalid", `The web search of ${id} failed with ${failures[0]}.`);
  }
  const results = searches.flatMap((search) => (Array.isArray(search) ? search : []));
  return results.map(({ url, title }) => ({ type: "source", url, title }));
}

function startEvent(block: Api.ContentBlock, { replay }: Binding): ModelEvent {
  if (block.type === "text" && block.text) return { type: "text", text: block.text };
  if (block.type === "thinking" && block.thinking) return { type: "thinking", text: block.thinking };
  if (block.type !== "redacted_thinking") return { type: "progress" };
  return { type: "thinking", text: "", signature: block.data, replay: { redacted: true, ...replay() } };
}

function deltaEvent(delta: Api.RawContentBlockDelta, { replay }: Binding): ModelEvent {
  if (delta.type === "text_delta") return { type: "text", text: delta.text };
  if (delta.type === "thinking_delta") return { type: "thinking", text: delta.thinking };
  if (delta.type !== "signature_delta") return { type: "progress" };
  return { type: "thinking", text: "", signature: delta.signature, replay: replay() };
}

/** Counts that an event leaves out or sets to null keep their earlier value. */
function usageOf(counts: Api.Usage | Api.MessageDeltaUsage | undefined): Partial<Usage> {
  const names = ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"] as const;
  const tokens = Object.fromEntries(names.flatMap((name) => (counts?.[name] ? [[name, counts[name]]] : [])));
  const web_search_requests = counts?.server_tool_use?.web_search_requests;
  return web_search_requests ? { ...tokens, web_search_requests } : tokens;
}
