// Puts new content into a user's file. A failure or a kill leaves the old content, and nothing beside it.
import { once } from "node:events";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { codeOf, messageOf } from "../../core/errors.ts";
import { newId } from "../../core/log.ts";
import { draftName } from "../../platform/files.ts";
import type { Workbench } from "../workbench.ts";
import { statFile } from "./disk.ts";

interface Change {
  /** A real path. */
  target: string;
  /** What the file held when the change was planned. Undefined for a new file. */
  oldBytes: Buffer | undefined;
  bytes: Buffer;
}

/** Keeps the file's mode, owner, extended attributes and hard links. */
export async function saveFile(bench: Workbench, change: Change): Promise<void> {
  const stat = statFile(change.target);
  if (stat && stat.nlink > 1) return overwrite(bench, change, stat);
  try {
    await swap(bench, change, stat);
  } catch (error) {
    if (!stat) throw new Error(`${change.target} could not be created: ${messageOf(error)}`);
    // There is no draft, its owner is not ours to set, or the file is a mount point.
    if (!["ENOENT", "EACCES", "EPERM", "EBUSY"].includes(codeOf(error) ?? "")) throw error;
    await overwrite(bench, change, stat);
  }
}

/** Renames a draft into place, so that a reader sees the old content or the new, never a mix. */
async function swap(bench: Workbench, change: Change, old: fs.Stats | undefined): Promise<void> {
  const { target, bytes } = change;
  const draft = join(nearestFolder(target), draftName(newId().slice(0, 8)));
  // The draft of an existing file starts as a copy, since Node cannot read extended attributes or access lists.
  // If the copy fails, there is no draft to open, and the file is changed in place.
  const remove = 'command -p rm -f -- "$1"';
  const first = old ? `command -p cp -a -- "$2" "$1" || ${remove}` : ":";
  const dismiss = await startGuard(bench, { first, ifKilled: remove }, [draft, target]);
  try {
    const file = fs.openSync(draft, old ? fs.constants.O_WRONLY | fs.constants.O_NOFOLLOW : "wx");
    try {
      fs.ftruncateSync(file);
      fs.writeFileSync(file, bytes);
      if (old) {
        fs.fchownSync(file, old.uid, old.gid);
        fs.fchmodSync(file, old.mode);
      }
      fs.fdatasyncSync(file);
    } finally {
      fs.closeSync(file);
    }
    checkUnchanged(change);
    fs.mkdirSync(dirname(target), { recursive: true });
    fs.renameSync(draft, target);
  } finally {
    dismiss();
    fs.rmSync(draft, { force: true });
  }
}

/** For a file that must stay the same file. The old content waits in a copy until the write is complete. */
async function overwrite(bench: Workbench, change: Change, old: fs.Stats): Promise<void> {
  const { target, oldBytes = Buffer.alloc(0), bytes } = change;
  const copy = join(bench.state.dir("session", "backup"), `${newId().slice(0, 8)}${basename(target).slice(-60)}`);
  fs.writeFileSync(copy, oldBytes, { mode: 0o600, flush: true });
  const ifKilled = '[ ! -e "$1" ] || command -p cat -- "$1" > "$2"';
  const dismiss = await startGuard(bench, { first: ":", ifKilled }, [copy, target]);
  const put = (content: Buffer) => {
    fs.writeFileSync(target, content, { flag: "r+", flush: true });
    fs.truncateSync(target, content.length);
    // A write clears the setuid and setgid bits. Only the owner may set them again.
    if (fs.statSync(target).mode !== old.mode) succeeds(() => fs.chmodSync(target, old.mode));
  };
  let isIntact = true;
  try {
    checkUnchanged(change);
    try {
      put(bytes);
    } catch (error) {
      isIntact = succeeds(() => put(oldBytes));
      if (isIntact) throw error;
      throw new Error(`Writing ${target} failed: ${messageOf(error)}. Its old content is in ${copy}.`);
    }
  } finally {
    dismiss();
    if (isIntact) fs.rmSync(copy);
  }
}

/**
 * Starts a shell that runs `first`, and then waits on a pipe from this process. If the pipe closes before the returned
 * function is called, we were killed, and it runs `ifKilled`. Both scripts get `args` as $1 and $2.
 */
async function startGuard({ processes }: Workbench, scripts: { first: string; ifKilled: string }, args: string[]) {
  const script = `trap '' TERM PIPE; ${scripts.first}; echo; read -r line || { ${scripts.ifKilled}; }`;
  const command = ["/bin/sh", "-c", script, "sh", ...args];
  const child = processes.spawn({ command, cwd: "/", stdio: ["pipe", "pipe", "ignore"] });
  const { stdin, stdout } = child.process;
  stdin?.on("error", () => {});
  await Promise.race([child.exited, once(stdout as Readable, "data")]);
  return () => void stdin?.end("done\n");
}

function checkUnchanged({ target, oldBytes }: Change): void {
  const now = statFile(target) && fs.readFileSync(target);
  if (now && oldBytes ? now.equals(oldBytes) : now === oldBytes) return;
  throw new Error(`${target} has changed just now. Read it again, then redo your change.`);
}

/** A new file's folders are made last, so that a failed write leaves none behind. */
function nearestFolder(path: string): string {
  const folder = dirname(path);
  return fs.existsSync(folder) ? folder : nearestFolder(folder);
}

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
