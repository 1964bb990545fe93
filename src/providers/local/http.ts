import type { IncomingMessage } from "node:http";
import { ModelError } from "../../core/model/model.ts";
import { isObject, jsonIn } from "../../core/util/json.ts";
import { httpRequest } from "../../platform/http/request.ts";
import { bearerOf } from "../parts.ts";
import { responseError } from "../transport.ts";
import type { Target } from "../wire.ts";

const MAX_LINE_CHARS = 32 * 1024 * 1024;
const ANSWER_WITHIN_MS = 10_000;

interface Question {
  url: string;
  /** Makes the request a POST. */
  body?: unknown;
}

/** The address under which a server has its own API. The one that imitates OpenAI's is below it, at `/v1`. */
export function rootOf({ baseUrl }: Target): string {
  return baseUrl.replace(/\/v1$/, "");
}

/**
 * The JSON object that the server answers, also with a status of 4xx. It is empty if the answer is anything else.
 * Throws ModelError if the server is down or still starting.
 */
export async function askJson(target: Target, question: Question, signal: AbortSignal) {
  const deadline = AbortSignal.timeout(ANSWER_WITHIN_MS);
  try {
    const response = await send(target, question, AbortSignal.any([signal, deadline]));
    const text = await textIn(response);
    if ((response.statusCode ?? 0) >= 500) throw await responseError(target, text, response);
    const answer = jsonIn(text);
    return isObject(answer) ? answer : {};
  } catch (error) {
    // Another server may well ignore the question. Ollama must answer it, or it would be left to cut prompts.
    if (deadline.aborted && target.provider !== "ollama") return {};
    if (deadline.aborted)
      throw new ModelError("network", `${target.id} sent nothing for ${ANSWER_WITHIN_MS / 1000} s.`);
    throw await failureOf(target, error, signal);
  }
}

/** Yields the JSON object on each line of the answer. Every failure is thrown as a ModelError. */
export async function* askJsonLines<Line>(target: Target, question: Question, signal: AbortSignal) {
  try {
    const response = await send(target, question, signal);
    if ((response.statusCode ?? 0) >= 300) throw await responseError(target, await textIn(response), response);
    for await (const line of linesIn(response)) {
      const value = jsonIn(line);
      if (!isObject(value)) throw new ModelError("server", `${target.id} sent a line that is not a JSON object.`);
      if (value.error) throw await responseError(target, line);
      yield value as Line;
    }
  } catch (error) {
    throw await failureOf(target, error, signal);
  }
}

async function send(target: Target, { url, body }: Question, signal: AbortSignal): Promise<IncomingMessage> {
  const headers = {
    "content-type": "application/json",
    "user-agent": "gaffer",
    ...bearerOf(target),
    ...target.headers,
  };
  const response = await httpRequest({
    url,
    headers,
    body: JSON.stringify(body),
    signal,
    env: target.env,
    identify: true,
  });
  return response.setEncoding("utf8");
}

async function textIn(response: IncomingMessage): Promise<string> {
  let text = "";
  for await (const piece of response) {
    text += piece;
    if (text.length > MAX_LINE_CHARS) break;
  }
  return text;
}

async function* linesIn(response: IncomingMessage): AsyncGenerator<string> {
  let open = "";
  for await (const piece of response) {
    const lines = (open + piece).split("\n");
    open = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim());
    if (open.length > MAX_LINE_CHARS) break;
  }
  if (open.trim()) yield open;
}

async function failureOf(target: Target, error: unknown, signal: AbortSignal): Promise<unknown> {
  if (signal.aborted) return signal.reason;
  return error instanceof ModelError ? error : (await import("../failure.ts")).unreachable(target, error);
}
