// The difference between two versions of a file, for people to read.
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";
import type { FileVersion } from "./file-state.ts";

/** `bytes` is absent where they were not stored. */
export interface Side extends FileVersion {
  bytes?: Buffer;
}

export interface Patch {
  /** In git's unified format. */
  text: string;
  /** Lines. Both are 0 if the content was not compared. */
  added: number;
  removed: number;
}

const TIME_LIMIT_MS = 2000;
const MAX_COMPARED_BYTES = 4 * 2 ** 20;

export function patchOf(name: string, before: Side | undefined, after: Side | undefined): Patch {
  const header = [`diff --git a/${name} b/${name}`];
  if (!before) header.push(`new file mode ${after?.mode.toString(8)}`);
  else if (!after) header.push(`deleted file mode ${before.mode.toString(8)}`);
  else if (before.mode !== after.mode) {
    header.push(`old mode ${before.mode.toString(8)}`, `new mode ${after.mode.toString(8)}`);
  }
  const withoutLines = (...more: string[]) => ({ text: `${[...header, ...more].join("\n")}\n`, added: 0, removed: 0 });

  const oldBytes = before ? before.bytes : Buffer.alloc(0);
  const newBytes = after ? after.bytes : Buffer.alloc(0);
  if (!oldBytes || !newBytes) return withoutLines("The content was not stored, so it cannot be compared");
  if (oldBytes.equals(newBytes)) return withoutLines();
  if (oldBytes.includes(0) || newBytes.includes(0)) return withoutLines("Binary files differ");

  if (oldBytes.length + newBytes.length > MAX_COMPARED_BYTES) return withoutLines("The file is too large to compare");

  const oldName = before ? `a/${name}` : "/dev/null";
  const newName = after ? `b/${name}` : "/dev/null";
  const options = { context: 3, timeout: TIME_LIMIT_MS };
  const patch = structuredPatch(oldName, newName, oldBytes.toString(), newBytes.toString(), "", "", options);
  if (!patch) return withoutLines("The change is too large to show");
  const lines = patch.hunks.flatMap((hunk) => hunk.lines);
  const body = formatPatch(patch, FILE_HEADERS_ONLY);
  return {
    text: withoutLines(`--- ${oldName}`, `+++ ${newName}`).text + body.slice(Math.max(0, body.indexOf("\n@@")) + 1),
    added: lines.filter((line) => line.startsWith("+")).length,
    removed: lines.filter((line) => line.startsWith("-")).length,
  };
}
