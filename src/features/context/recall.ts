// Search and reading over the original messages, whether or not they are still in view.
import { type Content, flatBlocks, mediaOf, toContent } from "../../core/model/message.ts";
import { estimateTokens, headWithin } from "../../core/model/tokens.ts";
import { count, head, literalPattern, spellings, tail } from "../../core/util/text.ts";
import { labelOf, plainText, readSpan } from "./messages.ts";
import { budgetFor } from "./select.ts";
import type { CompactionContext } from "./types.ts";
import type { Item } from "./view.ts";

const MAX_HITS = 10;
const AROUND_HIT_CHARS = 160;
const SMALLEST_PAGE = 200;

interface Input {
  query?: string;
  ref?: string;
  offset?: number;
}

export function recall(
  { host, meter, view }: CompactionContext,
  { query, ref, offset = 0 }: Input,
): string | Content[] {
  const { originals } = view();
  const budget = Math.max(SMALLEST_PAGE, budgetFor("page", meter.read(host.step()).room));
  const items = ref ? itemsAt(originals, ref) : undefined;
  if (query?.trim()) return search(items ?? originals, query.trim(), offset, budget);
  if (!items) throw new Error('Give "query" to search, or "ref" to read.');
  return read(items, offset, budget);
}

function itemsAt(originals: readonly Item[], ref: string): Item[] {
  const span = readSpan(ref);
  const items = span && span.first > 0 ? originals.slice(span.first - 1, span.last) : [];
  if (items.length === 0) throw new Error(`There is no message ${ref}. Refs run from m1 to m${originals.length}.`);
  return items;
}

function read(items: readonly Item[], offset: number, budget: number): Content[] {
  const text = items.map((item) => `${labelOf(item)}\n${plainText(item.message)}`).join("\n\n");
  if (offset >= text.length) throw new Error(`The text has only ${text.length} characters.`);
  const page = headWithin(head(text.slice(offset), budget * 4), budget);
  const end = offset + page.length;
  const more = end < text.length ? `\n[${text.length - end} more characters: go on with offset ${end}]` : "";
  const blocks = items.length === 1 && offset === 0 ? flatBlocks(items.map((item) => item.message)) : [];
  const media = mediaOf(blocks);
  return [...toContent(page + more), ...media];
}

/** Messages with the whole phrase come first, then those with all its words; newest first in each group. */
function search(items: readonly Item[], query: string, offset: number, budget: number): string {
  const phrase = literal(query);
  const words = query.split(/\s+/).map(literal);
  const texts = items.flatMap((item) => (item.tool === "Recall" ? [] : [{ item, text: searchable(item) }])).reverse();
  const exact = texts.flatMap((one) => hitAt(one, one.text.search(phrase)));
  const loose = texts
    .filter(({ text }) => words.every((word) => word.test(text)) && !phrase.test(text))
    .flatMap((one) => hitAt(one, one.text.search(words[0] ?? phrase)));
  const hits = [...exact, ...loose];
  if (hits.length === 0) return "No message has all of these words. Try fewer, or a part of one.";
  if (offset >= hits.length) throw new Error(`There are only ${count(hits.length, "result")}.`);

  const shown: string[] = [];
  for (const hit of hits.slice(offset, offset + MAX_HITS).map(snippet)) {
    if (shown.length > 0 && estimateTokens([...shown, hit].join("\n\n")) > budget) break;
    shown.push(hit);
  }
  const end = offset + shown.length;
  const more = end < hits.length ? [`[${hits.length - end} more: go on with offset ${end}]`] : [];
  return [...shown, ...more].join("\n\n");
}

/** Without Recall's own calls, or every search would find itself. */
function searchable({ message }: Item): string {
  if (message.role === "user") return plainText(message);
  const content = message.content.filter((block) => block.type !== "tool_use" || block.name !== "Recall");
  return plainText({ ...message, content });
}

/** Matches both Unicode forms, since macOS stores Hangul file names decomposed. */
function literal(text: string): RegExp {
  return new RegExp(spellings(text).map(literalPattern).join("|"), "i");
}

function hitAt(found: { item: Item; text: string }, at: number) {
  return at < 0 ? [] : [{ ...found, at }];
}

function snippet({ item, text, at }: { item: Item; text: string; at: number }): string {
  const before = tail(text.slice(0, at), AROUND_HIT_CHARS);
  const after = head(text.slice(at), 2 * AROUND_HIT_CHARS);
  const start = at - before.length;
  const offset = start > 0 ? ` from offset ${start + labelOf(item).length + 1}` : "";
  const opening = start > 0 ? "…" : "";
  const closing = at + after.length < text.length ? "…" : "";
  return `${labelOf(item)}${offset}\n${opening}${before}${after}${closing}`;
}
