// What every ecosystem's installer is written in.
import { dirname, join } from "node:path";
import { orUndefined } from "../../../core/errors.ts";
import { readText } from "../../../platform/files/files.ts";
import type { Environment } from "../../../platform/process/spawn.ts";

export interface Command {
  words: string[];
  cwd: string;
  env?: Environment;
  /** What to call it in a message, if its words are too long for that. */
  name?: string;
  /** The checks may well pass without it, so its failure is only worth a warning. */
  isOptional?: boolean;
}

export interface Ecosystem {
  /** A folder with one of these files is a project. */
  manifests: string[];
  /** These show that a folder below the working folder is installed by itself. */
  lockFiles: string[];
  /** Where the project in `folder` is installed, if that can be a workspace above it. */
  rootOf?(top: string, folder: string): string;
  /** None if the project declares nothing to install. */
  commands(root: string, env: Environment): Command[];
  /** It only fills the tool's own cache, as the checks would do too, and is too slow to run again for them. */
  onlyFetches?: true;
}

export const textIn = (folder: string, name: string) => orUndefined(() => readText(join(folder, name))) ?? "";

export const commandIn = (cwd: string, text: string): Command => ({ words: text.split(" "), cwd });

/** From `folder` up to `top`. */
export function upTo(top: string, folder: string): string[] {
  return folder === top ? [top] : [folder, ...upTo(top, dirname(folder))];
}
