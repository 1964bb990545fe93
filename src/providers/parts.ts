// Conversions that several wires need.
import {
  type Content,
  type DocumentBlock,
  type ImageBlock,
  type Message,
  mediaOf,
  type ToolResultBlock,
  textOf,
  type Usage,
  type UserMessage,
} from "../core/model/message.ts";
import type { Target } from "./wire.ts";

export function dataUrl({ source }: ImageBlock | DocumentBlock): string {
  return `data:${source.media_type};base64,${source.data}`;
}

export function bearerOf({ key }: Target): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}

/** For APIs whose results hold only text. Their images and PDFs go to the user's message, each under its call's id. */
export function splitResults({ content }: UserMessage): { results: ToolResultBlock[]; rest: Content[] } {
  const results = content.filter((block) => block.type === "tool_result");
  const shown = results.flatMap(({ tool_use_id, content }): Content[] => {
    const media = mediaOf(content);
    return media.length > 0 ? [{ type: "text", text: `From the result of ${tool_use_id}:` }, ...media] : [];
  });
  return { results, rest: [...shown, ...content.filter((block) => block.type !== "tool_result")] };
}

/** Changes each block of the user's messages, also inside results. */
export function mapContent(
  messages: readonly Message[],
  change: (block: Content, callId?: string) => Content,
): Message[] {
  return messages.map((message) => {
    if (message.role === "assistant") return message;
    const content = message.content.map((block) => {
      if (block.type !== "tool_result") return change(block);
      return { ...block, content: block.content.map((inner) => change(inner, block.tool_use_id)) };
    });
    return { ...message, content };
  });
}

export function resultText({ content }: ToolResultBlock): string {
  return textOf(content) || "The result is the image that follows.";
}

/** For APIs that have no field to mark a result as an error. */
export function flaggedText(result: ToolResultBlock): string {
  return `${result.is_error ? "Error: " : ""}${resultText(result)}`;
}

type Count = number | null | undefined;

/** For APIs whose count of the prompt includes the cached tokens. */
export function usageFrom(counts: { prompt: Count; output: Count; cacheRead: Count; cacheWrite?: Count }): Usage {
  const read = counts.cacheRead ?? 0;
  const written = counts.cacheWrite ?? 0;
  return {
    input_tokens: Math.max(0, (counts.prompt ?? 0) - read - written),
    output_tokens: counts.output ?? 0,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
  };
}
