// The folder that holds all scratch copies of a user. Every sandbox hides it, as a copy holds its checkout's secrets.
import { lstatSync, mkdirSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import type { Environment } from "../process/spawn.ts";
import { realPath } from "./real-path.ts";

export function scratchFolder(env: Environment): string {
  return join(realPath(env.TMPDIR || tmpdir()), `gaffer-scratch-${process.getuid?.()}`);
}

/** Creates the folder. Throws if another user has taken its name, or has put a link there. */
export function makeScratchFolder(env: Environment): string {
  const folder = scratchFolder(env);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (lstatSync(folder).uid !== process.getuid?.()) throw new Error(`${folder} belongs to another user.`);
  return folder;
}

/** A sandbox can hide only a folder that exists, and that stays. So this one is given an entry that no one removes. */
export function keepScratchFolder(env: Environment): void {
  orUndefined(() => mkdirSync(join(makeScratchFolder(env), "keep"), { recursive: true, mode: 0o700 }));
}

export function removeScratchFolderIfEmpty(env: Environment): void {
  orUndefined(() => rmdirSync(scratchFolder(env)));
}
