// `gaffer completion`. The script that it prints asks Gaffer at each Tab, so an upgrade needs no new script.
import { oneLine, printable } from "../../core/util/text.ts";
import { EXIT } from "../exit-code.ts";
import type { Subcommands } from "../grammar.ts";
import { SCRIPTS } from "./scripts.ts";
import { suggest } from "./suggest.ts";

export function completionCommand(subcommands: Subcommands) {
  return async (shell: keyof typeof SCRIPTS, flags: { word?: string[] }): Promise<number> => {
    process.stdout.write(flags.word ? await answer(subcommands, flags.word) : SCRIPTS[shell]);
    return EXIT.ok;
  };
}

/** The first line is `files`, `folders` or `words`. Each further one is a word, a tab and its description. */
async function answer(subcommands: Subcommands, words: string[]): Promise<string> {
  const found = await suggest(subcommands, words);
  if (typeof found === "string") return `${found}\n`;
  const lines = found.map(({ word, description = "" }) => `${word}\t${oneLine(printable(description), 80)}\n`);
  return `words\n${lines.join("")}`;
}
