import { isObject, jsonIn } from "../core/util/json.ts";

export interface ErrorBody {
  message: string;
  /** The machine-readable fields of every level, in one text. */
  labels: string;
  /** An HTTP status that the body itself states, as errors inside a stream do. */
  status?: number;
}

const MAX_DEPTH = 8;

/** Reads any vendor's error. Gateways wrap them in arrays, in objects, and as JSON inside a string. */
export function readErrorBody(body: string): ErrorBody {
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
