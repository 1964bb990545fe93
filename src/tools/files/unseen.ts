// Which lines of a file the model has not seen, and how to tell it so.
import { listOf } from "../../core/util/text.ts";
import { MAX_LINE_CHARS } from "./page.ts";

export interface Gap {
  first: number;
  last: number;
  hasLongLine: boolean;
}

export function unseenParts(text: string, isSeen: (line: number) => boolean): Gap[] {
  const gaps: Gap[] = [];
  for (let line = 1, start = 0; start < text.length; line++) {
    const newline = text.indexOf("\n", start);
    const end = newline < 0 ? text.length : newline;
    const hasLongLine = end - start > MAX_LINE_CHARS;
    start = end + 1;
    if (isSeen(line)) continue;
    const open = gaps.at(-1);
    if (open?.last === line - 1) {
      open.last = line;
      open.hasLongLine ||= hasLongLine;
    } else gaps.push({ first: line, last: line, hasLongLine });
  }
  return gaps;
}

export function explainUnseen(path: string, gaps: readonly Gap[]): string {
  const spans = gaps.map(({ first, last }) => (first === last ? `line ${first}` : `lines ${first}-${last}`));
  const longLines = gaps.some((gap) => gap.hasLongLine) ? " A line that Read cuts comes whole with limit 1." : "";
  return (
    `Writing ${path} would discard text that is not in your view: ${listOf(spans)}. Use Edit, or Read from offset ` +
    `${gaps[0]?.first} and Write in a later reply.${longLines} What you read before the file last changed, or ` +
    "before the conversation was compacted, does not count."
  );
}
