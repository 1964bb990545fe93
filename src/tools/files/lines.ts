// Lines in a text of any size. Splitting a file of millions of short lines would take many times its own memory.

const CHUNK_CHARS = 2 ** 16;
const PARTS_PER_JOIN = 4096;

/** Where `part` starts, lazily. Each search goes on `step` characters after the last start. */
export function* occurrences(text: string, part: string, step = part.length): Generator<number> {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) yield at;
}

export function countOf(text: string, part: string, step = part.length): number {
  let total = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) total++;
  return total;
}

/** The number, from 1, of the line that holds `offset`. */
export const lineNumberAt = (text: string, offset: number): number => countOf(text.slice(0, offset), "\n") + 1;

/** Where the line that holds `offset` starts, or the one that is `back` lines above it. */
export function lineStart(text: string, offset: number, back = 0): number {
  let end = offset;
  for (let line = 0; line <= back; line++) {
    end = end > 0 ? text.lastIndexOf("\n", end - 1) : -1;
    if (end < 0) break;
  }
  return end + 1;
}

/** The offset after `lines` more line ends, or the text's length. */
export function afterLines(text: string, offset: number, lines: number): number {
  let end = offset;
  for (let line = 0; line < lines && end < text.length; line++) end = text.indexOf("\n", end) + 1 || text.length;
  return end;
}

/** Applies `change` to a few whole lines at a time. */
export function mapChunks(text: string, change: (chunk: string) => string): string {
  const chunks: string[] = [];
  for (let from = 0; from < text.length; ) {
    const to = afterLines(text, from + CHUNK_CHARS, 1);
    chunks.push(change(text.slice(from, to)));
    from = to;
  }
  return chunks.join("");
}

export function toLf(text: string): string {
  return text.includes("\r\n") ? mapChunks(text, (chunk) => chunk.split("\r\n").join("\n")) : text;
}

export const toCrlf = (text: string): string => mapChunks(text, (chunk) => chunk.split(/\r?\n/).join("\r\n"));

/** Joins parts in batches, so that millions of small ones are never held at once. */
export function joinAll<Part>(parts: Iterable<Part>, join: (parts: Part[]) => Part): Part {
  const joined: Part[] = [];
  const batch: Part[] = [];
  for (const part of parts) {
    if (batch.push(part) === PARTS_PER_JOIN) joined.push(join(batch.splice(0)));
  }
  return join([...joined, ...batch]);
}
