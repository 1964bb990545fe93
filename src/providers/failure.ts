// Turns what went wrong into a ModelError: its kind decides what happens next, and its one line tells the user.
import { codeOf, messageOf } from "../core/errors.ts";
import { ModelError, type ModelErrorKind } from "../core/model/model.ts";
import { isObject, jsonIn } from "../core/util/json.ts";
import { oneLine } from "../core/util/text.ts";
import { redactorFor } from "../platform/secrets/index.ts";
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

const OVERFLOW = [
  /(prompt|input) (is )?too long|context_length_exceeded|exceed_context_size_error|context size has been exceeded/i,
  /exceeds? (the |this model's )?(available |max(imum)? )?context (window|size|length|limit)/i,
  /maximum (context|prompt|model) length|input token count.{0,40}exceeds the maximum/i,
];
const STATED_WINDOW = [
  /> (\d+) maximum/,
  /context limit: \d+ \+ \d+ > (\d+)/,
  /tokens allowed \(?(\d+)/,
  /(?:context|prompt|model) length (?:is |of )(?:only )?(\d+)/,
  /context size \((\d+)/,
  /"n_ctx":\s*(\d+)/,
];
const BILLING = /insufficient_quota|credit_balance_exhausted|enforced_spend_limit_reached|billing_error/;
const DAILY_QUOTA = /"quotaId":"[^"]*PerDay/;

/** For errors inside a stream, which have no status of their own. */
const IMPLIED_STATUS: [RegExp, number][] = [
  [/overloaded|UNAVAILABLE/i, 529],
  [/rate_limit|RESOURCE_EXHAUSTED|throttl/i, 429],
  [/authentication_error|permission_error/, 401],
  [/invalid_|INVALID_ARGUMENT|BadRequest|image|_policy|data_residency/, 400],
];

export function refused(context: ErrorContext, { body, status, headers = {} }: ErrorResponse): ModelError {
  const error = readErrorBody(body);
  const code = status ?? error.status ?? IMPLIED_STATUS.find(([label]) => label.test(error.labels))?.[1] ?? 500;
  const kind = kindOf(code, error);
  const reason = oneLine(redact(context, error.message), 400).replace(/\.$/, "") || "no reason given";
  const advice = adviceOn(context, kind, code, error, headers);
  const message = `${context.id} answered ${status ?? "with an error"}: ${reason}.${advice && ` ${advice}`}`;
  const shouldRetry = kind === "overflow" ? undefined : headers["x-should-retry"];
  const window = kind === "overflow" && STATED_WINDOW.map((stated) => stated.exec(body)?.[1]).find(Boolean);
  return new ModelError(kind, redact(context, message), {
    status,
    retryAfterMs: delayAsked(headers, error),
    ...((shouldRetry === "true" || shouldRetry === "false") && { retryable: shouldRetry === "true" }),
    ...(window && { window: Number(window) }),
  });
}

function kindOf(status: number, { message, labels }: ErrorBody): ModelErrorKind {
  if (status === 402 || BILLING.test(labels) || DAILY_QUOTA.test(labels)) return "billing";
  // Before overflow, since rate limits also speak of tokens.
  if (status === 429) return "rate_limit";
  // 413 is a limit in bytes. The cure is the same: a shorter conversation.
  if (status === 413 || OVERFLOW.some((shape) => shape.test(`${message} ${labels}`))) return "overflow";
  if (status === 401 || status === 403 || labels.includes("API_KEY_INVALID")) return "auth";
  if (status === 400 && /credit balance is too low|API usage limits/i.test(message)) return "billing";
  if (status === 529 || status === 503) return "overloaded";
  return status >= 500 || status === 408 || status === 409 ? "server" : "invalid";
}

function adviceOn(
  context: ErrorContext,
  kind: ModelErrorKind,
  status: number,
  error: ErrorBody,
  headers: Headers,
): string {
  if (kind === "auth") return `Check the key in ${context.keySource}.`;
  if (DAILY_QUOTA.test(error.labels)) return "The quota for today is used up. Wait, or choose another --model.";
  if (kind === "billing") return "Add credit or raise the account's limit, or choose another --model.";
  if (status < 400) return `It redirects to ${headers.location}. Put the final address in ${context.baseUrlSource}.`;
  const noSuchModel = /model_not_found|not a valid model/.test(error.labels + error.message);
  if (status !== 404 && status !== 405 && !noSuchModel) return "";
  return `Check the name given to --model, and the address in ${context.baseUrlSource}.`;
}

function delayAsked(headers: Headers, { labels }: ErrorBody): number | undefined {
  const after = String(headers["retry-after"] ?? "");
  const candidates = [
    Number.parseFloat(String(headers["retry-after-ms"])),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    Number(/"retryDelay":"([\d.]+)s"/.exec(labels)?.[1]) * 1000,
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

interface ErrorBody {
  message: string;
  /** The machine-readable fields of every level, in one text. */
  labels: string;
  /** An HTTP status that the body itself states, as errors inside a stream do. */
  status?: number;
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
