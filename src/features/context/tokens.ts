// Measuring messages, and cutting text down to a number of tokens.
import { documentTokens } from "../../core/model/document.ts";
import type { Message } from "../../core/model/message.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import { clip } from "../../core/util/text.ts";

/** Providers scale images down until they cost about this much. */
const IMAGE_TOKENS = 1_600;
/** Roles, ids and delimiters. */
const FRAME_TOKENS = 12;

export function tokensOfBlock(block: Message["content"][number]): number {
  switch (block.type) {
    case "text":
      return estimateTokens(block.text);
    case "thinking":
      return estimateTokens(block.thinking);
    case "image":
      return IMAGE_TOKENS;
    case "document":
      return documentTokens(block);
    case "tool_use":
      return FRAME_TOKENS + estimateTokens(block.name + JSON.stringify(block.input));
    case "tool_result":
      return FRAME_TOKENS + sum(block.content.map(tokensOfBlock));
  }
}

export function tokensOf(message: Message): number {
  return FRAME_TOKENS + sum(message.content.map(tokensOfBlock));
}

export function sum(amounts: readonly number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

export function totalTokens(items: readonly { tokens: number }[]): number {
  return sum(items.map((item) => item.tokens));
}

/** Keeps both ends of a text. The note on what is missing is never dropped, however small the budget. */
export function clipToTokens(text: string, tokens: number, hint?: string): string {
  let clipped = text;
  let chars = text.length;
  for (let size = estimateTokens(text); size > tokens && chars > 0; size = estimateTokens(clipped)) {
    chars = Math.floor(chars * Math.max(0, Math.min(0.95, tokens / size)));
    clipped = clip(text, chars, hint);
  }
  return clipped.length < text.length ? clipped : text;
}

export function formatTokens(tokens: number): string {
  return tokens < 1000 ? String(Math.round(tokens)) : `${Number((tokens / 1000).toFixed(1))}k`;
}
