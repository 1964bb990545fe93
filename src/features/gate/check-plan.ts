// Which checks apply to a session, and whether they may run.
import type { Host } from "../../core/extension.ts";
import { type CheckPlan, chooseChecks, detectCheck, NO_CHECK_KNOWN } from "../../verification/index.ts";
import { readCheckChoice } from "./check-choice.ts";
import type { GateOptions } from "./options.ts";
import type { Unproven } from "./unproven-work.ts";

/** Unless the user names others, unproven work keeps the checks that it began with, so that it cannot remove them. */
export function planFor(options: GateOptions, cwd: string, unproven: Unproven | undefined): CheckPlan {
  if (options.checks && options.checks.length === 0 && unproven?.checks.length) {
    return { checks: unproven.checks, detected: unproven.detected };
  }
  const detect = () => detectCheck(cwd, options.processes.env);
  return chooseChecks({ given: options.checks, detect: options.detect ? detect : undefined });
}

/** Why the checks will not run, with the way to change that. `asked` means that the user typed /verify. */
export async function whyChecksCannotRun(
  plan: CheckPlan,
  host: Host,
  options: GateOptions,
  asked: boolean,
): Promise<string | undefined> {
  const command = plan.checks[0]?.command;
  if (options.checks === false) return "Checks are turned off.";
  if (command === undefined) {
    return host.identity.child ? "A child's changes are checked with its parent's." : NO_CHECK_KNOWN;
  }
  if (!plan.detected) return undefined;
  const choice = asked ? "auto" : readCheckChoice(options.state);
  if (choice === "manual") return `\`${command}\` runs here only on /verify. "/checks auto" runs it after each change.`;
  if (choice === "auto") {
    const { decision, reason = "" } = await host.judge("Bash", { command });
    return decision === "deny"
      ? `\`${command}\` is denied. ${reason} Name it with --check to run it anyway.`
      : undefined;
  }
  if ((await host.permit("Bash", { command })) === undefined) return undefined;
  host.signal.throwIfAborted();
  const ways = `--check "${command}", --allowedTools "Bash(${command})" or "/checks auto"`;
  return `\`${command}\` was not allowed to run. Allow it with ${ways}.`;
}
