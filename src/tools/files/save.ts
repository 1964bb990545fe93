// Writes a planned change, unless the file has changed since it was planned.
import { readFileSync } from "node:fs";
import { messageOf } from "../../core/errors.ts";
import { replaceFile } from "../../platform/replace-file.ts";
import { statFile } from "./disk.ts";

/** `target` is a real path. `oldBytes` is what it held when the change was planned, or undefined for a new file. */
export function saveFile(target: string, oldBytes: Buffer | undefined, bytes: Buffer): void {
  const now = statFile(target) && readFileSync(target);
  const isUnchanged = now && oldBytes ? now.equals(oldBytes) : now === oldBytes;
  if (!isUnchanged) throw new Error(`${target} has changed just now. Read it again, then redo your change.`);
  try {
    replaceFile(target, bytes);
  } catch (error) {
    throw now ? error : new Error(`${target} could not be created: ${messageOf(error)}`);
  }
}
