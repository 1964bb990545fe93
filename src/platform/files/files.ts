import {
  closeSync,
  type Dirent,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { codeOf, orUndefined } from "../../core/errors.ts";
import { newId } from "../../core/log/log.ts";

const MAX_TEXT_BYTES = 4 * 2 ** 20;

/**
 * A text file as people save it, read as clean text: no BOM, LF line ends, UTF-16 decoded. Other bytes become U+FFFD.
 * Undefined if it does not exist. Throws if it cannot be read, or is past `maxBytes`.
 */
export function readText(path: string, maxBytes = MAX_TEXT_BYTES): string | undefined {
  const bytes = readBytes(path, maxBytes);
  return bytes && withPlainLineEnds(decodeText(bytes));
}

/** Like `readText`, for instructions and settings, which must not be garbled: throws if the file is not Unicode text. */
export function readStrictText(path: string, maxBytes = MAX_TEXT_BYTES): string | undefined {
  const bytes = readBytes(path, maxBytes);
  if (!bytes) return undefined;
  try {
    const text = decodeText(bytes, { fatal: true });
    if (!text.includes("\0")) return withPlainLineEnds(text);
  } catch (error) {
    if (codeOf(error) !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
  }
  throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
}

const BYTE_ORDER_MARKS: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

/** UTF-8, or UTF-16 if a BOM says so. The BOM is dropped. With `fatal`, other bytes throw. */
export function decodeText(bytes: Buffer, options?: { fatal: boolean }): string {
  return new TextDecoder(BYTE_ORDER_MARKS[bytes.toString("hex", 0, 2)], options).decode(bytes);
}

function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function readBytes(path: string, maxBytes: number): Buffer | undefined {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat) return undefined;
    if (!stat.isFile()) throw new Error(`${path} is not a regular file.`);
    if (stat.size > maxBytes) throw new Error(`${path} has ${stat.size} bytes, and the limit is ${maxBytes}.`);
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Replaces a file whole, so that a reader or a crash sees either the old content or the new. */
export function writeAtomically(path: string, content: string | Uint8Array, mode = 0o600): void {
  const temporary = `${path}.${newId()}.tmp`;
  try {
    writeFileSync(temporary, content, { mode });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/**
 * The name of the temporary file that an edit is written to. Snapshots skip it, since a killed process can leave one.
 */
export const draftName = (id: string): string => `.gaffer-${id}.tmp`;

/** Matches a path that is relative, or has an empty, `.` or `..` part. */
const NEEDS_RESOLVING = /^(?!\/)|\/\.{0,2}(\/|$)/;

/** Whether `path` is `folder` or lies below it, by name alone. A search asks this for every file, so it must be fast. */
export function isInside(folder: string, path: string): boolean {
  const outer = NEEDS_RESOLVING.test(folder) ? resolve(folder) : folder;
  const inner = NEEDS_RESOLVING.test(path) ? resolve(path) : path;
  return outer === "/" || inner === outer || (inner[outer.length] === "/" && inner.startsWith(outer));
}

/** Each name joined to the folder. None if there is no folder, as when its variable is not set. */
export function pathsIn(folder: string | undefined, names: readonly string[]): string[] {
  return folder ? names.map((name) => join(folder, name)) : [];
}

export function onlyAbsolute(paths: (string | undefined)[]): string[] {
  return paths.flatMap((path) => (path && isAbsolute(path) ? [path] : []));
}

/** Links are followed. Undefined if the path is missing or cannot be looked at. */
export function pathKind(path: string): "folder" | "file" | undefined {
  return orUndefined(() => (statSync(path).isDirectory() ? "folder" : "file"));
}

/** None if the folder is missing or cannot be read. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Links are followed. False for whatever cannot be looked at. */
export function isFile(path: string): boolean {
  return orUndefined(() => statSync(path).isFile()) ?? false;
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** At most the first `length` bytes. */
export function readStart(path: string, length: number): Buffer {
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

export function isInsideAny(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => isInside(folder, path));
}

/** Removes a file, or a folder with all that is in it. A missing path is no error. */
export function removeTree(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

/** The folder itself, then each one above it, up to the root. */
export function withParents(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...withParents(dirname(folder))];
}
