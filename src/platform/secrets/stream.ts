// Redacts bytes that arrive in chunks, also where a secret is split between them.
import type { Search } from "./search.ts";

export interface RedactingStream {
  /** An ending that could be the start of a secret is held back until the next chunk shows what it is. */
  write(chunk: Uint8Array): void;
  /** Passes on a held ending if it is too short to give anything away. For a reader who cannot wait for more. */
  flush(): void;
  end(): void;
}

const HARMLESS_BYTES = 3;
const NOTHING: Buffer = Buffer.alloc(0);

/** `pass` must copy what it keeps, since it can be given a part of the caller's own buffer. */
export function createStream(search: () => Search, pass: (chunk: Buffer) => void): RedactingStream {
  let held = NOTHING;
  /** How many of the held bytes have been passed on or replaced already. They are kept only to be matched. */
  let done = 0;
  /** Reused, as a new buffer for each chunk of a flood adds up faster than it is collected. */
  let joined = NOTHING;

  function afterHeld(chunk: Uint8Array): Buffer {
    if (held.length === 0) return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const length = held.length + chunk.length;
    if (joined.length < length) joined = Buffer.allocUnsafe(2 * length);
    joined.set(held);
    joined.set(chunk, held.length);
    return joined.subarray(0, length);
  }

  /** Deals with all that starts before `limit`, and holds the rest. */
  function advance(bytes: Buffer, limit: number): void {
    const parts: Buffer[] = [];
    for (const { start, end, replacement } of search().matches(bytes)) {
      if (start >= limit || end <= done) continue;
      if (start > done) parts.push(bytes.subarray(done, start));
      parts.push(replacement);
      done = end;
    }
    if (limit > done) parts.push(bytes.subarray(done, limit));
    done = Math.max(0, done - limit);
    held = Buffer.from(bytes.subarray(limit));
    if (parts[0]) pass(parts.length === 1 ? parts[0] : Buffer.concat(parts));
  }

  return {
    write(chunk) {
      const bytes = afterHeld(chunk);
      advance(bytes, search().unfinishedAt(bytes));
    },
    flush() {
      if (held.length > HARMLESS_BYTES || done >= held.length) return;
      pass(held.subarray(done));
      done = held.length;
    },
    end: () => advance(held, held.length),
  };
}
