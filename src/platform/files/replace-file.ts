// Puts new content into a user's file. A failure or a kill leaves the old content, and nothing beside it.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { codeOf, messageOf } from "../../core/errors.ts";
import { newId } from "../../core/log/log.ts";
import { runIfKilled } from "../process/if-killed.ts";
import { draftName } from "./files.ts";

/** A Buffer is for a name that is not UTF-8. */
type Path = string | Buffer;
/** The bytes, or a file that holds them. */
export type NewContent = Buffer | { source: Path };

const CHUNK_BYTES = 2 ** 20;
const REMOVE = 'command -p rm -f -- "$1"';
// The shell opens the backup first, so the file is not emptied if the backup is gone.
const RESTORE = `command -p cat <"$1" >"$2" && ${REMOVE}`;

/**
 * An existing file stays the same file, and so keeps its owner, hard links and extended attributes, and its mode unless
 * one is given. A new file gets the folder's group and the umask. A symbolic link is replaced, not followed.
 */
export function replaceFile(path: Path, content: NewContent, mode?: number): void {
  const old = fs.lstatSync(path, { throwIfNoEntry: false });
  const file = old?.isFile() ? openToOverwrite(path, old) : undefined;
  if (file !== undefined) {
    withOpen(file, () => overwrite(path, file, content, mode));
    return;
  }
  const replaced = old?.isFile() ? old : undefined;
  const newMode = mode ?? replaced?.mode;
  renameIntoPlace(path, (draftPath) =>
    withOpen(fs.openSync(draftPath, "wx", newMode === undefined ? 0o666 : 0o600), (draft) => {
      fill(draft, content);
      if (replaced) ifPermitted(() => fs.fchownSync(draft, replaced.uid, replaced.gid));
      if (newMode !== undefined) fs.fchmodSync(draft, newMode);
      if (replaced) fs.fdatasyncSync(draft);
    }),
  );
}

/** `create` makes a file or a link at the path that it is given. Missing folders are made only once it has. */
export function renameIntoPlace(path: Path, create: (draft: Buffer) => void): void {
  let nearest = folderOf(path);
  while (!fs.existsSync(nearest)) nearest = folderOf(nearest);
  const draft = draftIn(nearest);
  runIfKilled(REMOVE, draft);
  try {
    create(draft);
    fs.mkdirSync(folderOf(path), { recursive: true });
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Undefined for a read-only file or a running program, which only a rename can replace. */
function openToOverwrite(path: Path, old: fs.Stats): number | undefined {
  try {
    return fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_NOFOLLOW);
  } catch (error) {
    // A rename would cut hard links.
    if (old.nlink === 1 && (codeOf(error) === "EACCES" || codeOf(error) === "ETXTBSY")) return undefined;
    throw error;
  }
}

function overwrite(path: Path, file: number, content: NewContent, mode: number | undefined): void {
  const oldMode = fs.fstatSync(file).mode;
  const put = (what: NewContent, wantedMode: number) => {
    fill(file, what);
    // Even an unchanged mode is set, since a write clears the setuid and setgid bits.
    ifPermitted(() => fs.fchmodSync(file, wantedMode));
    fs.fdatasyncSync(file);
  };
  const backup = backUp(path);
  runIfKilled(RESTORE, backup, path);
  try {
    put(content, mode ?? oldMode);
  } catch (error) {
    try {
      put({ source: backup }, oldMode);
    } catch {
      runIfKilled(":");
      throw new Error(`Writing ${path} failed: ${messageOf(error)}. Its old content is in ${backup}.`);
    }
    fs.rmSync(backup);
    throw error;
  }
  fs.rmSync(backup);
}

/** The copy is beside the file, or in the system's temporary folder if the file's own cannot be written. */
function backUp(path: Path, folder = folderOf(path)): Buffer {
  const backup = draftIn(folder);
  runIfKilled(REMOVE, backup);
  try {
    withOpen(fs.openSync(backup, "wx", 0o600), (file) => {
      fill(file, { source: path });
      fs.fdatasyncSync(file);
    });
    return backup;
  } catch (error) {
    if (fs.existsSync(backup)) fs.rmSync(backup);
    const temporary = Buffer.from(tmpdir());
    const isReadOnly = ["EACCES", "EPERM", "EROFS"].includes(codeOf(error) ?? "");
    if (isReadOnly && !folder.equals(temporary)) return backUp(path, temporary);
    throw error;
  }
}

/** The file is cut to length last, so that the old content can be put back without new space on the disk. */
function fill(file: number, content: NewContent): void {
  let length = 0;
  const append = (bytes: Buffer) => {
    for (let done = 0; done < bytes.length; ) done += fs.writeSync(file, bytes, done, undefined, length + done);
    length += bytes.length;
  };
  if (Buffer.isBuffer(content)) append(content);
  else {
    withOpen(fs.openSync(content.source, "r"), (source) => {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, fs.fstatSync(source).size + 1));
      for (let size = fs.readSync(source, chunk); size > 0; size = fs.readSync(source, chunk)) {
        append(chunk.subarray(0, size));
      }
    });
  }
  fs.ftruncateSync(file, length);
}

function withOpen(file: number, use: (file: number) => void): void {
  try {
    use(file);
  } finally {
    fs.closeSync(file);
  }
}

/** Only root may give a file away, and only its owner may set its mode. */
function ifPermitted(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (codeOf(error) !== "EPERM") throw error;
  }
}

// Latin-1 has one character for each byte, so any name passes through it unchanged.
function folderOf(path: Path): Buffer {
  return Buffer.from(dirname(Buffer.from(path).toString("latin1")), "latin1");
}

function draftIn(folder: Buffer): Buffer {
  return Buffer.from(join(folder.toString("latin1"), draftName(newId().slice(0, 8))), "latin1");
}
