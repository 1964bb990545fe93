// Reading the arguments of Compress. A summary is costly to write, so any unambiguous input is accepted.
import { parse } from "jsonc-parser";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { readSpan } from "./messages.ts";
import type { Span } from "./topics.ts";
import type { Item } from "./view.ts";

export interface Range extends Span {
  summary: string;
}

/** The first field with one of these names, ignoring case and a suffix such as `_id`. */
function field(fields: JsonObject, ...names: string[]): unknown {
  return Object.entries(fields).find(([key]) => names.includes(key.toLowerCase().replace(/_?(id|ref)$/, "")))?.[1];
}

/** Takes a list, one bare range, or either as JSON in a string, with fences or trailing commas. */
function listed(value: unknown): unknown[] {
  if (typeof value === "string") {
    const start = value.search(/[[{]/);
    return start < 0 ? [] : listed(parse(escapeLineBreaks(value.slice(start)), [], { allowTrailingComma: true }));
  }
  if (Array.isArray(value)) return value;
  if (!isObject(value)) return [];
  const inner = field(value, "summary") === undefined ? field(value, "ranges", "range", "content") : undefined;
  return inner === undefined ? [value] : listed(inner);
}

function escapeLineBreaks(json: string): string {
  return json.replace(/"(?:[^"\\]|\\.)*"/g, (text) => text.replace(/\r?\n/g, "\\n"));
}

/** A string in the result says what is wrong with the range in that place. */
export function readRanges(input: unknown): (Range | string)[] {
  return listed(input).map((value, at) => {
    const fields = isObject(value) ? value : {};
    const start = readSpan(field(fields, "start", "from", "first", "range"));
    const end = readSpan(field(fields, "end", "to", "last") ?? field(fields, "start", "range"));
    const summary = field(fields, "summary", "text");
    if (!start || !end) return `Range ${at + 1} needs "start" and "end", each a ref such as m12.`;
    if (typeof summary !== "string" || !summary.trim()) return `Range ${at + 1} has no "summary".`;
    return { first: Math.min(start.first, end.first), last: Math.max(start.last, end.last), summary: summary.trim() };
  });
}

/**
 * The items that a span stands for. It widens, so that a call and its results go together. It includes
 * an earlier summary only if it covers all of it: a partial overlap is a mistake, and would lose that summary.
 */
export function itemsIn(items: readonly Item[], { first, last }: Span): Item[] {
  let start = items.findIndex((item) => item.first >= first);
  let end = items.findLastIndex((item) => item.last <= last);
  if (start < 0 || end < start) return [];
  while (start > 0 && items[start]?.source === "tool") start--;
  while (items[end + 1]?.source === "tool") end++;
  return items.slice(start, end + 1);
}
