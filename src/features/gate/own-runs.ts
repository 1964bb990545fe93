// The model's own runs of a check's command. The harness makes them as it would the check, so they count.
import type { Services } from "../../core/services.ts";
import { claimJudged, runAsCheck } from "../../verification/index.ts";
import type { GateContext } from "./context.ts";

export function runAsCheckFor(gate: GateContext): NonNullable<Services["runAsCheck"]> {
  const { host, options, tracker } = gate;
  return async (command, { callId, cwd, signal, detached, onOutput }) => {
    const plan = gate.plan();
    const check = plan.checks.find((one) => one.command.trim() === command.trim());
    if (!check || cwd !== host.identity.cwd) return undefined;
    // A result counts only for a tree. Where none can be taken, this is a command like any other.
    const trees = await tracker.trees().catch(() => undefined);
    if (!trees || !(await trees.snapshot().catch(() => undefined))) return undefined;
    // Two runs of a suite in one checkout can spoil each other.
    await gate.background?.pause();
    const { state, processes, ignore } = options;
    const request = { ...plan, cwd, trees, state, processes, ignore, signal, detached, onOutput };
    const running = runAsCheck({ ...request, checkProcesses: options.checkProcesses() }, check);
    gate.unfinishedRuns.add(running);
    const result = await running.finally(() => gate.unfinishedRuns.delete(running));
    if (!detached.aborted) gate.ownRuns.set(callId, check.command);
    return result;
  };
}

/** Whether the model's last calls were its runs of all the checks. Then nothing can have mended a failure since. */
export function hasJustRunChecks({ host, plan, ownRuns }: GateContext): boolean {
  const ran = new Set<string>();
  for (const entry of host.log.entries.toReversed()) {
    if (entry.type === "terminal" || claimJudged.read(entry)) break;
    if (entry.type !== "intent") continue;
    const command = ownRuns.get(entry.callId);
    if (command === undefined) break;
    ran.add(command);
  }
  return plan().checks.every(({ command }) => ran.has(command));
}
