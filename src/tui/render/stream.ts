// A reply as it arrives. What can no longer change is handed over to be printed, so the live part stays short.
import type { Prose } from "./markdown.ts";

const MAX_LIVE_LINES = 6;
/** A later line can still restyle the one before it, and an open fence is drawn closed. */
const UNSETTLED_LINES = 2;
const TABLE_RULE = /^[\s>|:-]*(\|[\s:]*-|-[\s:]*\|)[\s|:-]*$/m;

export function createStream(prose: Prose) {
  let source = "";
  /** Set while a block is partly printed: how many lines are out, and the width that the rest must keep. */
  let printed: { lines: number; width: number } | undefined;
  let begun = false;

  /** The lines of a block that are not printed yet, after the blank line that separates it from what came before. */
  function rest(text: string, width: number): string[] {
    const lines = prose(text.trimEnd().replace(/^\s*\n/, ""), printed?.width ?? width);
    return (lines.length > 0 ? ["", ...lines] : []).slice(printed?.lines ?? 0);
  }

  function take(length: number, width: number): string[] {
    const lines = rest(source.slice(0, length), width);
    source = source.slice(length);
    printed = undefined;
    return lines;
  }

  return {
    /** Whether any text has come since the last `end`. */
    get begun() {
      return begun;
    },
    add(text: string): void {
      source += text;
      begun = true;
    },
    advance(width: number): { settled: string[]; live: string[] } {
      const settled: string[] = [];
      for (let end = blockEnd(source); end > 0; end = blockEnd(source)) settled.push(...take(end, width));
      const live = rest(source, width);
      // A table's columns can widen until its last row.
      if (live.length <= MAX_LIVE_LINES || TABLE_RULE.test(source)) return { settled, live };
      const wholeLines = rest(source.slice(0, source.lastIndexOf("\n") + 1), width);
      const ready = wholeLines.slice(0, -UNSETTLED_LINES);
      printed = { lines: (printed?.lines ?? 0) + ready.length, width: printed?.width ?? width };
      return { settled: [...settled, ...ready], live: live.slice(ready.length) };
    },
    /** Returns all that is not printed yet. */
    end(width: number): string[] {
      const { settled } = this.advance(width);
      begun = false;
      return [...settled, ...take(source.length, width)];
    },
  };
}

/** Where the second block begins: at an unindented line after a blank one, outside a fence. 0 if none has. */
function blockEnd(source: string): number {
  let fence = "";
  let offset = 0;
  let afterBlank = false;
  for (const line of source.split("\n")) {
    if (!fence && afterBlank && /^\S/.test(line)) return offset;
    const [, marks = "", label = ""] = /^\s*(?:[-*+] |\d+[.)] )?(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    if (!fence) fence = marks;
    else if (marks.startsWith(fence) && label.trim() === "") fence = "";
    afterBlank = line.trim() === "";
    offset += line.length + 1;
  }
  return 0;
}
