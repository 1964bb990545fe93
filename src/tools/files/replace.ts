// Exact replacement in a text whose line ends the model cannot see.
import { diffArrays } from "diff";
import { clip, head, spellings, tail } from "../../core/util/text.ts";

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

const toLf = (text: string) => text.replaceAll("\r\n", "\n");

export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = "";
  let done = 0;
  for (const splice of splices) {
    result += text.slice(done, splice.from) + splice.text;
    done = splice.to;
  }
  return result + text.slice(done);
}

/**
 * One splice for each place that changes. Throws, with advice, if the match is missing or ambiguous.
 * The advice can quote the text, and takes it through `redact` first.
 */
export function replace(text: string, request: Replacement, redact: (text: string) => string): Splice[] {
  const view = toLf(text);
  const typed = toLf(request.old_string);
  const wanted = spellings(typed).find((spelling) => view.includes(spelling));
  if (wanted === undefined) throw new Error(explainMiss(redact(view), redact(typed)));
  const replacement = toLf(request.new_string);
  if (typed === replacement) throw new Error("old_string and new_string are the same, so nothing would change.");

  // Overlapping matches make a single replacement ambiguous too.
  const starts = occurrences(view, wanted, request.replace_all ? wanted.length : 1);
  if (starts.length > 1 && !request.replace_all) {
    const lines = starts.slice(0, 10).map((start) => view.slice(0, start).split("\n").length);
    throw new Error(
      `old_string occurs ${starts.length} times (lines ${lines.join(", ")}${starts.length > 10 ? ", …" : ""}). ` +
        "Add surrounding lines to pick one, or set replace_all.",
    );
  }

  // What the two strings share at either end stays as it is on disk, line ends included.
  const { before, after } = sharedEnds(wanted, replacement);
  const middle = replacement.slice(before, replacement.length - after);
  const offsetOf = offsetsInto(text);
  return starts.map((start) => {
    const from = offsetOf(start + before);
    const to = offsetOf(start + wanted.length - after);
    return { from, to, text: middle.includes("\n") ? middle.replaceAll("\n", lineEndAt(text, from)) : middle };
  });
}

/** The splices that turn a whole text into `content`. A line that stays keeps its line end, unless `content` has CRLF. */
export function replaceWhole(old: string, content: string): Splice[] {
  const oldLines = linesOf(old);
  const newLines = linesOf(withLineEndsOf(old, content));
  const comparable = (lines: string[]) => (content.includes("\r\n") ? lines : lines.map(toLf));
  const changes = diffArrays(comparable(oldLines), comparable(newLines), { maxEditLength: MAX_DIFF_LINES });
  if (!changes) return [{ from: 0, to: old.length, text: newLines.join("") }];

  const splices: Splice[] = [];
  let oldLine = 0;
  let newLine = 0;
  let from = 0;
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
  const mostlyCrlf = occurrences(old, "\r\n", 2).length * 2 > occurrences(old, "\n", 1).length;
  return mostlyCrlf ? content.replace(/\r?\n/g, "\r\n") : content;
}

function occurrences(text: string, part: string, step: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) starts.push(at);
  return starts;
}

function sharedEnds(one: string, other: string): { before: number; after: number } {
  const most = Math.min(one.length, other.length);
  let before = 0;
  let after = 0;
  while (before < most && one[before] === other[before]) before++;
  while (before + after < most && one.at(-1 - after) === other.at(-1 - after)) after++;
  // Two different emoji can share one half of their surrogate pair.
  return { before: head(one, before).length, after: tail(one, after).length };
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

/** How the line at `offset` ends; for a last line without an end, how the one before it does. */
function lineEndAt(text: string, offset: number): string {
  const next = text.indexOf("\n", offset);
  return text[(next < 0 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}

function explainMiss(view: string, wanted: string): string {
  const miss = "old_string is not in the file.";
  if (/^\d+→/.test(wanted)) return `${miss} Leave out the line prefixes that Read adds.`;
  const lines = view.split("\n");
  const sought = wanted.trim().split("\n");
  const show = (at: number) => {
    const real = lines.slice(at, at + sought.length).map((line, index) => `${at + index + 1}→${line}`);
    return clip(real.join("\n"), 4000);
  };
  const sameAt = (at: number, index: number) => lines[at + index]?.trim() === sought[index]?.trim();
  const starts = wanted.trim() ? [...lines.keys()].filter((at) => sameAt(at, 0)) : [];
  const loose = starts.find((at) => sought.every((_, index) => sameAt(at, index)));
  if (loose !== undefined) {
    return `${miss} Only indentation or trailing space differs (mind tabs). The real lines are:\n${show(loose)}`;
  }
  const [only, another] = starts;
  if (only === undefined || another !== undefined) return `${miss} Read the file and copy the text exactly.`;
  return `${miss} Its first line is there, and goes on like this:\n${show(only)}`;
}
