// OpenAI Responses. Nothing is stored on the server, so reasoning comes back encrypted and is sent again.
import type * as Api from "openai/resources/responses/responses";
import { fileNameOf } from "../../core/model/document.ts";
import type { AssistantBlock, UserMessage } from "../../core/model/message.ts";
import { MAX_WEB_SEARCHES, type ModelEvent, type ModelRequest, type WebSearchRequest } from "../../core/model/model.ts";
import { generationOf } from "../family.ts";
import { bearerOf, dataUrl, flaggedText, splitResults, usageFrom } from "../parts.ts";
import { withSafeIds } from "../replay.ts";
import { portableSchema } from "../schema.ts";
import { refusalStop } from "../stop.ts";
import { postEvents, responseError } from "../transport.ts";
import type { Target } from "../wire.ts";

/** These refuse every field about reasoning. */
const DOES_NOT_REASON = /^(ft:)?(gpt-[34]|chatgpt-)|-chat(-latest)?$/;
const MIN_OUTPUT = 16;

export function stream(target: Target, request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent> {
  const post = { path: "/responses", headers: bearerOf(target), body: bodyOf(target, request) };
  return read(target, postEvents(target, post, signal));
}

function bodyOf(target: Target, request: ModelRequest): Api.ResponseCreateParamsStreaming {
  const { system, toolChoice, cacheKey } = request;
  const limit = request.maxTokens ?? target.knownMaxOutput;
  // Strict mode, which is the default, would make every optional field required.
  const tools = request.tools.map(({ name, description, input_schema }): Api.FunctionTool => {
    return { type: "function", name, description, parameters: portableSchema(input_schema), strict: false };
  });
  return {
    model: target.name,
    stream: true,
    store: false,
    ...(tools.length > 0 && { tools, tool_choice: toolChoice }),
    instructions: system || undefined,
    input: withSafeIds(request.messages, target.id).flatMap((message) =>
      message.role === "user" ? fromUser(message) : message.content.flatMap(itemOf),
    ),
    max_output_tokens: limit && Math.max(limit, MIN_OUTPUT),
    prompt_cache_key: cacheKey,
    ...(!DOES_NOT_REASON.test(target.standsFor ?? target.name) && {
      include: ["reasoning.encrypted_content"],
      reasoning: reasoningOf(target, request),
    }),
    ...(request.webSearch && searchFieldsOf(request.webSearch)),
  };
}

/** The API has no list of blocked domains. */
function searchFieldsOf({ allowed }: WebSearchRequest) {
  const tool: Api.WebSearchTool = {
    type: "web_search",
    ...(allowed.length > 0 && { filters: { allowed_domains: allowed } }),
  };
  const include: Api.ResponseIncludable[] = ["web_search_call.action.sources"];
  return { tools: [tool], include, max_tool_calls: MAX_WEB_SEARCHES };
}

function reasoningOf(target: Target, { effort, hideThinking }: ModelRequest): Api.ResponseCreateParams["reasoning"] {
  if (hideThinking) return effort && { effort };
  const name = target.standsFor ?? target.name;
  const reasonsUnasked = generationOf("gpt", name) >= 5 || /^o\d/.test(name);
  return effort || reasonsUnasked ? { effort, summary: "auto" } : undefined;
}

function fromUser(message: UserMessage): Api.ResponseInputItem[] {
  const { results, rest } = splitResults(message);
  const outputs = results.map((result): Api.ResponseInputItem => {
    return { type: "function_call_output", call_id: result.tool_use_id, output: flaggedText(result) };
  });
  const content = rest.map((block): Api.ResponseInputContent => {
    if (block.type === "text") return { type: "input_text", text: block.text };
    if (block.type === "document")
      return { type: "input_file", filename: fileNameOf(block), file_data: dataUrl(block) };
    return { type: "input_image", image_url: dataUrl(block), detail: "auto" };
  });
  return content.length > 0 ? [...outputs, { role: "user", content }] : outputs;
}

function itemOf(block: AssistantBlock, at: number, blocks: AssistantBlock[]): Api.ResponseInputItem[] {
  if (block.type === "tool_use") {
    return [{ type: "function_call", call_id: block.id, name: block.name, arguments: JSON.stringify(block.input) }];
  }
  if (block.type === "text") {
    // The signature of a text is its phase. Without it, a model mistakes its own commentary for final answers.
    const phase = block.signature as Api.EasyInputMessage["phase"];
    return /\S/.test(block.text) ? [{ role: "assistant", content: block.text, phase }] : [];
  }
  // Reasoning is refused without the item that it led to.
  if (!block.signature || !blocks.slice(at).some(({ type }) => type !== "thinking")) return [];
  return [{ type: "reasoning", ...block.replay, encrypted_content: block.signature } as Api.ResponseReasoningItem];
}

async function* read(target: Target, events: AsyncIterable<Api.ResponseStreamEvent>): AsyncGenerator<ModelEvent> {
  const items: Api.ResponseOutputItem[] = [];
  let called = false;
  let streamedText = false;
  let refused: string | undefined;
  for await (const event of events) {
    if (event.type === "response.output_text.delta" || event.type === "response.refusal.delta") {
      streamedText = true;
      yield { type: "text", text: event.delta };
    } else if (
      event.type === "response.reasoning_summary_text.delta" ||
      event.type === "response.reasoning_text.delta"
    ) {
      yield { type: "thinking", text: event.delta };
    } else if (event.type === "response.reasoning_summary_part.added" && event.summary_index > 0) {
      yield { type: "thinking", text: "\n\n" };
    } else if (event.type === "response.output_item.done") {
      items.push(event.item);
      called ||= event.item.type === "function_call";
      refused ??= refusalIn(event.item);
      yield* itemEvents(event.item, streamedText);
      streamedText = false;
    } else if (event.type === "response.failed") {
      yield* usageEvents(event.response);
      yield* searchEvents(items);
      throw await responseError(target, JSON.stringify({ error: event.response.error }));
    } else if (event.type === "response.completed" || event.type === "response.incomplete") {
      yield* usageEvents(event.response);
      yield* searchEvents(items);
      yield refused ? refusalStop(undefined, refused) : stopOf(event, called);
      return;
    } else if (/\.(delta|added)$/.test(event.type)) {
      yield { type: "progress" };
    } else {
      yield { type: "ping" };
    }
  }
}

function* itemEvents(item: Api.ResponseOutputItem, streamedText: boolean): Generator<ModelEvent> {
  if (item.type === "function_call") {
    const cutEarly = item.status === "incomplete" && !item.arguments;
    yield { type: "tool_call", id: item.call_id, name: item.name, arguments: cutEarly ? "{" : item.arguments };
  } else if (item.type === "reasoning" && item.encrypted_content) {
    const replay = { id: item.id, summary: item.summary };
    yield { type: "thinking", text: "", signature: item.encrypted_content, replay };
  } else if (item.type === "message") {
    const whole = streamedText ? [] : item.content.map((part) => (part.type === "refusal" ? part.refusal : part.text));
    yield { type: "text", text: whole.join(""), ...(item.phase && { signature: item.phase }) };
  }
}

/** The pages that the reply cites come before those that were only looked at. */
function* searchEvents(items: Api.ResponseOutputItem[]): Generator<ModelEvent> {
  const calls = items.filter((item) => item.type === "web_search_call").filter(({ status }) => status !== "failed");
  if (calls.length === 0) return;
  // Opening a page and looking through it have no fee.
  const searches = calls.flatMap(({ action }) => (!action || action.type === "search" ? [action] : []));
  yield { type: "usage", usage: { web_search_requests: searches.length } };
  const parts = items.flatMap((item) => (item.type === "message" ? item.content : []));
  const notes = parts.flatMap((part) => (part.type === "output_text" && part.annotations) || []);
  for (const note of notes)
    if (note.type === "url_citation") yield { type: "source", url: note.url, title: note.title };
  for (const { url } of searches.flatMap((action) => action?.sources ?? [])) if (url) yield { type: "source", url };
}

function* usageEvents({ usage }: Api.Response): Generator<ModelEvent> {
  if (!usage) return;
  const { input_tokens: prompt, output_tokens: output, input_tokens_details: cache } = usage;
  const counts = { prompt, output, cacheRead: cache?.cached_tokens, cacheWrite: cache?.cache_write_tokens };
  yield { type: "usage", usage: usageFrom(counts) };
}

function refusalIn(item: Api.ResponseOutputItem): string | undefined {
  return item.type === "message" ? item.content?.find((part) => part.type === "refusal")?.refusal : undefined;
}

function stopOf(event: Api.ResponseCompletedEvent | Api.ResponseIncompleteEvent, called: boolean): ModelEvent {
  const cause = event.response.incomplete_details?.reason;
  if (cause === "content_filter") return refusalStop(cause);
  if (cause || event.type === "response.incomplete") return { type: "stop", reason: "max_tokens" };
  return { type: "stop", reason: called ? "tool_use" : "end_turn" };
}
