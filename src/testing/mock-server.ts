import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readAll } from "node:stream/consumers";
import { messageOf } from "../core/errors.ts";
import type { ModelRequest } from "../core/model/model.ts";
import { sleep } from "../core/util/abort.ts";
import { type Dialect, ensure, type MockWire } from "./dialect.ts";
import { anthropic } from "./dialects/anthropic.ts";
import { chat } from "./dialects/chat.ts";
import { gemini } from "./dialects/gemini.ts";
import { responses } from "./dialects/responses.ts";
import { completeReply, type Script, turnOf } from "./script.ts";
import { failing, type MockReply, sendJson, sendReply } from "./send-reply.ts";

export interface MockOptions {
  /** Requests of more tokens are refused as too long. A token is four bytes of the body, images aside. */
  window?: number;
  /** `false` keeps `requests` empty, for benchmarks. */
  record?: boolean;
  /** A free one by default. */
  port?: number;
}

/** A request that reached the script: normalised, and as it arrived. */
export interface MockRequest extends ModelRequest {
  wire: MockWire;
  model: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: unknown;
  tokens: number;
}

export interface MockServer {
  url: string;
  /** A dummy key and this server's address, for the Anthropic wire. */
  env: Record<string, string>;
  envFor(wire: MockWire): Record<string, string>;
  requests: MockRequest[];
  /** Why each invalid or oversized request was refused. These use up no turn of the script. */
  rejected: string[];
  close(): Promise<void>;
}

const KEY = "mock-key-not-a-secret";
const IMAGE_TOKENS = 1_500;
const ROUTES: [RegExp, MockWire, Dialect][] = [
  [/\/messages$/, "anthropic", anthropic],
  [/\/responses$/, "openai", responses],
  [/\/chat\/completions$/, "openai-chat", chat],
  [/:(streamG|g)enerateContent$/, "google", gemini],
];

/** A loopback server that plays a script on all four wires, and refuses what the real APIs refuse. */
export async function startMockServer(script: Script<MockReply>, options: MockOptions = {}): Promise<MockServer> {
  const { window = Infinity, record = true, port = 0 } = options;
  const requests: MockRequest[] = [];
  const rejected: string[] = [];
  // Keeps call ids apart when one session meets several servers.
  const instance = Math.random().toString(36).slice(2, 8);
  let turns = 0;

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = "", method, headers } = incoming;
    const [path = ""] = url.split("?");
    const raw = await readAll(incoming);
    if (method === "HEAD") return void response.end();
    const tokens = countTokens(raw);
    if (path.endsWith("/count_tokens")) return sendJson(response, 200, { input_tokens: tokens });
    const [, wire, dialect] = ROUTES.find(([route]) => method === "POST" && route.test(path)) ?? [];
    if (!wire || !dialect) return sendJson(response, 404, anthropic.error(404, `No ${method} ${path} here.`));

    let request: MockRequest;
    let stream: boolean;
    try {
      const body = parseBody(raw);
      const model = body.model ?? /models\/(.+):/.exec(path)?.[1];
      ensure(model, "model: Field required");
      stream = body.stream === true || path.includes(":stream");
      request = { ...dialect.read(body, model), wire, model, url, headers, body, tokens };
    } catch (error) {
      rejected.push(messageOf(error));
      return sendJson(response, 400, dialect.error(400, messageOf(error)));
    }
    if (tokens > window) {
      rejected.push(`Too long: ${tokens} tokens, in a window of ${window}.`);
      return sendJson(response, 400, dialect.overflow(tokens, window));
    }
    if (record) requests.push(request);
    const index = turns++;
    const scripted = await turnOf(script, request, index).catch((error) => new Error(messageOf(error)));
    const turn: MockReply = scripted instanceof Error ? failing(scripted) : scripted;
    if (turn.delayMs) await whileOpen(response, turn.delayMs);
    if (turn.overflow) return sendJson(response, 400, dialect.overflow(tokens, tokens - 1));
    const reply = completeReply(turn, () => tokens);
    const serial = `${instance}_${index}`;
    const calls = reply.calls.map((call, at) => ({ ...call, id: call.id ?? `call_${serial}_${at}` }));
    sendReply(response, dialect, turn, { ...reply, calls, serial, request, model: request.model }, stream);
  }

  const server = createServer({ noDelay: true }, (incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, anthropic.error(400, `The script is at fault: ${messageOf(error)}`));
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { url, env: envFor(url, "anthropic"), envFor: (wire) => envFor(url, wire), requests, rejected, close };
}

function envFor(url: string, wire: MockWire): Record<string, string> {
  if (wire === "anthropic") return { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: url };
  if (wire === "google") return { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url };
  return { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1` };
}

function parseBody(raw: string): { model?: string; stream?: boolean } {
  // Half of a surrogate pair can only be written as an escape, so most bodies need no closer look.
  if (!/\\ud[89a-f]/i.test(raw)) return JSON.parse(raw);
  return JSON.parse(raw, (_, value) => {
    ensure(typeof value !== "string" || value.isWellFormed(), "The request body is not valid JSON: lone surrogate.");
    return value;
  });
}

function countTokens(raw: string): number {
  let bytes = Buffer.byteLength(raw);
  let images = 0;
  for (const { 0: opening, index } of raw.matchAll(/"data":"|;base64,/g)) {
    bytes -= raw.indexOf('"', index + opening.length) - index;
    images++;
  }
  return Math.ceil(bytes / 4) + images * IMAGE_TOKENS;
}

/** Waits, but no longer than the client does. */
function whileOpen(response: ServerResponse, ms: number): Promise<void> {
  const closed = new AbortController();
  response.on("close", () => closed.abort());
  return sleep(ms, closed.signal);
}
