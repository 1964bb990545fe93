// Messages have the shape of Claude Code's transcript, because users' hooks parse the log.
import { quotedName } from "./file-data.ts";

export interface TextBlock {
  type: "text";
  text: string;
  /** Opaque vendor data that arrived on this block and must go back with it. */
  signature?: string;
}

export interface ImageBlock {
  type: "image";
  source: { type: "base64"; media_type: string; data: string };
}

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** The strictest limits among the providers. An image past them would fail every later request. */
export const MAX_IMAGE_BYTES = 3_750_000;
export const MAX_SIDE_PIXELS = 8000;

export interface DocumentBlock {
  type: "document";
  source: { type: "base64"; media_type: "application/pdf"; data: string };
  /** The file's name. */
  title?: string;
  /** How many pages it has. If absent, its tokens are guessed from its size. */
  pages?: number;
  /** Its text, which a model that takes no PDFs gets instead. */
  text?: string;
}

export interface ThinkingBlock {
  type: "thinking";
  thinking: string;
  signature?: string;
  /** Whatever else the wire that made this block needs in order to send it back. */
  replay?: Record<string, unknown>;
}

export interface ToolUseBlock {
  type: "tool_use";
  id: string;
  name: string;
  input: Record<string, unknown>;
  signature?: string;
  /** Why the arguments could not be read. Such a call never runs, and its `input` is empty. */
  malformed?: string;
}

export interface ToolResultBlock {
  type: "tool_result";
  tool_use_id: string;
  content: Content[];
  is_error?: boolean;
}

export type Content = TextBlock | ImageBlock | DocumentBlock;
export type AssistantBlock = TextBlock | ThinkingBlock | ToolUseBlock;

/** Token counts. `input_tokens` excludes both cache counts; `output_tokens` includes thinking. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  /** The searches of the web that the provider charges for. */
  web_search_requests?: number;
}

export type StopReason = "end_turn" | "tool_use" | "max_tokens" | "refusal" | "aborted";

export interface UserMessage {
  role: "user";
  content: (Content | ToolResultBlock)[];
}

export interface AssistantMessage {
  role: "assistant";
  content: AssistantBlock[];
  /** `provider/id` of the model that wrote it. Signatures are valid for that model only. */
  model: string;
  usage: Usage;
  stop_reason: StopReason;
  /** The provider's reason for a refusal, as a sentence for people. Absent if it gave none. */
  refusal?: string;
}

export type Message = UserMessage | AssistantMessage;

export function toContent(value: string | Content[]): Content[] {
  return typeof value === "string" ? [{ type: "text", text: value }] : value;
}

/** The text blocks of a message or a result, joined. */
export function textOf(blocks: readonly (Content | AssistantBlock | ToolResultBlock)[]): string {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** The images and PDFs among the blocks. */
export function mediaOf(blocks: readonly (Content | AssistantBlock)[]): (ImageBlock | DocumentBlock)[] {
  return blocks.filter((block) => block.type === "image" || block.type === "document");
}

export function callsOf(message: AssistantMessage): ToolUseBlock[] {
  return message.content.filter((block) => block.type === "tool_use");
}

/** Marks text as not the user's, in a way that the text itself cannot undo. */
export function harnessBlock(source: string, text: string): TextBlock {
  const body = text.replace(/<(?=\/?harness\b)/gi, "&lt;");
  return { type: "text", text: `<harness from=${quotedName(source)}>\n${body}\n</harness>` };
}

/** Every block of the messages, with each tool result replaced by its content. */
export function flatBlocks(messages: readonly Message[]): (Content | AssistantBlock)[] {
  return messages
    .flatMap((message) => [...message.content])
    .flatMap((block): (Content | AssistantBlock)[] => (block.type === "tool_result" ? block.content : [block]));
}
