// What a shell command would do, as far as its text shows. Nothing here touches the disk or runs anything. `parse/`
// flattens a script into simple commands, `effects/` says which files each reads or writes, and `recursive/` describes
// the programs that go through whole folders.

import { onlyReads } from "./effects/read-only.ts";
import { parseScript } from "./parse/parse.ts";

export { filesOf, writes } from "./effects/operands.ts";
export { onlyReads } from "./effects/read-only.ts";
export { parseScript } from "./parse/parse.ts";
export type { FileUse, HiddenProgram, Script, SimpleCommand } from "./parse/script.ts";
export type { Word } from "./parse/words.ts";

/** True only when every part of the command is known to change nothing. */
export function isReadOnly(command: string): boolean {
  const { commands, redirects, plain } = parseScript(command, { cwd: "/", env: { HOME: "/" } });
  return plain && commands.every(onlyReads) && redirects.every(({ access }) => access === "read");
}
