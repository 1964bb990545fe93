import { type AssistantMessage, callsOf, textOf } from "./model/message.ts";
import type { Ending } from "./run/ending.ts";
import { deliver } from "./run/input.ts";
import { takeTurn } from "./run/turn.ts";
import type { Kernel, Run } from "./run/types.ts";
import { runCalls } from "./tools/scheduler.ts";
import { count } from "./util/text.ts";

const MAX_CUT_REPLIES = 3;
/** How long the last turn may take once the time is up. */
const OVERTIME_MS = 20_000;
const WRAP_UP = "This is your last turn, and tools are off. Say what is done, what is not, and what should come next.";
const GO_ON = "Your reply was cut off at the output limit. Go on from where it stopped.";

/** The agent loop: ask the model and run its calls. When it stops, an extension's `onStop` may send it back. */
export async function loop(kernel: Kernel, run: Run): Promise<Ending> {
  const { inbox, extensions } = kernel;
  let awaitsModel = false;
  let cutReplies = 0;
  while (!run.halted) {
    run.signal.throwIfAborted();
    awaitsModel = (await deliver(kernel)) || awaitsModel;
    if (!awaitsModel) {
      if (run.turns > 0) await runOnStop(kernel, run);
      if (inbox.waking) continue;
      break;
    }

    const limit = limitReached(kernel, run);
    if (limit) return wrapUp(kernel, run, limit);
    const reply = await nextReply(kernel, run, run.toolSignal);
    if (!reply) continue;
    if (reply.stop_reason === "refusal") return refused(reply);

    const results = await runCalls(kernel, run, callsOf(reply));
    run.signal.throwIfAborted();
    if (results.length > 0) for (const extension of extensions) await extension.afterBatch?.(results);
    awaitsModel = results.length > 0 && !results.some((result) => result.final);

    cutReplies = wasCut(reply) ? cutReplies + 1 : 0;
    if (cutReplies > MAX_CUT_REPLIES) {
      return { reason: "model_error", message: `${cutReplies} replies in a row were cut off or malformed.` };
    }
    if (cutReplies > 0 && results.length === 0) inbox.push({ source: "limit", content: GO_ON });
  }
  return run.halted ?? { reason: "completed" };
}

/** Returns undefined if `signal` fired because the time limit was reached. */
async function nextReply(kernel: Kernel, run: Run, signal: AbortSignal, toolChoice?: "none") {
  try {
    const reply = await takeTurn(kernel, signal, toolChoice);
    run.turns++;
    run.text = textOf(reply.content);
    run.stopReason = reply.stop_reason;
    return reply;
  } catch (error) {
    if (run.signal.aborted || !signal.aborted) throw error;
    return undefined;
  }
}

async function wrapUp(kernel: Kernel, run: Run, limit: Ending): Promise<Ending> {
  kernel.inbox.push({ source: "limit", content: `${limit.message} ${WRAP_UP}` });
  await deliver(kernel);
  const overtime = new AbortController();
  const timer = limit.reason === "time_limit" ? setTimeout(() => overtime.abort(), OVERTIME_MS) : undefined;
  const signal = timer ? AbortSignal.any([run.signal, overtime.signal]) : run.signal;
  await nextReply(kernel, run, signal, "none").finally(() => clearTimeout(timer));
  return limit;
}

async function runOnStop({ inbox, extensions }: Kernel, run: Run): Promise<void> {
  for (const extension of extensions) {
    if (inbox.waking || run.halted) return;
    await extension.onStop?.(run.text);
    run.signal.throwIfAborted();
  }
}

function limitReached({ limits }: Kernel, run: Run): Ending | undefined {
  if (run.toolSignal.aborted) return { reason: "time_limit", message: "The time limit is reached." };
  if (limits.maxTurns === undefined || run.turns < limits.maxTurns) return undefined;
  return { reason: "max_turns", message: `The limit of ${count(limits.maxTurns, "turn")} is reached.` };
}

function refused({ refusal = "" }: AssistantMessage): Ending {
  return { reason: "model_error", message: `The model refused to go on. ${refusal}`.trim() };
}

function wasCut(reply: AssistantMessage): boolean {
  return reply.stop_reason === "max_tokens" || callsOf(reply).some((call) => call.malformed);
}
