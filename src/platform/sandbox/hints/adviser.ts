// Decides when the user is shown a hint. Each is shown once.
import { listOf } from "../../../core/util/text.ts";
import type { Child, Processes, Program } from "../../process/spawn.ts";
import { textOf } from "../credentials/clean-copy.ts";
import { agentVariables } from "../credentials/variables.ts";
import type { AccessRule } from "../policy/access-rules.ts";
import { hookScripts } from "../policy/own-files.ts";
import type { SandboxRequest } from "../request.ts";
import { nameOf, variableHints, watchForFailure } from "./hints.ts";

/** A hook that exits with this refuses something, and has not failed. */
const REFUSAL = 2;
const OF_FILES = "It ran in the sandbox. If it needs more files, see sandbox.readable and sandbox.writable.";

/** `variables` are those that `dispatch.workerEnv` could give back. */
export async function createAdviser(
  request: SandboxRequest,
  { env, redactor }: Processes,
  variables: readonly string[],
) {
  const { config, cwd, warn, onHint } = request;
  const unusual = variables.filter((name) => !agentVariables(config).includes(name));
  const ofVariables =
    unusual.length > 0 ? [`It ran without ${listOf(unusual)}. If it needs one, name it in dispatch.workerEnv.`] : [];
  const unreadScripts = variables.length > 0 ? await hookScripts(config, cwd, env) : [];
  const told = new Set<string>();

  function tell(subject: string, hints: readonly string[], say = onHint ?? warn): void {
    for (const hint of hints.filter((one) => !told.has(one))) {
      told.add(hint);
      say(`${subject}: ${hint}`);
    }
  }
  const subjectOf = ({ command }: Program) => nameOf(redactor.redact(command));

  return {
    /**
     * Warns before a hook or server starts, as it may silently do nothing without its key. `own` are the variables that
     * were removed from its own settings.
     */
    checkVariables(program: Program, own: readonly string[]) {
      const text = [program.command, own].flat().join(" ");
      tell(subjectOf(program), variableHints(text, [...new Set([...variables, ...own])]));
      for (const path of unreadScripts.splice(0)) tell(path, variableHints(textOf(path) ?? "", variables));
    },
    watch(child: Child, program: Program, rules: readonly AccessRule[], isHookOrServer: boolean) {
      const isConfined = rules.length > 0;
      const offline = isConfined && config.settings.sandbox?.network === false;
      watchForFailure(child, program, { rules, variables, offline }, (hints, code) => {
        const subject = subjectOf(program);
        if (hints.length > 0 || code === undefined) tell(subject, hints);
        else if (isHookOrServer && code !== REFUSAL) tell(subject, [...ofVariables, ...(isConfined ? [OF_FILES] : [])]);
        // Most checks fail for other reasons, so this guess is a warning and is not added to the check's result.
        else if (onHint) tell(subject, ofVariables, warn);
      });
    },
  };
}
