// What parsing a script yields.
import type { Word } from "./words.ts";

export interface SimpleCommand {
  /** The program and its arguments, without wrappers such as `timeout 5`. */
  words: Word[];
  /** As typed, with quotes and wrappers, but without assignments and redirects. */
  written: string;
  /** The assignments before it, apart from harmless ones such as NO_COLOR=1 and NODE_ENV=test. */
  assignments: string[];
  /** Gets further arguments that the script does not show, as from xargs. */
  hasHiddenArgs: boolean;
  /** Started by another command, such as `sudo` or `sh -c`, which is listed too. */
  indirect: boolean;
  /** Every folder that it may run in. */
  folders: string[];
  /** Its input comes from a pipe or a redirect. */
  hasInput: boolean;
  /** What it prints may become another command's arguments, as before `| xargs` or within `$(…)`. */
  printsArguments: boolean;
}

export interface FileUse {
  word: Word;
  /** Every folder that the word may be relative to. */
  folders: string[];
  /**
   * `replace` is a write that reaches all that a folder holds. The last two are arguments that may not
   * be files at all: with `pass` the program at most reads it, and with `unknown` it may do anything.
   */
  access: "read" | "write" | "replace" | "pass" | "unknown";
  /** It may be any text, so it counts only if there is such a file. */
  ifPresent?: true;
  /** It may also be relative to the top of the repository, as in `git show HEAD:path`. */
  fromTop?: true;
}

/** A place where the script runs something that its text does not name. */
export interface HiddenProgram {
  written: string;
  /**
   * The program's `name` is computed, or the `code` that a shell runs is, or a shell runs its `input`, or an
   * `unquoted` expansion can become several words, of which one is taken for the program.
   */
  kind: "name" | "code" | "input" | "unquoted";
}

export interface Script {
  commands: SimpleCommand[];
  redirects: FileUse[];
  /** Paths that are no command's argument: in an assignment, a `for` list, or code in another language. */
  mentions: FileUse[];
  hiddenPrograms: HiddenProgram[];
  /** Whether it may turn on shell options by which globs match more, such as dotglob and globstar. */
  widensGlobs: boolean;
  /** False if it did not parse, or has syntax whose effect the fields above do not show, such as a function. */
  plain: boolean;
  /** False if some of it could not be read, so that commands may be missing. */
  complete: boolean;
}
