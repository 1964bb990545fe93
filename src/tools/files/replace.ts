// Exact replacement in a text whose line ends the model cannot see.
import { diffArrays } from "diff";
import { head, tail } from "../../core/util/text.ts";
import { afterLines, countOf, joinAll, lineNumberAt, lineStart, occurrences, toCrlf, toLf } from "./lines.ts";
import { explainMiss } from "./miss.ts";

export interface Replacement {
  old_string: string;
  new_string: string;
  replace_all: boolean;
}

/** Puts `text` in place of the old text from `from` up to `to`. A list of them is in rising order. */
export interface Splice {
  from: number;
  to: number;
  text: string;
}

/** Past this many changed lines, finding the smallest diff takes too long. */
export const MAX_DIFF_LINES = 1500;

/** Past this many lines, holding each of them for a diff takes too much memory. */
const MAX_COMPARED_LINES = 100_000;
const MAX_NAMED_LINES = 10;

export function applySplices(text: string, splices: Iterable<Splice>): string {
  function* parts() {
    let done = 0;
    for (const splice of splices) {
      yield text.slice(done, splice.from);
      yield splice.text;
      done = splice.to;
    }
    yield text.slice(done);
  }
  return joinAll(parts(), (some) => some.join(""));
}

/**
 * One splice for each place that changes. There can be millions, so they are made anew for each loop over them.
 * Throws, with advice, if the match is missing or ambiguous. The advice can quote the text, and takes it through
 * `redact` first.
 */
export function replace(
  text: string,
  request: Replacement,
  redact: (text: string) => string,
): { splices: Iterable<Splice>; places: number } {
  const typed = toLf(request.old_string);
  const { view, spell } = searchable(text, typed);
  const wanted = spell(typed);
  // Overlapping matches make a single replacement ambiguous too.
  const places = countOf(view, wanted, request.replace_all ? wanted.length : 1);
  if (places === 0) throw new Error(explainMiss(redact(toLf(view)), redact(typed)));
  const replacement = toLf(request.new_string);
  if (typed === replacement) throw new Error("old_string and new_string are the same, so nothing would change.");
  if (places > 1 && !request.replace_all) throw new Error(explainAmbiguity(view, wanted, places));

  // What the two strings share at either end stays as it is on disk, line ends included.
  const change = spliceBetween(typed, replacement);
  const before = spell(typed.slice(0, change.from)).length;
  const end = spell(typed.slice(0, change.to)).length;
  const withCrlf = text.includes("\r\n") ? toCrlf(change.text) : change.text;
  function* splices(): Generator<Splice> {
    const offsetOf = view.length < text.length ? offsetsInto(text) : (offset: number) => offset;
    for (const start of occurrences(view, wanted)) {
      const from = offsetOf(start + before);
      const needsCrlf = withCrlf !== change.text && endsInCrlf(text, from);
      yield { from, to: offsetOf(start + end), text: needsCrlf ? withCrlf : change.text };
    }
  }
  return { splices: { [Symbol.iterator]: splices }, places };
}

/**
 * The text to search, and how to spell `typed` with its line ends. Only where those are mixed is it a copy with LF,
 * since a copy of a large file is costly.
 */
function searchable(text: string, typed: string): { view: string; spell(part: string): string } {
  if (!/[\r\n]/.test(typed)) return { view: text, spell: toLf };
  const isAllCrlf = !typed.includes("\r") && !/(?<!\r)\n/.test(text);
  return isAllCrlf ? { view: text, spell: toCrlf } : { view: toLf(text), spell: toLf };
}

function explainAmbiguity(view: string, wanted: string, places: number): string {
  const lines: number[] = [];
  for (const start of occurrences(view, wanted, 1)) {
    if (lines.push(lineNumberAt(view, start)) === MAX_NAMED_LINES) break;
  }
  return (
    `old_string occurs ${places} times (lines ${lines.join(", ")}${places > lines.length ? ", …" : ""}). ` +
    "Add surrounding lines to pick one, or set replace_all."
  );
}

/** The splices that turn a whole text into `content`. A line that stays keeps its line end, unless `content` has CRLF. */
export function replaceWhole(old: string, content: string): Splice[] {
  const whole = withLineEndsOf(old, content);
  const differing = spliceBetween(old, whole);
  const start = lineStart(old, differing.from);
  const end = afterLines(old, differing.to, 1);
  const oldPart = old.slice(start, end);
  const newPart = whole.slice(start, end + whole.length - old.length);
  const atOnce = [{ from: start, to: end, text: newPart }];
  if ([oldPart, newPart].some((part) => countOf(part, "\n") > MAX_COMPARED_LINES)) return atOnce;

  const oldLines = linesOf(oldPart);
  const newLines = linesOf(newPart);
  const comparable = (lines: string[]) => (content.includes("\r\n") ? lines : lines.map(toLf));
  const changes = diffArrays(comparable(oldLines), comparable(newLines), { maxEditLength: MAX_DIFF_LINES });
  if (!changes) return atOnce;

  const splices: Splice[] = [];
  let oldLine = 0;
  let newLine = 0;
  let from = start;
  for (const { added, removed, count } of changes) {
    const to = added ? from : from + oldLines.slice(oldLine, oldLine + count).join("").length;
    if (added || removed)
      splices.push({ from, to, text: added ? newLines.slice(newLine, newLine + count).join("") : "" });
    if (!added) oldLine += count;
    if (!removed) newLine += count;
    from = to;
  }
  return splices;
}

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** New content for a whole file, with CRLF if most of the old lines had it. */
function withLineEndsOf(old: string, content: string): string {
  const mostlyCrlf = countOf(old, "\r\n") * 2 > countOf(old, "\n");
  return mostlyCrlf ? toCrlf(content) : content;
}

/** The one splice that turns `one` into `other`, and leaves what they share at either end. */
export function spliceBetween(one: string, other: string): Splice {
  const most = Math.min(one.length, other.length);
  let before = 0;
  let after = 0;
  while (before < most && one[before] === other[before]) before++;
  while (before + after < most && one.at(-1 - after) === other.at(-1 - after)) after++;
  // Two different emoji can share one half of their surrogate pair.
  const from = head(one, before).length;
  const kept = tail(one, after).length;
  return { from, to: one.length - kept, text: other.slice(from, other.length - kept) };
}

/** Turns offsets in the LF view into offsets in the text. They must be asked for in rising order. */
function offsetsInto(text: string): (offset: number) => number {
  let skipped = 0;
  let next = text.indexOf("\r\n");
  return (offset) => {
    for (; next >= 0 && next < offset + skipped; next = text.indexOf("\r\n", next + 2)) skipped++;
    return offset + skipped;
  };
}

/** Of the line at `offset`; for a last line without an end, of the one before it. */
function endsInCrlf(text: string, offset: number): boolean {
  const next = text.indexOf("\n", offset);
  return text[(next < 0 ? text.lastIndexOf("\n") : next) - 1] === "\r";
}
