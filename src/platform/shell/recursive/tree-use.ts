// How a command uses the files below a folder.
import type { Word } from "../parse/words.ts";

export interface TreeEntry {
  name: string;
  /** As the program would print it: the operand, and the way down from there. */
  path: string;
  /** 0 for the operand itself. */
  depth: number;
  isFolder: boolean;
  /** A link that the program does not follow. */
  isLink: boolean;
}

/** Whether the program acts on an entry, and whether it goes into it. */
export interface Choice {
  uses: boolean;
  enters: boolean;
}

/** A harmless command that prints, with a NUL after each, the files that another command would read. */
export interface ListCommand {
  program: "rg" | "git";
  args: string[];
  /** Whether the names are relative to the top of the repository. */
  fromTop?: true;
  /** What to ask instead if it fails. */
  fallback?: ListCommand;
}

export interface TreeUse {
  roots: Word[];
  folders: string[];
  /** With `list` only names are printed. A `move` takes files to where a rule may no longer cover them. */
  access: "list" | "read" | "write" | "remove" | "move";
  followsLinks: boolean;
  choose(entry: TreeEntry): Choice;
  /** For programs that choose by ignore files or by history. It takes the place of `choose`. */
  listing?: ListCommand;
  /** Where it puts the files: `inside` that folder if it is one, `as` that very path, or inside with their whole `path`. */
  copy?: { to: Word; how: "inside" | "as" | "path" };
  /** How to make this program leave a file out, with NAME for its name and PATH for its path. */
  exclusion?: string;
}

/** A TreeUse whose other fields get their defaults. */
export type PartialTreeUse = Pick<TreeUse, "roots" | "access"> & Partial<TreeUse>;
