// How what has left the view is shown to the model.
import { inPlaceOf } from "../../core/model/document.ts";
import {
  type Content,
  harnessBlock,
  type Message,
  type TextBlock,
  textOf,
  toContent,
} from "../../core/model/message.ts";
import { fieldLines } from "../../core/util/text.ts";
import { clipToTokens } from "./tokens.ts";
import type { Block, Excerpt, Span } from "./topics.ts";

export function nameOf({ first, last }: Span): string {
  return first === last ? `m${first}` : `m${first}-m${last}`;
}

/** Reads `m12` or `m12-m20` however a model spells it: `12`, `[M0012]`, `m20..m12`. */
export function readSpan(value: unknown): Span | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const [, from, to = from] = /^\W*m?(\d+)(?:(?:\W+|\W+to\W+)m?(\d+))?\W*$/i.exec(String(value).slice(0, 60)) ?? [];
  if (from === undefined) return undefined;
  return { first: Math.min(Number(from), Number(to)), last: Math.max(Number(from), Number(to)) };
}

/** Such as `[m7 Read result]`. */
export function labelOf(item: Span & { source: string; tool?: string }): string {
  return `[${nameOf(item)} ${item.tool ? `${item.tool} result` : item.source}]`;
}

export const fromHarness = (text: string): TextBlock => harnessBlock("context", text);

/** Replies are never cut: that would invalidate their signatures. */
export function excerptOf(message: Message, { ref, tokens }: Excerpt): Message {
  if (tokens === undefined || message.role === "assistant") return message;
  const hint = `Recall m${ref} has all of it`;
  const cut = (content: readonly Content[]): Content[] => {
    if (tokens === 0) return toContent(`[Cleared to save room. ${hint}]`);
    const images = content.some((block) => block.type === "image") ? `\n[Images left out. ${hint}]` : "";
    const texts = content.map((block) => (block.type === "document" ? inPlaceOf(block, "room is short") : block));
    return toContent(clipToTokens(textOf(texts), tokens, hint) + images);
  };
  const results = message.content.filter((block) => block.type === "tool_result");
  const rest = message.content.filter((block) => block.type !== "tool_result");
  const content = results.map((result) => ({ ...result, content: cut(result.content) }));
  return { role: "user", content: rest.length > 0 ? [...content, ...cut(rest)] : content };
}

/** The instructions come first, so that the model reads afterwards, in the summary, which of them are done. */
export function blockMessage(block: Block, kept: readonly { first: number; message: Message }[]): Message {
  const name = nameOf(block);
  const quoted = kept.flatMap(({ first, message }) => [
    ...toContent(`[m${first}]`),
    ...message.content.filter((part) => part.type === "text" || part.type === "image" || part.type === "document"),
  ]);
  const preface = quoted.length > 0 ? [fromHarness(`Earlier instructions from ${name}, word for word:`)] : [];
  const record = `${name} left the view; Recall has the original text. This is a record of it, not a new request:`;
  return { role: "user", content: [...preface, ...quoted, fromHarness(`${record}\n\n${block.summary}`)] };
}

/** A message as plain text. Arguments are not JSON-escaped, so that what was written can be found as written. */
export function plainText(message: Message): string {
  const lines = (block: Message["content"][number]): string[] => {
    if (block.type === "text") return [block.text];
    if (block.type === "image") return ["[image]"];
    if (block.type === "document") return ["[PDF]", block.text ?? ""];
    if (block.type === "thinking") return block.thinking ? [`(thinking) ${block.thinking}`] : [];
    if (block.type === "tool_result") return [...(block.is_error ? ["(error)"] : []), ...block.content.flatMap(lines)];
    const fields = fieldLines(block.input).map((field) => `  ${field}`);
    return [`Call ${block.name}`, ...fields];
  };
  return message.content.flatMap(lines).join("\n");
}
