// Searches bytes for many patterns at once. A regular expression of a hundred alternatives is too slow for a flood.
import type { Pattern } from "./patterns.ts";

export interface Match {
  start: number;
  end: number;
  replacement: Buffer;
}

export interface Search {
  /** In order of their start, the longer first. They can overlap. */
  matches(bytes: Buffer): Match[];
  /** Where the bytes end in the beginning of a pattern, that beginning's position. Otherwise their length. */
  unfinishedAt(bytes: Buffer): number;
}

interface Needle {
  bytes: Buffer;
  replacement: Buffer;
}

/**
 * Each pattern has at least 8 bytes, and so 5 runs of 4 bytes that start in its first 5. Looking at the run at every
 * fifth position of the input therefore meets one of them in each occurrence.
 */
const MIN_PATTERN_BYTES = 8;
const RUN_BYTES = 4;
const STEP = MIN_PATTERN_BYTES - RUN_BYTES + 1;

const viewOf = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const hashAt = (view: DataView, at: number) => Math.imul(view.getInt32(at, true), 0x9e3779b1) >>> 16;

export function createSearch(patterns: readonly Pattern[]): Search {
  const isKnownHash = new Uint8Array(2 ** 16);
  const byHash = new Map<number, { needle: Needle; offset: number }[]>();
  const byFirstByte = new Map<number | undefined, Needle[]>();
  let longest = 0;
  for (const { before, value, after, placeholder } of patterns) {
    const needle = {
      bytes: Buffer.from(before + value + after),
      replacement: Buffer.from(before + placeholder + after),
    };
    if (needle.bytes.length < MIN_PATTERN_BYTES) continue;
    longest = Math.max(longest, needle.bytes.length);
    addTo(byFirstByte, needle.bytes[0], needle);
    const view = viewOf(needle.bytes);
    for (let offset = 0; offset < STEP; offset++) {
      const hash = hashAt(view, offset);
      isKnownHash[hash] = 1;
      addTo(byHash, hash, { needle, offset });
    }
  }

  return {
    matches(bytes) {
      const found: Match[] = [];
      const view = viewOf(bytes);
      const last = longest === 0 ? -1 : bytes.length - RUN_BYTES;
      for (let at = 0; at <= last; at += STEP) {
        const hash = hashAt(view, at);
        if (isKnownHash[hash] === 0) continue;
        for (const { needle, offset } of byHash.get(hash) ?? []) {
          const start = at - offset;
          const end = start + needle.bytes.length;
          // The last byte settles most cases, also in a long run of the character that a pattern starts with.
          if (start < 0 || end > bytes.length || bytes[end - 1] !== needle.bytes[needle.bytes.length - 1]) continue;
          if (agreesAt(bytes, start, needle.bytes)) found.push({ start, end, replacement: needle.replacement });
        }
      }
      return found.sort((a, b) => a.start - b.start || b.end - a.end);
    },
    unfinishedAt(bytes) {
      for (let start = Math.max(0, bytes.length - longest + 1); start < bytes.length; start++) {
        for (const needle of byFirstByte.get(bytes[start]) ?? []) {
          if (start + needle.bytes.length > bytes.length && agreesAt(bytes, start, needle.bytes)) return start;
        }
      }
      return bytes.length;
    },
  };
}

/** Compares as far as both go. */
function agreesAt(bytes: Buffer, start: number, pattern: Buffer): boolean {
  const length = Math.min(pattern.length, bytes.length - start);
  for (let index = 0; index < length; index++) if (bytes[start + index] !== pattern[index]) return false;
  return true;
}

function addTo<Key, Item>(map: Map<Key, Item[]>, key: Key, item: Item): void {
  const items = map.get(key);
  if (items) items.push(item);
  else map.set(key, [item]);
}
