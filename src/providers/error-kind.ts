// What an error means. Its words decide before its status does, since servers and gateways choose statuses freely.
import type { ModelErrorKind } from "../core/model/model.ts";

export interface ErrorBody {
  message: string;
  /** The machine-readable fields of every level, in one text. */
  labels: string;
  /** An HTTP status that the body itself states, as errors inside a stream do. */
  status?: number;
}

const OVERFLOW = [
  /(prompt|input) (is )?too long|context.(length|window).exceeded|exceed_context_size_error/i,
  /context size has been exceeded|context window exceeds limit|exceeded model token limit/i,
  /exceeds? (the |this model's )?(available |max(imum)? )?context (window|size|length|limit)/i,
  /(greater|longer) than the (model's )?context length|context length is only|configured context size is/i,
  /maximum (context|prompt|model) length|maximum allowed input length|range of input length should be/i,
  /(input|prompt) token count.{0,40}exceeds the (maximum|limit)|prompt exceeds max length/i,
  /reduce the length of the messages/i,
];
/** One request is larger than all that the account may send in a minute, so no wait would help. */
const LARGER_THAN_RATE = /request too large.{0,200}?tokens per min.{0,20}?limit:? ([1-9]\d*)/i;
const STATED_WINDOW = [
  LARGER_THAN_RATE,
  /> (\d+) maximum/,
  /context limit: \d+ \+ \d+ > (\d+)/,
  /tokens allowed \(?(\d+)/,
  /(?:context|prompt|model) length (?:is |of |\()(?:only )?(\d+)/,
  /context size (?:\(|is )(\d+)/,
  /n_ctx"?:\s*(\d+)/,
  /(?:model token limit:|exceeds the limit of|allowed input length of|input length should be \[1,) (\d+)/,
  /with (\d+) maximum context length/,
];

const NO_CREDIT = [
  /insufficient_quota|credit_balance_exhausted|enforced_spend_limit_reached|billing_error/,
  /credit balance is too low|API usage limits|insufficient (credits|balance)|credits are depleted/i,
];
const RATE_LIMIT = /rate.?limit|too many requests|throttl|(tokens|requests) per min/i;
const BAD_KEY = /API_KEY_INVALID|(invalid|incorrect).(x-)?api.key/i;

/** For errors inside a stream, which have no status of their own. */
const IMPLIED_STATUS: [RegExp, number][] = [
  [/overloaded|UNAVAILABLE/i, 529],
  [/rate_limit|RESOURCE_EXHAUSTED|throttl/i, 429],
  [/authentication_error|permission_error/, 401],
  [/invalid_|INVALID_ARGUMENT|BadRequest|validationException|image|_policy|content_filter|data_residency/i, 400],
];

/** A complaint about a tool's definition. It quotes that definition, whose words say nothing about the error. */
const BAD_TOOL = /invalid (json )?schema|schema is invalid|input_schema|function_?declarations\[|\btools[.[]\d/i;
const TOOL_NAME = /\bmcp__[\w-]+|\b(tool|function|parameter|property)( name)?:? ['"`][\w.-]+['"`]/gi;

/** The error without the words that a tool's author chose, such as those of `get_rate_limit`. */
function ownWords(error: ErrorBody): ErrorBody {
  const { message, labels } = error;
  if (BAD_TOOL.test(`${message} ${labels}`)) return { ...error, message: "", labels: "invalid_request" };
  return { ...error, message: message.replace(TOOL_NAME, ""), labels: labels.replace(TOOL_NAME, "") };
}

export function impliedStatus(error: ErrorBody): number {
  const { status, labels } = ownWords(error);
  return status ?? IMPLIED_STATUS.find(([label]) => label.test(labels))?.[1] ?? 500;
}

export function kindOf(status: number, given: ErrorBody): ModelErrorKind {
  const error = ownWords(given);
  const { message, labels } = error;
  const said = `${message} ${labels}`;
  if (status === 402 || NO_CREDIT.some((shape) => shape.test(said))) return "billing";
  if (hasNoQuota(error) || isDailyQuota(error)) return "billing";
  if (LARGER_THAN_RATE.test(message)) return "overflow";
  // Before overflow, since rate limits also speak of tokens.
  if (RATE_LIMIT.test(message)) return "rate_limit";
  // 413 is a limit in bytes. The cure is the same: a shorter conversation.
  if (status === 413 || OVERFLOW.some((shape) => shape.test(said))) return "overflow";
  if (status === 429) return "rate_limit";
  if (status === 401 || status === 403 || BAD_KEY.test(said)) return "auth";
  if (status === 529 || status === 503 || /\boverloaded/i.test(said)) return "overloaded";
  return status >= 500 || status === 408 || status === 409 ? "server" : "invalid";
}

/** The account's plan does not include the model at all. */
export function hasNoQuota({ message }: ErrorBody): boolean {
  return /(quota|per min).*\blimit:? 0(?!\.?\d)/i.test(message);
}

export function isDailyQuota({ labels }: ErrorBody): boolean {
  return /"quotaId":"[^"]*PerDay/.test(labels);
}

/** The provider's policy forbids the request. */
export function isRefusal(error: ErrorBody): boolean {
  return /_policy|content_filter|invalid_prompt/.test(ownWords(error).labels);
}

/** The context window, if an overflow error states it. */
export function statedWindow(body: string): number | undefined {
  return STATED_WINDOW.map((shape) => Number(shape.exec(body)?.[1])).find(Boolean);
}

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** The wait that an error asks for, as in "try again in 1m12.5s" or "retry after 20 seconds". */
export function statedWaitMs({ message, labels }: ErrorBody): number | undefined {
  const inWords = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)/i.exec(message)?.[1];
  const wait = /"retryDelay":"([\d.]+s)"/.exec(labels)?.[1] ?? inWords ?? "";
  const parts = [...wait.toLowerCase().matchAll(/(\d+(?:\.\d+)?) ?(ms|mil|s|m|h)/g)];
  if (parts.length === 0) return undefined;
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}
