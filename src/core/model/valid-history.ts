import { memoize } from "../util/memoize.ts";
import {
  type AssistantMessage,
  type Content,
  callsOf,
  type Message,
  type ToolResultBlock,
  toContent,
  type UserMessage,
} from "./message.ts";

export const OUTCOME_UNKNOWN =
  "Interrupted, outcome unknown: the call may or may not have taken effect. Check before you repeat it.";

/**
 * Makes any sequence of messages one that providers accept: it starts and ends with the user,
 * roles alternate, each call is followed by exactly one result, and no text is blank or ill-formed.
 * What only one vendor demands is left to its wire.
 */
export function validHistory(messages: readonly Message[]): Message[] {
  const valid: Message[] = [];
  let reply: AssistantMessage | undefined;
  let input: UserMessage[] = [];
  const closeExchange = () => {
    if (reply) valid.push(reply);
    valid.push(reply ? cachedAnswerTo(reply, input) : answerTo(undefined, input));
    input = [];
  };
  for (const message of messages) {
    if (message.role === "user") {
      input.push(message);
      continue;
    }
    const cleaned = cleanReply(message);
    if (!cleaned) continue;
    closeExchange();
    reply = cleaned;
  }
  closeExchange();
  return valid;
}

const lastAnswerTo = memoize((_: AssistantMessage): { input?: UserMessage[]; answer?: UserMessage } => ({}));

/** Returns the same object for the same input, so that a wire can cache its encoding. */
function cachedAnswerTo(reply: AssistantMessage, input: UserMessage[]): UserMessage {
  const last = lastAnswerTo(reply);
  const same = last.input?.length === input.length && last.input.every((message, at) => message === input[at]);
  if (same && last.answer) return last.answer;
  last.input = input;
  last.answer = answerTo(reply, input);
  return last.answer;
}

/** Joins the user messages after a reply into one: a result for each call, in order, and then the other content. */
function answerTo(reply: AssistantMessage | undefined, messages: UserMessage[]): UserMessage {
  const input = messages.flatMap((message) => message.content);
  const unpaired = input.filter((block) => block.type === "tool_result");
  const results = (reply ? callsOf(reply) : []).map(({ id }): ToolResultBlock => {
    const at = unpaired.findIndex((result) => result.tool_use_id === id);
    const [result] = at < 0 ? [] : unpaired.splice(at, 1);
    if (!result) return { type: "tool_result", tool_use_id: id, content: toContent(OUTCOME_UNKNOWN), is_error: true };
    const content = cleanContent(result.content);
    return { ...result, content: content.length > 0 ? content : toContent("(no output)") };
  });
  const content = [...results, ...cleanContent(input.filter((block) => block.type !== "tool_result"))];
  return { role: "user", content: content.length > 0 ? content : toContent("Continue.") };
}

function cleanContent(content: Content[]): Content[] {
  return content.flatMap((block): Content[] => {
    if (block.type !== "text") return [block];
    if (!/\S/.test(block.text)) return [];
    return [block.text.isWellFormed() ? block : { ...block, text: block.text.toWellFormed() }];
  });
}

/** A reply with nothing but thinking is dropped whole. Signed blocks are never rewritten. */
const cleanReply = memoize((reply: AssistantMessage): AssistantMessage | undefined => {
  const content = reply.content.flatMap((block): AssistantMessage["content"] => {
    if (block.type === "tool_use") return [{ ...block, input: wellFormed(block.input) }];
    if (block.signature !== undefined) return [block];
    if (block.type === "thinking") return [{ ...block, thinking: block.thinking.toWellFormed() }];
    return /\S/.test(block.text) ? [{ ...block, text: block.text.toWellFormed() }] : [];
  });
  const hasOutput = content.some(
    (block) => block.type === "tool_use" || (block.type === "text" && /\S/.test(block.text)),
  );
  return hasOutput ? { ...reply, content } : undefined;
});

function wellFormed<Value>(value: Value): Value {
  if (typeof value === "string") return value.toWellFormed() as Value;
  if (Array.isArray(value)) return value.map(wellFormed) as Value;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key.toWellFormed(), wellFormed(inner)]);
  return Object.fromEntries(entries);
}
