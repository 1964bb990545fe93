import type { IncomingMessage } from "node:http";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { ModelError } from "../core/model/model.ts";
import { isObject, jsonIn } from "../core/util/json.ts";
import { oneLine } from "../core/util/text.ts";
import { httpRequest } from "../platform/http/request.ts";
import type { Target } from "./wire.ts";

const MAX_ERROR_CHARS = 64 * 1024;
/** Far more than any model writes in one reply. */
const MAX_REPLY_BYTES = 256 * 1024 * 1024;

interface Post {
  path: string;
  headers: Record<string, string>;
  /** A value, or its JSON as bytes. */
  body: unknown;
}

/** Chat Completions ends its stream with this in place of JSON. */
export const DONE = { type: "[DONE]" } as const;

/** Stands for a comment in the stream, by which servers show that they are still there. */
const PING = '{"type":"ping"}';

/**
 * Posts JSON and yields the JSON of each server-sent event, and `{ type: "ping" }` for each comment. Every failure is
 * thrown as a ModelError, also one that arrives inside the stream.
 */
export async function* postEvents<Chunk>(target: Target, post: Post, signal: AbortSignal): AsyncGenerator<Chunk> {
  let response: IncomingMessage | undefined;
  try {
    const headers = { "content-type": "application/json", "user-agent": "gaffer", ...post.headers, ...target.headers };
    const body = post.body instanceof Uint8Array ? post.body : JSON.stringify(post.body);
    const plain = { url: target.baseUrl + post.path, headers, body };
    const adapted = (await target.adapt?.(plain, target)) ?? plain;
    response = await httpRequest({ ...adapted, signal, env: target.env, identify: true });
    const status = response.statusCode ?? 0;
    if (status >= 300) throw await responseError(target, await startOf(response), response);
    const isText = /^text\/|json/i.test(response.headers["content-type"] ?? "");
    const binary = isText ? undefined : target.binaryEvents?.(bytesOf(target, response));
    for await (const data of binary ?? eventData(target, response)) {
      const chunk = data.trim() === DONE.type ? DONE : jsonIn(data);
      if (!isObject(chunk)) throw new ModelError("server", `${target.id} sent an event that is not a JSON object.`);
      if (isFailure(chunk)) throw await responseError(target, data);
      yield chunk as Chunk;
    }
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof ModelError ? error : (await import("./failure.ts")).unreachable(target, error);
  } finally {
    // A reply that has arrived whole leaves its connection for the next request.
    if (response?.complete) response.resume();
    else response?.destroy();
  }
}

function isFailure(chunk: Record<string, unknown>): boolean {
  return Boolean(chunk.error) || chunk.type === "error" || chunk.object === "error";
}

async function* bytesOf(target: Target, response: IncomingMessage): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const bytes of response.iterator({ destroyOnReturn: false })) {
    size += bytes.length;
    if (size > MAX_REPLY_BYTES) throw new ModelError("invalid", `The reply from ${target.id} is over 256 MiB.`);
    yield bytes;
  }
}

async function* eventData(target: Target, response: IncomingMessage): AsyncGenerator<string> {
  const ready: string[] = [];
  const parser = createParser({
    onEvent: ({ data }) => ready.push(data.trim() ? data : PING),
    onComment: () => ready.push(PING),
  });
  let start = "";
  let sawEvent = false;
  const decoder = new StringDecoder();
  for await (const bytes of bytesOf(target, response)) {
    const text = decoder.write(bytes);
    if (!sawEvent && start.length < MAX_ERROR_CHARS) start += text;
    parser.feed(text);
    sawEvent ||= ready.some((data) => data !== PING);
    yield* ready.splice(0);
  }
  // Some servers leave out the blank line after their last event. Half of an event is not JSON, and is dropped.
  parser.feed("\n\n");
  const last = ready.filter((data) => data !== PING && (data.trim() === DONE.type || isObject(jsonIn(data))));
  yield* last;
  if (!sawEvent && last.length === 0 && /^\s*[<{[]/.test(start)) throw await notAStream(target, start);
}

async function notAStream(target: Target, body: string): Promise<ModelError> {
  const json = jsonIn(body);
  if (isObject(json) && isFailure(json)) return responseError(target, body);
  const { addressOf, redact } = await import("./failure.ts");
  const said = oneLine(redact(target, body), 80);
  const fix = `Check that ${target.baseUrlSource} names a server of the ${target.wire} API.`;
  return new ModelError("invalid", `${addressOf(target)} answered without an event stream (${said}). ${fix}`);
}

async function startOf(response: IncomingMessage): Promise<string> {
  let body = "";
  for await (const text of response.setEncoding("utf8")) {
    body += text;
    if (body.length > MAX_ERROR_CHARS) break;
  }
  return body;
}

/** Turns an error response into a ModelError. `failure.ts` is loaded only now, to keep start-up fast. */
export async function responseError(target: Target, body: string, response?: IncomingMessage): Promise<ModelError> {
  const { readResponseError } = await import("./failure.ts");
  return readResponseError(target, { body, status: response?.statusCode, headers: response?.headers });
}
