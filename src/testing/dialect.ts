// What the mock server needs to know of each API, and the rules that they all share.

import type { AssistantBlock, AssistantMessage, Content, Message, UserMessage } from "../core/model/message.ts";
import type { JsonSchema, ModelRequest } from "../core/model/model.ts";
import { noUsage } from "../core/model/spending.ts";
import { isObject } from "../core/util/json.ts";
import type { WholeReply } from "./script.ts";

export type MockWire = "anthropic" | "openai" | "openai-chat" | "google";

export interface Answer extends WholeReply {
  calls: { id: string; name: string; arguments: string }[];
  /** The name of the model that was asked. */
  model: string;
  request: ModelRequest;
  /** Unique to this reply. */
  serial: string;
}

export interface Dialect {
  /** Normalises a request. Throws for one that the real API would refuse. */
  read(body: unknown, model: string): ModelRequest;
  /** The reply as server-sent events. The last `closing` of them say that it is complete. */
  events(answer: Answer): (object | string)[];
  closing: number;
  /** The reply to a request that asked for no stream. */
  whole(answer: Answer): object;
  error(status: number, message: string): object;
  overflow(tokens: number, window: number): object;
}

export function ensure(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(message);
}

/** Stands in for a vendor's signature: valid only for this model and this text. The server stores nothing. */
export function sign(model: string, text: string): string {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return Buffer.from(`${model}:${hash}`).toString("base64");
}

/** Two pieces, so that a client has to join them. */
export function pieces(text: string): string[] {
  const middle = Math.ceil(text.length / 2);
  const at = text.slice(0, middle).isWellFormed() ? middle : middle + 1;
  return [text.slice(0, at), text.slice(at)].filter(Boolean);
}

export function textBlock(text: string): Content & { type: "text" } {
  return { type: "text", text };
}

export function imageBlock(dataUrl: string): Content {
  const [, media_type, data] = /^data:(image\/[^;]+);base64,(.+)$/.exec(dataUrl) ?? [];
  ensure(media_type && data, "Invalid image: expected a base64 data URL.");
  return mediaBlock(media_type, data);
}

export function mediaBlock(media_type: string, data: string): Content {
  if (media_type === "application/pdf") return { type: "document", source: { type: "base64", media_type, data } };
  return { type: "image", source: { type: "base64", media_type, data } };
}

export function pdfBlock({ filename, file_data = "" }: { filename?: string; file_data?: string }): Content {
  const [, data] = /^data:application\/pdf;base64,(.+)$/.exec(file_data) ?? [];
  ensure(filename && data, "Invalid file_data: expected a filename, and a base64 data URL of type application/pdf.");
  return mediaBlock("application/pdf", data);
}

export function parseArguments(text: string): Record<string, unknown> {
  const input = JSON.parse(text);
  ensure(isObject(input), "A call's arguments must be a JSON object.");
  return input;
}

export function fromUser(content: UserMessage["content"]): UserMessage {
  return { role: "user", content };
}

export function fromModel(model: string, content: AssistantBlock[]): AssistantMessage {
  return { role: "assistant", content, model, usage: noUsage(), stop_reason: "end_turn" };
}

/** Joins neighbours of one role, and checks that each call has exactly one result, in the next message. */
export function conversation(parts: Message[]): Message[] {
  const messages: Message[] = [];
  for (const part of parts) {
    const last = messages.at(-1);
    if (last?.role === part.role) (last.content as unknown[]).push(...part.content);
    else messages.push(part);
  }
  ensure(messages[0]?.role === "user", "The conversation must start with a user message.");
  ensure(messages.at(-1)?.role === "user", "The conversation must end with a user message.");
  let open: string[] = [];
  for (const [at, { role, content }] of messages.entries()) {
    ensure(content.length > 0, `messages.${at}: content must not be empty.`);
    if (role === "assistant") open = content.flatMap((block) => (block.type === "tool_use" ? block.id : []));
    else {
      const results = content.flatMap((block) => (block.type === "tool_result" ? block.tool_use_id : []));
      const leading = content.slice(0, results.length).every((block) => block.type === "tool_result");
      const paired = leading && String(results.toSorted()) === String(open.toSorted());
      ensure(paired, `messages.${at}: must begin with one result for each call [${open}], but has [${results}].`);
    }
  }
  return messages;
}

export function ensureToolName(name: string, maxLength: number): void {
  ensure(/^[\w-]+$/.test(name) && name.length <= maxLength, `Invalid tool name ${JSON.stringify(name)}.`);
}

export function ensureObjectRoot(name: string, schema: JsonSchema): void {
  const plain = schema.type === "object" && !["anyOf", "oneOf", "allOf"].some((union) => union in schema);
  ensure(plain, `Invalid schema for ${name}: the top level must be an object, without oneOf, allOf or anyOf.`);
}

/** Calls `visit` on a schema and on each schema inside it. */
export function eachSchema(schema: JsonSchema, visit: (schema: JsonSchema) => void): void {
  visit(schema);
  const { properties, $defs, items, anyOf, oneOf, allOf } = schema;
  const named = [properties, $defs].flatMap((map) => Object.values(map ?? {}));
  for (const inner of [named, items, anyOf, oneOf, allOf].flat()) {
    if (inner && typeof inner === "object") eachSchema(inner as JsonSchema, visit);
  }
}

export function ensureItems(name: string, schema: JsonSchema): void {
  eachSchema(schema, ({ type, items }) => {
    ensure(!/array/i.test(String(type)) || items, `Invalid schema for ${name}: array schema missing items.`);
  });
}
