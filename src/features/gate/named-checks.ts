// The checks that the user has named: with /checks, with a flag or option, by saving one, or in the settings.
import type { CheckSetting } from "../../config/types.ts";
import type { Host } from "../../core/extension.ts";
import { readSavedCheck } from "./check-choice.ts";
import type { GateOptions } from "./options.ts";
import { checkNamed } from "./topics.ts";

export type NamedChecks = ReturnType<typeof createNamedChecks>;

export function createNamedChecks(host: Host, { checks: standing, isGiven, detect, state, services }: GateOptions) {
  let typed: string | undefined;
  let revoke = () => {};
  const current = (): CheckSetting[] | false => (typed === undefined ? standing : [{ command: typed }]);

  function use(command: string | undefined): void {
    typed = command;
    revoke();
    // The harness will run these whatever the mode, so the model may try them first. Plan mode still refuses.
    const exactRules = (current() || []).map((check) => `Bash(${check.command.trim().replaceAll("*", "\\*")})`);
    revoke = services.grant(exactRules, "a check");
  }

  /** A run with no person in it, such as a script's, keeps to the project's checks. */
  function fromEarlier(): string | undefined {
    if (isGiven || !host.attended) return undefined;
    const last = host.log.entries.findLast((entry) => checkNamed.read(entry));
    return (last && checkNamed.read(last)?.command) ?? (detect ? readSavedCheck(state) : undefined);
  }

  use(fromEarlier());
  return {
    current,
    /** The command that came from /checks, in this session or a saved one. */
    typed: () => typed,
    set(command: string | undefined): void {
      use(command);
      host.log.append(checkNamed.note({ command }));
    },
  };
}
