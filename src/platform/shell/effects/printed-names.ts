// Files whose names one command prints for another, as in `find . | xargs cat`.

import { TAKES_NAMES } from "../parse/parse.ts";
import type { FileUse, Script } from "../parse/script.ts";
import { filesOf, takesNoFiles, writes } from "./operands.ts";

/** What the script does to files whose names it gets from another command. Undefined if it takes no such names. */
export function useOfPrintedNames({ commands, redirects }: Script): "read" | "write" | undefined {
  const takers = commands.filter((command) => {
    const { words, hasHiddenArgs } = command;
    const takesFromInput = words.some(
      ({ text }) => TAKES_NAMES.test(text) && !/^(xargs|parallel|read\w*|mapfile)$/.test(text),
    );
    const isShellWord = /^(read|mapfile|readarray|test|\[|xargs|export|local|ls)$/.test(words[0]?.text ?? "");
    return (
      !takesNoFiles(command) &&
      !isShellWord &&
      (hasHiddenArgs || takesFromInput || words.some(({ computed }) => computed))
    );
  });
  const redirected = redirects.filter(({ word }) => word.computed);
  if (takers.length + redirected.length === 0) return undefined;
  const unseen = { text: "unseen", known: false, glob: false, computed: "text" as const };
  const uses = takers.flatMap((command) =>
    filesOf(command.hasHiddenArgs ? { ...command, words: [...command.words, unseen] } : command),
  );
  return [...uses, ...redirected].some((use) => use.word.computed && writes(use)) ? "write" : "read";
}

/** The paths in `echo name | xargs cat`, where the arguments of `echo` end up being opened as files. */
export function printedNames(script: Script): FileUse[] {
  const printing = script.commands.filter((command) => command.printsArguments && takesNoFiles(command));
  const access = printing.length > 0 ? useOfPrintedNames(script) : undefined;
  if (!access) return [];
  return printing.flatMap(({ words, folders }) =>
    words
      .slice(1)
      .flatMap((word) =>
        word.text
          .split(/\s+|\\[n0]/)
          .map((text): FileUse => ({ word: { ...word, text }, folders, access, ifPresent: true })),
      ),
  );
}
