import type * as Api from "openai/resources/responses/responses";
import { type Content, type Message, textOf } from "../../core/model/message.ts";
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
  sign,
  textBlock,
} from "../dialect.ts";
import { error, overflow, toolOf } from "./openai.ts";

const INCOMPLETE: Record<string, string> = { max_tokens: "max_output_tokens", refusal: "content_filter" };

export const responses: Dialect = {
  read(raw, model) {
    const body = raw as Api.ResponseCreateParams;
    const { input = [], max_output_tokens: limit } = body;
    ensure(!body.previous_response_id, "Previous response not found: nothing is stored here.");
    ensure(!limit || limit >= 16, "Invalid 'max_output_tokens': the minimum is 16.");
    const items: Api.ResponseInputItem[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
    const system = items.filter((item) => "role" in item && (item.role === "system" || item.role === "developer"));
    const rest = items.filter((item) => !system.includes(item));
    const instructions = [body.instructions, ...system.map((item) => (item as Api.EasyInputMessage).content)];
    return {
      system: textOf(instructions.flatMap(contentOf)),
      messages: conversation(rest.map((item, at) => messageOf(item, rest[at + 1], model))),
      tools: (body.tools ?? []).flatMap((tool) => (tool.type === "function" ? toolOf(tool) : [])),
      maxTokens: limit ?? undefined,
      cacheKey: body.prompt_cache_key ?? undefined,
      ...(body.tool_choice === "none" && { toolChoice: "none" }),
      ...(body.reasoning?.effort && { effort: body.reasoning.effort as Effort }),
    };
  },
  events(answer) {
    const response = whole(answer);
    const items = response.output.flatMap((item, output_index) => {
      const [type, empty, text] = streamed(item, answer);
      const place = { item_id: item.id, output_index, content_index: 0, summary_index: 0 };
      return [
        { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
        ...partsOpening(item).map((event) => ({ ...event, ...place })),
        ...pieces(text).map((delta) => ({ type, ...place, delta })),
        { type: "response.output_item.done", output_index, item },
      ];
    });
    const created = { ...response, status: "in_progress", output: [], usage: null, incomplete_details: null };
    const events = [
      { type: "response.created", response: created },
      ...items,
      { type: `response.${response.status}`, response },
    ];
    return events.map((event, sequence_number) => ({ ...event, sequence_number }));
  },
  closing: 1,
  whole,
  error,
  overflow,
};

function contentOf(content: unknown): Content[] {
  if (!Array.isArray(content)) return content ? [textBlock(String(content))] : [];
  return content.map((part) => {
    if (part.type === "input_file") return pdfBlock(part);
    return part.type === "input_image" ? imageBlock(part.image_url) : textBlock(part.text);
  });
}

function messageOf(item: Api.ResponseInputItem, next: Api.ResponseInputItem | undefined, model: string): Message {
  if (item.type === "function_call_output") {
    return fromUser([{ type: "tool_result", tool_use_id: item.call_id ?? "", content: contentOf(item.output) }]);
  }
  if (item.type === "function_call") {
    const { call_id: id, name } = item;
    ensure(id && id.length <= 64, "Invalid 'call_id': it must have 1 to 64 characters.");
    return fromModel(model, [{ type: "tool_use", id, name, input: parseArguments(item.arguments) }]);
  }
  if (item.type === "reasoning") {
    const { encrypted_content: signature, summary } = item;
    const thinking = summary.map(({ text }) => text).join("");
    ensure(signature === sign(model, thinking), `The encrypted content for item ${item.id} could not be verified.`);
    const followed = next && ("role" in next ? next.role === "assistant" : next.type !== "function_call_output");
    ensure(followed, `Item '${item.id}' of type 'reasoning' was provided without its required following item.`);
    return fromModel(model, [{ type: "thinking", thinking, signature }]);
  }
  ensure("role" in item && "content" in item, `Unknown item type ${item.type}.`);
  const content = contentOf(item.content);
  ensure(content.length > 0, "A message must have content.");
  return item.role === "user" ? fromUser(content) : fromModel(model, [textBlock(textOf(content))]);
}

function whole({ serial, model, text, thinking, calls, stopReason, usage }: Answer) {
  const output: (Api.ResponseReasoningItem | Api.ResponseOutputMessage | Api.ResponseFunctionToolCall)[] = [];
  if (thinking) {
    const summary = [{ type: "summary_text" as const, text: thinking }];
    output.push({ type: "reasoning", id: `rs_${serial}`, summary, encrypted_content: sign(model, thinking) });
  }
  if (text) {
    const content = [{ type: "output_text" as const, text, annotations: [] }];
    output.push({ type: "message", id: `msg_${serial}`, role: "assistant", status: "completed", content });
  }
  for (const { id, ...call } of calls) {
    output.push({ type: "function_call", id: `fc_${id}`, call_id: id, status: "completed", ...call });
  }
  const reason = INCOMPLETE[stopReason];
  const { cache_read_input_tokens: cached_tokens, cache_creation_input_tokens: cache_write_tokens } = usage;
  return {
    id: `resp_${serial}`,
    object: "response",
    created_at: 0,
    model,
    output,
    status: reason ? "incomplete" : "completed",
    incomplete_details: reason ? { reason } : null,
    usage: {
      input_tokens: promptTokens(usage),
      input_tokens_details: { cached_tokens, cache_write_tokens },
      output_tokens: usage.output_tokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: promptTokens(usage) + usage.output_tokens,
    },
  };
}

/** The type of an item's deltas, how the item looks before them, and the text that they carry. */
function streamed(item: Api.ResponseOutputItem, { text, thinking }: Answer): [string, object, string] {
  if (item.type === "function_call")
    return ["response.function_call_arguments.delta", { arguments: "" }, item.arguments];
  if (item.type === "message") return ["response.output_text.delta", { content: [] }, text];
  return ["response.reasoning_summary_text.delta", { summary: [], encrypted_content: null }, thinking];
}

function partsOpening({ type }: Api.ResponseOutputItem) {
  if (type === "function_call") return [];
  return type === "message"
    ? [{ type: "response.content_part.added", part: { type: "output_text", text: "", annotations: [] } }]
    : [{ type: "response.reasoning_summary_part.added", part: { type: "summary_text", text: "" } }];
}
