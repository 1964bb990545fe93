// Which checks apply to a session, and whether they may run.
import type { Host } from "../../core/extension.ts";
import { detectCheck } from "../../verification/checks/detect.ts";
import { readCheckChoice } from "./check-choice.ts";
import type { Terms, Unproven } from "./ledger.ts";
import type { GateSetup } from "./options.ts";

export type Plan = Pick<Terms, "checks" | "detected">;

/** Unproven work keeps the checks that it began with, so that it cannot remove or replace them. */
export function planFor(setup: GateSetup, cwd: string, unproven: Unproven | undefined): Plan {
  if (setup.checks === false) return { checks: [], detected: false };
  if (setup.checks.length > 0) return { checks: setup.checks, detected: false };
  if (unproven?.checks.length) return { checks: unproven.checks, detected: unproven.detected };
  const command = setup.detect ? detectCheck(cwd) : undefined;
  return { checks: command ? [{ command }] : [], detected: true };
}

/** Why the checks will not run, with the way to change that. `asked` means that the user typed /verify. */
export async function obstacleTo(
  plan: Plan,
  host: Host,
  setup: GateSetup,
  asked: boolean,
): Promise<string | undefined> {
  const command = plan.checks[0]?.command;
  if (setup.checks === false) return "Checks are turned off.";
  if (command === undefined) {
    return host.identity.child
      ? "A child's changes are checked with its parent's."
      : "No check is known. Name one with --check, or under verify.checks in the settings.";
  }
  if (!plan.detected) return undefined;
  const choice = asked ? "auto" : readCheckChoice(setup.state);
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
