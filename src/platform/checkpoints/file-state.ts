// What is at a path now, and the version of it that a checkpoint records.
import { constants, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { onDisk } from "../files/file-names.ts";

/** A file, symbolic link or folder, exactly as it was. `undefined` stands for nothing at the path. */
export interface FileVersion {
  /** The type and permission bits of `stat`. */
  mode: number;
  /** Names its bytes in the blob store. Absent for a folder, and where the bytes were not read. */
  id?: string;
}

export interface FileState extends FileVersion {
  size: number;
  inode: number;
  /** Times in milliseconds since 1970. `createdAt` is 0 where the file system does not keep it. */
  createdAt: number;
  modifiedAt: number;
  changedAt: number;
  /** When this state was read. */
  readAt: number;
}

/** The clock that stamps files lags `Date.now()`. It advances in ticks of up to 10 ms, and a busy machine can miss one. */
export const CLOCK_LAG_MS = 20;
/** Some file systems keep whole seconds only, and FAT every other one. */
const COARSE_CLOCK_LAG_MS = 2000;

const typeOf = (version: FileVersion | undefined) => (version?.mode ?? 0) & constants.S_IFMT;
export const isFolderVersion = (version: FileVersion | undefined) => typeOf(version) === constants.S_IFDIR;
export const isLinkVersion = (version: FileVersion | undefined) => typeOf(version) === constants.S_IFLNK;
export const isRegularVersion = (version: FileVersion | undefined) => typeOf(version) === constants.S_IFREG;

/** Whether the version says all that is needed to compare it with another. */
export const isExact = (version: FileVersion | undefined) =>
  version === undefined || version.id !== undefined || isFolderVersion(version);

export function sameVersion(a: FileVersion | undefined, b: FileVersion | undefined): boolean {
  return isExact(a) && a?.mode === b?.mode && a?.id === b?.id;
}

export function versionOf(state: FileVersion | undefined): FileVersion | undefined {
  return state && { mode: state.mode, id: state.id };
}

/** Does not follow a link, and does not read the content. Undefined if nothing can be seen at the path. */
export function statAt(path: string): FileState | undefined {
  try {
    const readAt = Date.now();
    const stat = lstatSync(onDisk(path), { throwIfNoEntry: false });
    if (!stat) return undefined;
    const { mode, size, ino: inode, birthtimeMs: createdAt, mtimeMs: modifiedAt, ctimeMs: changedAt } = stat;
    return { mode, size, inode, createdAt, modifiedAt, changedAt, readAt };
  } catch {
    return undefined;
  }
}

/** The bytes of a regular file, or the target of a link. Undefined for anything else, and if it cannot be read. */
export function bytesAt(path: string, state: FileState): Buffer | undefined {
  try {
    if (isLinkVersion(state)) return readlinkSync(onDisk(path), "buffer");
    return isRegularVersion(state) ? readFileSync(onDisk(path)) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether `stat` shows no write between two states. */
export function sameStat(a: FileState | undefined, b: FileState | undefined): boolean {
  return (
    a?.inode === b?.inode &&
    a?.mode === b?.mode &&
    a?.size === b?.size &&
    a?.modifiedAt === b?.modifiedAt &&
    a?.changedAt === b?.changedAt
  );
}

/** A second write within one tick of the clock leaves the times as they are, so such a state must be read again. */
export function isTooRecent({ changedAt, readAt }: FileState): boolean {
  return readAt - changedAt < (changedAt % 1000 === 0 ? COARSE_CLOCK_LAG_MS : CLOCK_LAG_MS);
}

/** Compares the content where both states have it, and otherwise what `stat` says. */
export function hasChanged(before: FileState | undefined, after: FileState | undefined): boolean {
  if (!before || !after) return before !== after;
  return isExact(before) && isExact(after) ? !sameVersion(before, after) : !sameStat(before, after);
}
