// ripgrep's output lines, as the model reads them.

import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";

const MAX_LINE_BYTES = 600;
const BYTES_BEFORE_HIT = 200;

/** From `path NUL count`. */
export function formatCount(cwd: string, record: Buffer): string {
  const [path = "", amount] = record.toString().trimEnd().split("\0");
  return `${shown(cwd, path)}:${amount}`;
}

/** From `path NUL line:column:text` for a match, and `path NUL line-text` for context. Any other line is passed on. */
export function formatLine({ cwd, host }: ToolDependencies, record: Buffer, numbered: boolean): string {
  const pathEnd = record.indexOf(0);
  const position = /^(\d+)(?::(\d+):|-)/.exec(record.toString("latin1", pathEnd + 1, pathEnd + 48));
  if (pathEnd < 0 || !position) return around(record, 0, host.redact);
  const [prefix, line, column] = position;
  const place = [shown(cwd, record.toString("utf8", 0, pathEnd)), ...(numbered ? [line] : [])];
  const text = around(record.subarray(pathEnd + 1 + prefix.length), Number(column ?? 1) - 1, host.redact);
  return [...place, text].join(column ? ":" : "-");
}

/** A long line is cut to the part around its first hit. It is redacted first, or the cut could leave half a secret. */
function around(original: Buffer, column: number, redact: (text: string) => string): string {
  if (original.length <= MAX_LINE_BYTES) return original.toString().replace(/\r$/, "");
  const line = Buffer.from(redact(original.toString()));
  const hit = Buffer.byteLength(redact(original.toString("utf8", 0, column)));
  const start = column < original.length ? Math.max(0, Math.min(hit, line.length) - BYTES_BEFORE_HIT) : 0;
  const end = start + MAX_LINE_BYTES;
  // A cut can fall inside a character.
  const part = line.toString("utf8", start, end).replace(/^\uFFFD+|[\uFFFD\r]+$/g, "");
  return `${start > 0 ? "…" : ""}${part}${end < line.length ? "…" : ""} [long line cut]`;
}
