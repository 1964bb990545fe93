// What a shell command would do, as far as its text shows. Nothing here touches the disk or runs anything.
import { parseScript } from "./parse.ts";
import { onlyReads } from "./read-only.ts";

export { filesOf, writes } from "./operands.ts";
export { parseScript } from "./parse.ts";
export { onlyReads } from "./read-only.ts";
export type { FileUse, HiddenProgram, Script, SimpleCommand } from "./script.ts";
export type { Word } from "./words.ts";

/** True only when every part of the command is known to change nothing. */
export function isReadOnly(command: string): boolean {
  const { commands, redirects, plain } = parseScript(command, { cwd: "/", env: { HOME: "/" } });
  return plain && commands.every(onlyReads) && redirects.every(({ access }) => access === "read");
}
