import { head } from "../../core/util/text.ts";

export const MAX_LINE_CHARS = 2000;

export interface Page {
  lines: string[];
  /** The numbers of those that were cut short. */
  cut: number[];
  /** How many lines were passed, which is all of them if `complete`. */
  total: number;
  complete: boolean;
}

export interface Bounds {
  first: number;
  maxLines: number;
  maxChars: number;
  maxLineChars: number;
}

/** Takes one page out of a text of any size, in bounded memory. `toEnd` goes on past it, to count the lines. */
export async function takePage(
  chunks: Iterable<string> | AsyncIterable<string>,
  bounds: Bounds & { toEnd: boolean },
): Promise<Page> {
  const page: Page = { lines: [], cut: [], total: 0, complete: false };
  let room = bounds.maxChars;
  let full = false;
  let line = "";
  let length = 0;

  const endLine = () => {
    if (++page.total >= bounds.first && !full) {
      const whole = length === line.length ? line.replace(/\r$/, "") : line;
      const isCut = whole.length > bounds.maxLineChars;
      const text = isCut ? `${head(whole, bounds.maxLineChars)}… [line has ${length} characters]` : whole;
      room -= text.length + String(page.total).length + 2;
      full = page.lines.length >= bounds.maxLines || (room < 0 && page.lines.length > 0);
      if (!full) page.lines.push(text);
      if (!full && isCut) page.cut.push(page.total);
    }
    line = "";
    length = 0;
  };

  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf("\n", start);
      const end = newline < 0 ? chunk.length : newline;
      line += chunk.slice(start, Math.min(end, start + bounds.maxLineChars + 1 - line.length));
      length += end - start;
      if (newline >= 0) endLine();
      start = end + 1;
    }
    if (full && !bounds.toEnd) return page;
  }
  if (length > 0) endLine();
  return { ...page, complete: true };
}
