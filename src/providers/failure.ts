// Turns what went wrong into a ModelError: its kind decides what happens next, and its one line tells the user.
import { codeOf, messageOf } from "../core/errors.ts";
import { ModelError, type ModelErrorKind } from "../core/model/model.ts";
import { isObject, jsonIn } from "../core/util/json.ts";
import { oneLine } from "../core/util/text.ts";
import { redactorFor } from "../platform/secrets/index.ts";
import aliases from "./catalogue/aliases.json" with { type: "json" };
import {
  type ErrorBody,
  hasNoQuota,
  impliedStatus,
  isDailyQuota,
  isRefusal,
  kindOf,
  statedWaitMs,
  statedWindow,
} from "./error-kind.ts";
import type { Target } from "./wire.ts";

/** All that an error message needs to know about the model and its endpoint. */
export type ErrorContext = Pick<Target, "id" | "baseUrlSource" | "keySource" | "key" | "headers"> & {
  baseUrl?: string;
};

type Headers = Record<string, string | string[] | undefined>;

interface ErrorResponse {
  body: string;
  /** Absent for an error inside a stream. */
  status?: number;
  headers?: Headers;
}

export function readResponseError(context: ErrorContext, { body, status, headers = {} }: ErrorResponse): ModelError {
  const error = readErrorBody(body);
  const code = status ?? impliedStatus(error);
  const kind = kindOf(code, error);
  const reason = oneLine(redact(context, error.message), 400).replace(/\.$/, "") || "no reason given";
  const advice = adviceOn(context, kind, code, error, headers);
  const message = `${context.id} answered ${status ?? "with an error"}: ${reason}.${advice && ` ${advice}`}`;
  const shouldRetry = kind === "overflow" ? undefined : headers["x-should-retry"];
  const window = kind === "overflow" && statedWindow(`${error.message} ${body}`);
  return new ModelError(kind, redact(context, message), {
    status,
    // Google asks for a wait even where no wait would help.
    retryAfterMs: hasNoQuota(error) ? undefined : delayAsked(headers, error),
    ...((shouldRetry === "true" || shouldRetry === "false") && { retryable: shouldRetry === "true" }),
    ...(window && { window }),
    ...(kind === "invalid" && isRefusal(error) && { isRefusal: true }),
  });
}

/** Bedrock's two come with the status 400. */
const NO_SUCH_MODEL =
  /model_not_found|not a valid model|model identifier is invalid|on-demand throughput isn.t supported/;

/** Reaches the user only if a model on Chat Completions takes no tools even with its reasoning off. */
const NEEDS_RESPONSES_API = /reasoning_effort.*'none'/;

function adviceOn(
  context: ErrorContext,
  kind: ModelErrorKind,
  status: number,
  error: ErrorBody,
  headers: Headers,
): string {
  if (kind === "auth") return `Check the key in ${context.keySource}.`;
  if (hasNoQuota(error)) {
    const free = `google/${aliases["gemini-flash"]}`;
    const hasFreeModel = context.id.startsWith("google/") && context.id !== free;
    const other = hasFreeModel ? `use --model ${free}` : "choose another --model";
    return `This key's plan does not include the model. Turn on billing for the key, or ${other}.`;
  }
  if (isDailyQuota(error)) return "The quota for today is used up. Wait, or choose another --model.";
  if (kind === "billing") return "Add credit or raise the account's limit, or choose another --model.";
  if (status < 400) return `It redirects to ${headers.location}. Put the final address in ${context.baseUrlSource}.`;
  if (NEEDS_RESPONSES_API.test(error.message)) {
    return `It takes no tools on this API. Use --model ${context.id.replace(/^[^/]+/, "openai")}.`;
  }
  const noSuchModel = NO_SUCH_MODEL.test(error.labels + error.message);
  if (status !== 404 && status !== 405 && !noSuchModel) return "";
  return `Check the name given to --model, and the address in ${context.baseUrlSource}.`;
}

function delayAsked(headers: Headers, error: ErrorBody): number | undefined {
  const after = String(headers["retry-after"] ?? "");
  const candidates = [
    Number.parseFloat(String(headers["retry-after-ms"])),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    statedWaitMs(error) ?? Number.NaN,
  ];
  return candidates.find((delay) => delay >= 0);
}

const DROPPED = /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN|ENET|EHOST|ERR_STREAM_PREMATURE_CLOSE|HPE_INVALID_CHUNK)/;

/** The request got no answer, or lost it half way. */
export function unreachable(context: ErrorContext, error: unknown): ModelError {
  const code = codeOf(error) ?? "";
  const cause = oneLine(redact(context, messageOf(error) || code), 200).replace(/\.$/, "");
  if (DROPPED.test(code)) return new ModelError("network", `The connection to ${addressOf(context)} broke: ${cause}.`);
  const fix = /CERT|SIGNATURE/.test(code)
    ? "If it uses a private certificate authority, name its file in NODE_EXTRA_CA_CERTS."
    : `Check that the server is up, the address in ${context.baseUrlSource}, and any proxy variables.`;
  // Two retries cover a server that is restarting, and do not keep the user waiting if the address is wrong.
  const details = code === "ECONNREFUSED" || code === "ENOTFOUND" ? { maxRetries: 2 } : { retryable: false };
  return new ModelError("network", `Cannot reach ${addressOf(context)}: ${cause}. ${fix}`, details);
}

/** The address without any password in it. */
export function addressOf({ baseUrl, id }: ErrorContext): string {
  return baseUrl?.replace(/\/\/[^/]*@/, "//") ?? id;
}

/** Servers quote the key that they refuse. */
export function redact({ key, keySource, headers = {} }: ErrorContext, text: string): string {
  const redactor = redactorFor(headers);
  if (key) redactor.learn(keySource, key);
  return redactor.redactStrictly(text);
}

const MAX_DEPTH = 8;

/** Reads any vendor's error. Gateways wrap them in arrays, in objects, and as JSON inside a string. */
function readErrorBody(body: string): ErrorBody {
  const found: ErrorBody = { message: "", labels: "" };
  visit(body, found, 0);
  return { ...found, message: found.message || body };
}

function visit(value: unknown, found: ErrorBody, depth: number): void {
  if (depth > MAX_DEPTH) return;
  if (typeof value === "string") {
    const nested = jsonIn(value);
    if (typeof nested === "object") visit(nested, found, depth + 1);
    else if (value.trim()) found.message = value;
  } else if (Array.isArray(value)) {
    visit(value[0], found, depth + 1);
  } else if (isObject(value)) {
    const { type, code, status, details, param, metadata } = value;
    found.labels += JSON.stringify([type, code, status, details, param]);
    if (Number(code) >= 400 && Number(code) < 600) found.status = Number(code);
    // The innermost message is the most exact, so it is visited last.
    const inner = [value.detail, value.message, value.error, isObject(metadata) && metadata.raw];
    for (const part of inner) visit(part, found, depth + 1);
  }
}
