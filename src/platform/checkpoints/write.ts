// Puts versions of files on disk, exactly, and never through a link.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf } from "../../core/errors.ts";
import { onDisk } from "../files/file-names.ts";
import { withParents } from "../files/files.ts";
import { renameIntoPlace, replaceFile } from "../files/replace-file.ts";
import { scriptsDelivered } from "../process/if-killed.ts";
import {
  type FileState,
  type FileVersion,
  isFolderVersion,
  isLinkVersion,
  isRegularVersion,
  sameStat,
  statAt,
} from "./file-state.ts";

export interface FileWrite {
  path: string;
  /** What the caller saw there. If the file has changed since, it is not written. */
  current: FileState | undefined;
  /** Undefined removes it. */
  version: FileVersion | undefined;
}

/** Gives the bytes of a write's version, or the path of a file that holds them. */
export type ContentLoader = (write: FileWrite) => Promise<Buffer | string | undefined>;

const PERMISSION_BITS = 0o7777;

/** Returns the reason for each path that was not written. A folder that is not empty stays, which is no failure. */
export async function writeVersions(writes: readonly FileWrite[], load: ContentLoader): Promise<Map<string, string>> {
  const failures = new Map<string, string>();
  // A folder is removed after its content, and created before its content.
  const ordered = writes.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const removals = ordered.filter(({ version }) => !version).reverse();
  for (const write of [...removals, ...ordered.filter(({ version }) => version)]) {
    try {
      const needsContent = write.version && !isFolderVersion(write.version);
      const content = needsContent ? await load(write) : "";
      if (content === undefined) throw new Error("its content is no longer stored");
      await scriptsDelivered();
      writeVersion(write, content);
    } catch (error) {
      failures.set(write.path, messageOf(error));
    }
  }
  return failures;
}

/** The first of a path's ancestors that exists and is no real folder, such as a link that leads elsewhere. */
export function obstacleAbove(path: string): string | undefined {
  return withParents(dirname(path)).find((folder) => {
    const state = statAt(folder);
    return state && !isFolderVersion(state);
  });
}

function writeVersion({ path, current, version }: FileWrite, content: Buffer | string): void {
  const obstacle = obstacleAbove(path);
  if (obstacle) throw new Error(`${obstacle} is no longer a folder`);
  const now = statAt(path);
  const isAsSeen = isFolderVersion(current) ? isFolderVersion(now) : sameStat(current, now);
  // Writing a file makes its folders, and writing one name of a hard link changes the others.
  const isExpected = (isFolderVersion(now) && isFolderVersion(version)) || holdsAlready(path, now, content);
  if (!isAsSeen && !isExpected) throw new Error("it changed just now");

  const target = onDisk(path);
  if (!version) {
    if (isFolderVersion(now)) removeIfEmpty(target);
    else fs.rmSync(target, { force: true });
  } else if (isFolderVersion(version)) {
    if (now && !isFolderVersion(now)) fs.rmSync(target);
    fs.mkdirSync(target, { recursive: true });
    fs.chmodSync(target, version.mode & PERMISSION_BITS);
  } else {
    if (isFolderVersion(now)) fs.rmdirSync(target);
    if (isLinkVersion(version)) {
      const destination = typeof content === "string" ? fs.readlinkSync(onDisk(content), "buffer") : content;
      renameIntoPlace(target, (draft) => fs.symlinkSync(destination, draft));
    } else {
      const bytes = typeof content === "string" ? { source: onDisk(content) } : content;
      replaceFile(target, bytes, version.mode & PERMISSION_BITS);
    }
  }
}

function holdsAlready(path: string, state: FileState | undefined, content: Buffer | string): boolean {
  return isRegularVersion(state) && typeof content !== "string" && content.equals(fs.readFileSync(onDisk(path)));
}

function removeIfEmpty(folder: string | Buffer): void {
  try {
    fs.rmdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY" && codeOf(error) !== "EEXIST") throw error;
  }
}
