// Lets commands use the user's shell functions and aliases.
import { unlessAborted } from "../../../core/util/abort.ts";
import { userShell } from "../../../platform/process/bash.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { parseScript, type SimpleCommand } from "../../../platform/shell/index.ts";
import { quoted } from "../../../platform/shell/quote.ts";
import type { ToolDependencies } from "../../dependencies.ts";
import { freeNamesIn } from "./names.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";
import { CALLER, standIns } from "./stand-ins.ts";

export interface UserDefinitions {
  /** Bash code to run before the command. */
  script: string;
  /** For the command's result: what each of its aliases stands for. */
  notes: string[];
}

export const NO_DEFINITIONS: UserDefinitions = { script: "", notes: [] };

/** The start-up files are read when a command first names something that is neither a program nor a builtin. */
export function userDefinitions(dependencies: ToolDependencies, overlay: Environment, warn: (text: string) => void) {
  const { host, sandboxed } = dependencies;
  const { env } = sandboxed;
  const shell = userShell(env, dependencies.cwd);
  let taking: Promise<Snapshot | undefined> | undefined;

  /** Throws if an alias hides a command that a rule denies or asks about. */
  return async (command: string, cwd: string, signal: AbortSignal): Promise<UserDefinitions> => {
    const free = freeNamesIn(command, cwd, env);
    if (free.length === 0) return NO_DEFINITIONS;
    if (free.includes(CALLER))
      throw new Error(`Not run: ${CALLER} is Gaffer's own. Call the function or alias itself.`);
    taking ??= takeSnapshot(shell, sandboxed, overlay, warn);
    const snapshot = await unlessAborted(taking, signal);
    const names = free.filter((name) => snapshot?.aliases.has(name) || snapshot?.functions.has(name));
    if (!snapshot || names.length === 0) return NO_DEFINITIONS;

    const aliases = names.filter((name) => snapshot.aliases.has(name));
    const notes = aliases.map((name) => `[${name} is the user's alias for: ${snapshot.aliases.get(name)}]`);
    if (aliases.length > 0) {
      const meant = writtenOut(command, aliases, snapshot.aliases, { cwd, env });
      const { decision, reason = "" } = await host.judge("Bash", { command: meant });
      if (decision === "deny") throw new Error([`Not run. ${reason}`, ...notes].join("\n"));
      if (decision === "ask")
        throw new Error(["Not run: this needs approval. Write the alias out.", ...notes].join("\n"));
    }
    return { script: standIns(names, shell, snapshot), notes };
  };
}

/** The command with these aliases replaced, and in their text any further one. It is for the rules, and is never run. */
function writtenOut(
  command: string,
  names: readonly string[],
  aliases: Snapshot["aliases"],
  place: { cwd: string; env: Environment },
  used: readonly string[] = [],
): string {
  let result = command;
  for (const { words, written } of parseScript(command, place).commands) {
    const name = words[0]?.text ?? "";
    if (!names.includes(name) || used.includes(name)) continue;
    const meaning = writtenOut(aliases.get(name) ?? "", [...aliases.keys()], aliases, place, [...used, name]);
    const whole = withName(meaning, { words, written });
    // In place where that is sure, so that a `cd` in the alias counts for what follows it.
    const parts = result.split(written);
    const inPlace = parts.join(whole);
    const isSure = parts.length === 2 && !parseScript(inPlace, place).commands.some((one) => one.written === written);
    result = isSure ? inPlace : `${whole}\n${result}`;
  }
  return result;
}

/** The command with `meaning` in the place of its name. An argument that is spelled like the name stays. */
function withName(meaning: string, { words, written }: Pick<SimpleCommand, "words" | "written">): string {
  const [name, ...args] = words.map(({ text }) => text);
  const typed = Array.from(written.matchAll(/(\\\n|\S)+/g));
  const found = typed.find(([word]) => word.replace(/\\\n|\$?["']|\\/g, "") === name);
  if (!found) return [meaning, ...args.map(quoted)].join(" ");
  return written.slice(0, found.index) + meaning + written.slice(found.index + found[0].length);
}
