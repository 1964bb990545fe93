// A change to a file as the hunks of a diff. Only the lines around each splice are compared.
import { type StructuredPatchHunk, structuredPatch } from "diff";
import { afterLines, countOf, lineStart } from "./lines.ts";
import { MAX_DIFF_LINES, type Splice } from "./replace.ts";

const CONTEXT_LINES = 3;
/** Of the old text, and as many of the new. */
const MAX_SHOWN_LINES = 20_000;
const CUT_MARK = "\\ The rest of this change is too large to show";

/** The same lines in the old text and in the new. */
interface Region {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

/** `splices` turn `before` into `after`. */
export function hunksOf(before: string, after: string, splices: Iterable<Splice>): StructuredPatchHunk[] {
  const hunks: StructuredPatchHunk[] = [];
  let room = MAX_SHOWN_LINES;
  let above = { from: 0, newFrom: 0, oldLines: 0, newLines: 0 };
  for (const { from, to, newFrom, newTo } of regionsOf(before, splices)) {
    const oldLines = above.oldLines + countOf(before.slice(above.from, from), "\n");
    const newLines = above.newLines + countOf(after.slice(above.newFrom, newFrom), "\n");
    above = { from, newFrom, oldLines, newLines };

    const old = firstLines(before.slice(from, to), room);
    const now = firstLines(after.slice(newFrom, newTo), room);
    for (const hunk of compare(old, now)) {
      hunks.push({ ...hunk, oldStart: hunk.oldStart + oldLines, newStart: hunk.newStart + newLines });
    }
    if (old.length < to - from || now.length < newTo - newFrom) {
      return [
        ...hunks,
        { oldStart: oldLines + 1, oldLines: 0, newStart: newLines + 1, newLines: 0, lines: [CUT_MARK] },
      ];
    }
    room -= Math.max(countOf(old, "\n"), countOf(now, "\n"));
  }
  return hunks;
}

export const isCut = (hunks: readonly StructuredPatchHunk[]): boolean => hunks.at(-1)?.lines[0] === CUT_MARK;

const firstLines = (text: string, lines: number) => text.slice(0, afterLines(text, 0, lines));

/** The splices with their context. Those whose contexts meet share a region. */
function* regionsOf(text: string, splices: Iterable<Splice>): Generator<Region> {
  let region: Region | undefined;
  let growth = 0;
  let lineEnd = 0;
  for (const splice of splices) {
    const isInside = region !== undefined && splice.from < region.to;
    const from = isInside ? splice.from : lineStart(text, splice.from, CONTEXT_LINES);
    if (!region || from > region.to) {
      if (region) yield region;
      region = { from, to: from, newFrom: from + growth, newTo: from + growth };
    }
    // One long line can hold many splices, and is searched for its end only once.
    if (splice.to >= lineEnd) {
      lineEnd = afterLines(text, splice.to, 1);
      region.to = afterLines(text, lineEnd, CONTEXT_LINES);
    }
    growth += splice.text.length - (splice.to - splice.from);
    region.newTo = region.to + growth;
  }
  if (region) yield region;
}

function compare(old: string, now: string): StructuredPatchHunk[] {
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_DIFF_LINES };
  const smallest = structuredPatch("", "", old, now, undefined, undefined, options);
  if (smallest) return smallest.hunks;
  const removed = wholeSide("-", old);
  const added = wholeSide("+", now);
  const lines = [...removed.lines, ...added.lines];
  return [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines }];
}

function wholeSide(sign: string, text: string): { lines: string[]; length: number } {
  const lines = text.split("\n").map((line) => sign + line);
  if (lines.at(-1) === sign) return { lines: lines.slice(0, -1), length: lines.length - 1 };
  return { lines: [...lines, "\\ No newline at end of file"], length: lines.length };
}
