// Sends one turn of a script as an HTTP response.
import type { ServerResponse } from "node:http";
import { ModelError, type ModelErrorKind } from "../core/model/model.ts";
import type { Answer, Dialect } from "./dialect.ts";
import type { Reply } from "./script.ts";

/** A reply, or a way for it to go wrong. */
export interface MockReply extends Reply {
  /** Answers with this HTTP error, in the wire's own shape. */
  status?: number;
  message?: string;
  /** Sent in place of the wire's own error body. */
  body?: unknown;
  headers?: Record<string, string>;
  /** Refuses the request as too long. */
  overflow?: boolean;
  /** Ends the stream after this many events. `true` ends it after the content, before the closing events. */
  cut?: boolean | number;
  /** With `cut`: drops the connection, where otherwise the response ends cleanly. */
  reset?: boolean;
  /** Like `cut`, but the stream stays open and carries nothing but comments. */
  stall?: boolean | number;
  /** With `status`: the error arrives inside the stream, after the content. */
  inStream?: boolean;
  /** The exact events to send. A string is sent as it is. */
  events?: (object | string)[];
}

const STATUSES: Record<ModelErrorKind, number> = {
  overflow: 400,
  invalid: 400,
  auth: 401,
  billing: 402,
  rate_limit: 429,
  server: 500,
  network: 502,
  overloaded: 529,
};
const COMMENT_INTERVAL_MS = 20;

/** The turn that makes a client see this error. */
export function failing(error: Error): MockReply {
  if (!(error instanceof ModelError)) return { status: 400, message: error.message };
  const { status = STATUSES[error.kind], retryAfterMs } = error.details;
  if (error.kind === "overflow") return { overflow: true };
  const headers = retryAfterMs === undefined ? undefined : { "retry-after-ms": String(retryAfterMs) };
  return { status, message: error.message, headers };
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(text);
}

export function sendReply(
  response: ServerResponse,
  dialect: Dialect,
  turn: MockReply,
  answer: Answer,
  stream: boolean,
) {
  const { status, message = "The script asked for this error.", headers, cut, stall } = turn;
  const error = status && (turn.body ?? dialect.error(status, message));
  if (status && !turn.inStream) return sendJson(response, status, error, headers);
  if (!stream) return sendJson(response, 200, dialect.whole(answer), headers);

  const all: unknown[] = turn.events ?? dialect.events(answer);
  const early = cut ?? stall ?? Boolean(error);
  const events = early === false ? all : all.slice(0, early === true ? -dialect.closing : early);
  const text = [...events, ...(error ? [error] : [])].map(frame).join("");
  response.writeHead(200, { "content-type": "text/event-stream", ...headers });
  if (stall || stall === 0) {
    response.write(text);
    const timer = setInterval(() => response.write(": waiting\n\n"), COMMENT_INTERVAL_MS);
    response.on("close", () => clearInterval(timer));
  } else if (turn.reset) response.write(text, () => response.destroy());
  else response.end(text);
}

function frame(event: unknown): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  const { type } = event as { type?: string };
  return `${type ? `event: ${type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}
