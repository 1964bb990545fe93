// A pull request's description: Gaffer's report in one block, and around it whatever people wrote.
import { type Block, beginMarker, checksumOf, endMarker, findBlock, isEdited, makeBlock } from "./block.ts";

const KEY = "report";
const KEPT_BELOW = "\n\n---\n\n_From an earlier version of this description:_\n\n";

export function findReport(body: string): Block | undefined {
  return findBlock(body, KEY);
}

/** `body` with this report as its block. Nothing is removed but a block that is still as Gaffer wrote it. */
export function withReport(body: string, report: string, note: string): string {
  const block = makeBlock(KEY, report, note);
  const old = findReport(body);
  // At the top, no code block or comment that was left open can swallow it.
  if (!old) return body.trim() ? block + KEPT_BELOW + body : block;
  if (old.checksum === checksumOf(report))
    return old.before + beginMarker(KEY) + old.text + endMarker(old.checksum, note) + old.after;
  const edited = isEdited(old) ? KEPT_BELOW + old.text : "";
  return old.before + block + edited + old.after;
}
