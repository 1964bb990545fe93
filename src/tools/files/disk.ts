// Finding and saving the user's files.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, messageOf } from "../../core/errors.ts";
import { replaceFile } from "../../platform/files/replace-file.ts";

/** The largest file that is held in memory whole, and so the largest that can be changed. */
export const MAX_FILE_BYTES = 16 * 2 ** 20;

export function digestOf(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("base64url").slice(0, 22);
}

/** Undefined if nothing is there. Throws for all but a regular file, since opening a FIFO or a device can hang. */
export function statFile(path: string): fs.Stats | undefined {
  let stat: fs.Stats | undefined;
  try {
    stat = fs.statSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    if (codeOf(error) === "ELOOP") throw new Error(`${path} leads into a cycle of symbolic links.`);
    if (codeOf(error) === "ENOTDIR") throw new Error(`${path} cannot exist: one of its folders is a file.`);
    throw error;
  }
  if (stat.isDirectory()) throw new Error(`${path} is a folder. List it with Glob.`);
  if (!stat.isFile()) throw new Error(`${path} is a pipe, socket or device, not a regular file.`);
  return stat;
}

/** Where a path ends up after all links, also when its file does not exist yet. */
export function targetOf(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path);
  const folder = targetOf(dirname(path));
  const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink) return join(folder, basename(path));
  const next = resolve(folder, fs.readlinkSync(path));
  if (next === path) throw new Error(`${path} leads into a cycle of symbolic links.`);
  return targetOf(next);
}

/** Writes to a real path, unless it no longer holds `oldBytes`, which is undefined for a new file. */
export function saveFile(target: string, oldBytes: Buffer | undefined, bytes: Buffer): void {
  const now = statFile(target) && fs.readFileSync(target);
  const isUnchanged = now && oldBytes ? now.equals(oldBytes) : now === oldBytes;
  if (!isUnchanged) throw new Error(`${target} has changed just now. Read it again, then redo your change.`);
  try {
    replaceFile(target, bytes);
  } catch (error) {
    throw now ? error : new Error(`${target} could not be created: ${messageOf(error)}`);
  }
}
