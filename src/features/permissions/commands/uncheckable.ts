// A command whose text does not show what it runs cannot be checked against a Bash deny or ask rule.
import type { PermissionDecision } from "../../../core/tools/call.ts";
import { oneLine } from "../../../core/util/text.ts";
import type { HiddenProgram, Script } from "../../../platform/shell/index.ts";
import { mayComputeSubcommand } from "../rules/command-rules.ts";
import type { Rule } from "../rules/rules.ts";

const EXPLANATIONS: Record<HiddenProgram["kind"], { cause: string; advice: string }> = {
  name: {
    cause: "runs a program whose name is worked out at run time",
    advice: "Write the program's name out, with no variable, substitution or alias in its place.",
  },
  unquoted: {
    cause: "has an unquoted variable or substitution that could become the program",
    advice: "Put double quotes around it, or write its value out.",
  },
  code: {
    cause: "runs shell code that is put together at run time",
    advice: `Write the commands out. To give a value to a nested shell, pass it as an argument: sh -c 'wc "$1"' sh "$file".`,
  },
  input: {
    cause: "runs whatever shell code it gets on its input",
    advice: "Run those commands directly.",
  },
};

/** `guards` are the deny and ask rules for the shell tool. Only a person can let such a command past them. */
export function uncheckable(script: Script, guards: readonly Rule[]): PermissionDecision | undefined {
  const rule = guards.find(({ kind }) => kind === "deny") ?? guards[0];
  if (!rule) return undefined;
  const ask = (what: string, { kind, text, source }: Rule, advice: string): PermissionDecision => ({
    decision: "ask",
    reason: `${what}, so the ${kind} rule ${text} of ${source} cannot be checked. ${advice}`,
  });
  if (!script.complete) return ask("The command cannot be parsed", rule, "Correct its syntax, or split it up.");
  const [hidden] = script.hiddenPrograms;
  if (hidden) {
    const { cause, advice } = EXPLANATIONS[hidden.kind];
    return ask(`\`${oneLine(hidden.written, 200)}\` ${cause}`, rule, advice);
  }
  for (const guard of guards) {
    const command = script.commands.find((one) => mayComputeSubcommand(guard.specifier ?? "", one));
    const what = `\`${oneLine(command?.written ?? "", 200)}\` has an argument that is worked out at run time`;
    if (command) return ask(what, guard, "Write that argument out.");
  }
  return undefined;
}
