/** Reads `3`, `3-8` or `3-`, counted from 1. With no text, it is everything. */
export function rangeOf(pages: string | undefined): { first: number; last: number } {
  const [, from, dash, to] = /^\s*(\d+)\s*(?:([-–])\s*(\d+)?)?\s*$/.exec(pages?.trim() || "1-") ?? [];
  const first = Number(from);
  const last = dash ? Number(to ?? Number.MAX_SAFE_INTEGER) : first;
  if (first >= 1 && last >= first) return { first, last };
  throw new Error('Give pages as one number or one range, counted from 1, such as "3" or "3-8".');
}

/** Says which part of a PDF or a notebook a result holds, and how to get the next. */
export function rangeNote(unit: "Pages" | "Cells", first: number, last: number, total: number): string {
  return `[${unit} ${first}-${last} of ${total}.${last < total ? ` Go on with pages "${last + 1}-".` : ""}]`;
}
