/** Keeps the two ends of a stream of any length, in bounded memory. */
export interface Excerpt {
  add(chunk: Uint8Array): void;
  /** How many bytes fell between the two ends. */
  readonly dropped: number;
  /** Both ends, with a line between them if anything was dropped. `hint` says where to find the rest. */
  text(hint?: string): string;
}

export function createExcerpt(maxBytes: number): Excerpt {
  const half = Math.ceil(maxBytes / 2);
  const start: Buffer[] = [];
  let ring: Buffer | undefined;
  let total = 0;
  const dropped = () => Math.max(0, total - 2 * half);
  return {
    add(chunk) {
      const room = Math.max(0, half - total);
      if (room > 0) start.push(Buffer.from(chunk.subarray(0, room)));
      total += chunk.length;
      const rest = chunk.subarray(Math.max(room, chunk.length - half));
      if (rest.length === 0) return;
      ring ??= Buffer.allocUnsafe(half);
      const at = (total - rest.length) % half;
      ring.set(rest.subarray(0, half - at), at);
      ring.set(rest.subarray(half - at), 0);
    },
    get dropped() {
      return dropped();
    },
    text(hint) {
      if (!ring) return Buffer.concat(start).toString();
      if (dropped() === 0) return Buffer.concat([...start, ring.subarray(0, total - half)]).toString();
      const end = Buffer.concat([ring.subarray(total % half), ring.subarray(0, total % half)]);
      // A cut can fall inside a character.
      const before = Buffer.concat(start)
        .toString()
        .replace(/\uFFFD$/, "");
      const after = end.toString().replace(/^\uFFFD+/, "");
      return `${before}\n[${dropped()} bytes left out${hint ? `. ${hint}` : ""}]\n${after}`;
    },
  };
}
