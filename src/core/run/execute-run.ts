// One run from its first event to its `terminal` event, whatever goes wrong in between.

import { messageOf } from "../errors.ts";
import type { Findings, Terminal } from "../event.ts";
import { emitWarning } from "../extension.ts";
import { loop } from "../loop.ts";
import { spendingOf } from "../model/spending.ts";
import { closeOpenCalls } from "../tools/scheduler.ts";
import { type Ending, endingOf } from "./ending.ts";
import { accept, type Input } from "./input.ts";
import { markInterruption, recordWaiting, withdrawPrompt } from "./interruption.ts";
import type { Kernel, Run } from "./types.ts";

export async function executeRun(
  kernel: Kernel,
  run: Run,
  input: Input | undefined,
  startUp: () => Promise<void>,
): Promise<Terminal> {
  const { log } = kernel.host;
  const startedAt = Date.now();
  const firstEntry = log.entries.length;
  const onFailure = (error: unknown): Ending => {
    if (!run.signal.aborted) return endingOf(error);
    // Withdraw now: `onEnd` can be slow, and the process may be killed during it.
    if (run.cameWithPrompt) withdrawPrompt(kernel, firstEntry, run.cameWithPrompt);
    return { reason: "aborted" };
  };
  const ending = await startAndLoop(kernel, run, input, startUp).catch(onFailure).catch(endingOf);
  const outcome = await runOnEnd(kernel, run, ending);
  const { text, stopReason, turns } = run;
  const denials = [...run.denials, ...(outcome.denials ?? [])];
  const totals = { durationMs: Date.now() - startedAt, ...spendingOf(log.entries.slice(firstEntry)) };
  const terminal = kernel.host.redact<Terminal>({
    type: "terminal",
    ...outcome,
    text,
    stopReason,
    turns,
    denials,
    ...totals,
  });
  try {
    closeOpenCalls(log);
    if (terminal.reason === "aborted") markInterruption(log);
    log.append(terminal);
    return terminal;
  } catch (error) {
    return { ...terminal, reason: "error", message: messageOf(error) };
  }
}

async function startAndLoop(kernel: Kernel, run: Run, input: Input | undefined, startUp: () => Promise<void>) {
  const { host, inbox } = kernel;
  closeOpenCalls(host.log);
  markInterruption(host.log);
  await startUp();
  const tools = host.tools().map((tool) => tool.name);
  host.emit({ type: "start", sessionId: host.identity.sessionId, model: host.model().id, tools });
  run.signal.throwIfAborted();
  if (input !== undefined && !run.halted) {
    const { refusal, output } = await accept(kernel, input);
    if (refusal !== undefined) return { reason: "prompt_blocked", message: refusal } satisfies Ending;
    if (output && inbox.waking) host.emit({ type: "notice", level: "info", text: output });
    else run.text = output ?? "";
    if (run.signal.aborted && inbox.waking) {
      recordWaiting(kernel, (item) => !item.typed);
      run.signal.throwIfAborted();
    }
  }
  return inbox.waking ? loop(kernel, run) : (run.halted ?? ({ reason: "completed" } satisfies Ending));
}

async function runOnEnd({ extensions, host }: Kernel, run: Run, ending: Ending): Promise<Ending & Findings> {
  let outcome: Ending & Findings = ending;
  for (const extension of extensions) {
    try {
      outcome = { ...outcome, ...(await extension.onEnd?.(outcome)) };
    } catch (error) {
      const message = `${extension.name} failed: ${messageOf(error)}`;
      if (run.signal.aborted) outcome = { ...outcome, reason: "aborted" };
      else if (outcome.reason === "completed" || outcome.reason === "stopped")
        outcome = { ...outcome, reason: "error", message };
      else emitWarning(host, message);
    }
  }
  return outcome;
}
