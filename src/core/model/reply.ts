import { isObject, jsonIn } from "../util/json.ts";
import type { AssistantBlock, StopReason, ToolUseBlock, Usage } from "./message.ts";
import type { ModelEvent } from "./model.ts";
import { noUsage } from "./spending.ts";

/** A reply while it streams. */
export interface PartialReply {
  content: AssistantBlock[];
  usage: Usage;
  stopReason?: StopReason;
  refusal?: string;
}

export function emptyReply(): PartialReply {
  return { content: [], usage: noUsage() };
}

export function addToReply(reply: PartialReply, event: ModelEvent): void {
  const last = reply.content.at(-1);
  const open = last?.signature === undefined ? last : undefined;
  if (event.type === "text") {
    if (open?.type === "text") Object.assign(open, event, { text: open.text + event.text });
    else if (event.text || event.signature) reply.content.push({ ...event });
  } else if (event.type === "thinking") {
    const { text, ...rest } = event;
    if (open?.type === "thinking") Object.assign(open, rest, { thinking: open.thinking + text });
    else reply.content.push({ ...rest, thinking: text });
  } else if (event.type === "tool_call") {
    const taken = reply.content.some((block) => block.type === "tool_use" && block.id === event.id);
    const id = event.id && !taken ? event.id : newCallId();
    const signed = event.signature === undefined ? {} : { signature: event.signature };
    reply.content.push({ type: "tool_use", id, name: event.name, ...readArguments(event.arguments), ...signed });
  } else if (event.type === "usage") {
    Object.assign(reply.usage, event.usage);
  } else if (event.type === "stop") {
    reply.stopReason = event.reason;
    reply.refusal = event.refusal;
  }
}

export function newCallId(): string {
  return `call_${crypto.randomUUID().replaceAll("-", "").slice(0, 24)}`;
}

/** Strict on purpose: repairing cut-off JSON is how half a file gets written. */
function readArguments(text: string): Pick<ToolUseBlock, "input" | "malformed"> {
  try {
    const parsed: unknown = text.trim() === "" ? {} : (JSON.parse(text) ?? {});
    // Some servers encode the arguments twice.
    const input = typeof parsed === "string" ? jsonIn(parsed) : parsed;
    if (isObject(input)) return { input: { ...input } };
    return { input: {}, malformed: "The arguments must be a JSON object." };
  } catch {
    const malformed =
      "The arguments are not complete JSON, most likely because your output was cut off at its limit. " +
      "Nothing was done. Send the work in smaller pieces.";
    return { input: {}, malformed };
  }
}
