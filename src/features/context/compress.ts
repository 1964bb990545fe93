// The Compress tool: the working model replaces ranges of its view with summaries of its own.

import { parse } from "jsonc-parser";
import { estimateTokens } from "../../core/model/tokens.ts";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { listOf } from "../../core/util/text.ts";
import { nameOf, plainText, readSpan } from "./messages.ts";
import { applyRewrite, blockOf, firePreCompact } from "./rewrite.ts";
import { keptInstructions, pinnedText } from "./select.ts";
import { formatTokens, totalTokens } from "./tokens.ts";
import type { Rewrite, Span } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import type { Item, View } from "./view.ts";

const MAX_DROPPED_SHOWN = 12;
/** The tokens of the text that introduces a summary in the view. */
const BLOCK_OVERHEAD = 60;
const USAGE = 'Call it as {"ranges": [{"start": "m2", "end": "m9", "summary": "..."}]}.';

interface Selection {
  items: Item[];
  summary: string;
}

/** Applies the valid ranges, and reports the invalid ones. */
export async function compress(context: CompactionContext, input: unknown): Promise<string> {
  const view = context.view();
  const parsed = readRanges(input);
  const ranges = parsed.filter((range) => typeof range !== "string");
  const { selections, problems } = choose(view, ranges);
  problems.push(...parsed.filter((range) => typeof range === "string"));
  if (selections.length === 0) throw new Error(["Nothing was compressed.", ...problems, USAGE].join("\n"));

  const { block: refusal } = await firePreCompact(context, "auto");
  if (refusal !== undefined) throw new Error(`A PreCompact hook blocked this, so go on without it: ${refusal}`);

  const step = context.host.step();
  const { room } = context.meter.read(step);
  const blocks = selections.map(({ items, summary }) => blockOf(items, summary));
  const spans = [...blocks, ...view.items.filter((item) => item.block)];
  const kept = keptInstructions(view, spans, room);
  const rewrite: Rewrite = { method: "compress", cuts: [], blocks, kept, pinned: pinnedText(context, room) };
  await applyRewrite(context, step, "auto", () => rewrite);
  const full = `Context is now ${Math.round(context.meter.read(step).pressure * 100)}% full.`;
  return [...selections.map(report), ...problems, full].join("\n");
}

function choose(view: View, ranges: readonly Range[]): { selections: Selection[]; problems: string[] } {
  // The reply that makes this call has no results yet, so it cannot be compressed.
  const closed = view.items.filter((item) => item.last < view.replied);
  const selections: Selection[] = [];
  const problems: string[] = [];
  for (const range of ranges.toSorted((a, b) => a.first - b.first || b.last - a.last)) {
    const previous = selections.at(-1);
    const taken = previous?.items.at(-1)?.last ?? 0;
    const found = itemsIn(closed, range);
    const items = found.filter((item) => item.first > taken);
    if (found.length === 0) problems.push(outOfView(closed, range));
    else if (previous && items.length === 0) previous.summary += `\n${range.summary}`;
    else if (estimateTokens(range.summary) + BLOCK_OVERHEAD < totalTokens(items)) selections.push({ items, ...range });
    else problems.push(`${nameOf(range)} would not get smaller. Take a longer range, or write less.`);
  }
  return { selections, problems };
}

function outOfView(closed: readonly Item[], range: Range): string {
  const block = closed.find((item) => item.block && item.first <= range.last && range.first <= item.last);
  if (block) return `${nameOf(range)} is compressed already, in ${nameOf(block)}. Cover all of that to fold it again.`;
  return `${nameOf(range)} is not in view. The last ref that can be compressed is m${closed.at(-1)?.last ?? 0}.`;
}

function report({ items, summary }: Selection): string {
  const block = blockOf(items, summary);
  const sizes = `${formatTokens(totalTokens(items))} tokens to ${formatTokens(estimateTokens(summary))}`;
  const done = `Compressed ${nameOf(block)} (tier ${block.tier}) from ${sizes}.`;
  const dropped = droppedNames(items, summary);
  if (dropped.length === 0) return done;
  const names = listOf(dropped, MAX_DROPPED_SHOWN);
  return `${done} Your summary leaves out: ${names}. Do not redo it: Recall still has the originals.`;
}

const WORD = /[\p{L}\p{N}_][\p{L}\p{N}_./-]*[\p{L}\p{N}_]/gu;
const LONGEST_NAME = 120;
const FILE = /[\p{L}\p{N}_]{2}\.[a-z][a-z0-9]{0,4}$/u;
const IDENTIFIER = /^[\w.-]*([a-z][A-Z]|[A-Za-z]_[A-Za-z])[\w.-]*$/;

/**
 * The paths and identifiers that were worked with in `items` and that `summary` does not name, paths
 * first. Tool output is ignored, since most names in it were never used.
 */
function droppedNames(items: readonly Item[], summary: string): string[] {
  const mentions = new Map<string, number>();
  for (const word of items.flatMap((item) => ownWords(item).match(WORD) ?? [])) {
    if (word.length > LONGEST_NAME || !(FILE.test(word) || IDENTIFIER.test(word))) continue;
    mentions.set(word, (mentions.get(word) ?? 0) + 1);
  }
  const lastPart = (name: string) => name.slice(name.lastIndexOf("/") + 1);
  // A file that is named with its folder and without is one file.
  const inPaths = new Set([...mentions.keys()].filter((name) => name.includes("/")).map(lastPart));
  const missing = [...mentions].filter(([name]) => !summary.includes(lastPart(name)) && !inPaths.has(name));
  const rank = (name: string) => Number(FILE.test(name));
  return missing.sort((a, b) => rank(b[0]) - rank(a[0]) || b[1] - a[1]).map(([name]) => name);
}

function ownWords({ block, source, message }: Item): string {
  if (block) return block.summary;
  if (message.role === "user") return source === "user" ? plainText(message) : "";
  const said = message.content.flatMap((part) => {
    if (part.type === "tool_use") return Object.values(part.input).filter((value) => typeof value === "string");
    return part.type === "text" ? [part.text] : [];
  });
  return said.join("\n");
}

// Reading the arguments of Compress. A summary is costly to write, so any unambiguous input is accepted.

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
function itemsIn(items: readonly Item[], { first, last }: Span): Item[] {
  let start = items.findIndex((item) => item.first >= first);
  let end = items.findLastIndex((item) => item.last <= last);
  if (start < 0 || end < start) return [];
  while (start > 0 && items[start]?.source === "tool") start--;
  while (items[end + 1]?.source === "tool") end++;
  return items.slice(start, end + 1);
}
