// The log's messages, models and usage in the shapes that the SDK's types promise.
import type { AssistantMessage, Entry, Usage } from "../../sdk/index.ts";
import type { Line } from "../headless/stream-json.ts";

export type MessageEntry = Extract<Entry, { type: "user" | "assistant" }>;
type Block = AssistantMessage["content"][number];

/** Claude Code names Anthropic's models without their provider. */
export const modelName = (id: string) => id.replace(/^anthropic\//, "");

export const system = (subtype: string, fields: Line): Line => ({ type: "system", subtype, ...fields });

export function usageOf({ web_search_requests = 0, ...usage }: Usage) {
  return {
    ...usage,
    cache_creation: { ephemeral_5m_input_tokens: usage.cache_creation_input_tokens, ephemeral_1h_input_tokens: 0 },
    server_tool_use: { web_search_requests, web_fetch_requests: 0 },
    service_tier: "standard",
  };
}

/** One block of a reply. The last block has the uuid of the log's entry, by which a fork can name it. */
export function assistantLine(entry: MessageEntry & { type: "assistant" }, block: Block, id = entry.uuid): Line {
  const { model, usage, stop_reason, content } = entry.message;
  const head = { id, type: "message", role: "assistant", model: modelName(model) };
  return {
    type: "assistant",
    message: { ...head, content: [block], stop_reason, stop_sequence: null, usage: usageOf(usage) },
    parent_tool_use_id: null,
    timestamp: entry.timestamp,
    ...(block === content.at(-1) && { uuid: entry.uuid }),
  };
}

export function userLine(entry: MessageEntry & { type: "user" }): Line {
  const { message, toolUseResult: tool_use_result, isMeta: isSynthetic, timestamp, uuid } = entry;
  return { type: "user", message, parent_tool_use_id: null, tool_use_result, isSynthetic, timestamp, uuid };
}
