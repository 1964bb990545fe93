// Cuts the change to a file into hunks that can be taken back one at a time.
import { structuredPatch } from "diff";
import type { Hunk } from "../../core/verification.ts";

export interface RevertibleHunk extends Hunk {
  removed: string;
  added: string;
  /** The file's text with only this hunk taken back. */
  reverted(): string;
}

/** Past this many changed lines, a file is one hunk. */
const MAX_EDIT_LENGTH = 2000;
const COMMENT_OR_BLANK = /^\s*(\/\/|\/\*|\*(\s|\/|$)|#(\s|$)|$)/;

/** Leaves out the hunks that change only comments or blank lines. */
export function hunksOf(file: string, old: string, current: string): RevertibleHunk[] {
  const oldLines = old.split(/(?<=\n)/).filter(Boolean);
  const newLines = current.split(/(?<=\n)/).filter(Boolean);
  const patch = structuredPatch("", "", old, current, "", "", { context: 0, maxEditLength: MAX_EDIT_LENGTH });
  const wholeFile = { oldStart: 1, oldLines: oldLines.length, newStart: 1, newLines: newLines.length };
  return (patch?.hunks ?? [wholeFile]).flatMap((hunk) => {
    const from = hunk.newStart - 1;
    const removed = oldLines.slice(hunk.oldStart - 1, hunk.oldStart - 1 + hunk.oldLines);
    const added = newLines.slice(from, from + hunk.newLines);
    if ([...removed, ...added].every((line) => COMMENT_OR_BLANK.test(line))) return [];
    const last = Math.max(1, from + added.length);
    return {
      file,
      lines: [Math.min(hunk.newStart, last), last],
      removed: removed.join(""),
      added: added.join(""),
      reverted: () => newLines.toSpliced(from, added.length, ...removed).join(""),
    };
  });
}
