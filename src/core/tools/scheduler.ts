import type { Log } from "../log/log.ts";
import { callsOf, type ToolUseBlock, toContent } from "../model/message.ts";
import { OUTCOME_UNKNOWN } from "../model/valid-history.ts";
import type { Kernel, Run } from "../run/types.ts";
import { validate } from "./authorize.ts";
import { type CallResult, wasDenied } from "./call.ts";
import { notRun, runCall } from "./pipeline.ts";

const MAX_PARALLEL = 10;
/** Larger data still reaches hooks and events, but would bloat the log. */
const MAX_LOGGED_DATA_CHARS = 16_000;

/** Runs neighbouring reads together and every other call alone, and logs the results in call order. */
export async function runCalls(kernel: Kernel, run: Run, calls: readonly ToolUseBlock[]): Promise<CallResult[]> {
  const start = async (call: ToolUseBlock) => {
    // Each call gets its own, as Node warns of a leak when over ten listen to one signal.
    const signal = AbortSignal.any([run.toolSignal]);
    const over = run.halted || signal.aborted;
    const result = over
      ? notRun(kernel, call, "skipped", "Not run: interrupted.")
      : await runCall(kernel, call, signal);
    kernel.host.emit({ type: "tool_end", result });
    return result;
  };
  const results: CallResult[] = [];
  while (results.length < calls.length) {
    for (const result of await Promise.all(nextGroup(kernel, calls.slice(results.length)).map(start))) {
      logResult(kernel.host.log, result);
      results.push(result);
      const { name: tool_name, id: tool_use_id, input: tool_input } = result;
      if (wasDenied(result)) run.denials.push({ tool_name, tool_use_id, tool_input });
    }
  }
  return results;
}

function nextGroup(kernel: Kernel, waiting: readonly ToolUseBlock[]): readonly ToolUseBlock[] {
  if (waiting.length === 1) return waiting;
  const candidates = waiting.slice(0, MAX_PARALLEL);
  const firstAlone = candidates.findIndex((call) => !runsTogether(kernel, call));
  return firstAlone < 0 ? candidates : candidates.slice(0, Math.max(1, firstAlone));
}

function runsTogether(kernel: Kernel, request: ToolUseBlock): boolean {
  try {
    const { effect, tool } = validate(kernel, request);
    return effect === "read" || tool.concurrent === true;
  } catch {
    return false;
  }
}

/** Gives a result to each call of the last reply that has none. No call is ever run again. */
export function closeOpenCalls(log: Log): void {
  const at = log.entries.findLastIndex((entry) => entry.type === "assistant");
  const reply = log.entries[at];
  if (reply?.type !== "assistant") return;
  const since = log.entries.slice(at + 1);
  const blocks = since.flatMap((entry) => (entry.type === "user" ? entry.message.content : []));
  for (const call of callsOf(reply.message)) {
    if (blocks.some((block) => block.type === "tool_result" && block.tool_use_id === call.id)) continue;
    const began = since.some((entry) => entry.type === "intent" && entry.callId === call.id);
    const content = toContent(began ? OUTCOME_UNKNOWN : "Not run: interrupted.");
    logResult(log, { id: call.id, content, isError: true });
  }
}

function logResult(log: Log, result: Pick<CallResult, "id" | "content" | "isError" | "data">): void {
  const { id, content, isError, data } = result;
  const block = { type: "tool_result" as const, tool_use_id: id, content, ...(isError && { is_error: true }) };
  const small = data !== undefined && JSON.stringify(data).length <= MAX_LOGGED_DATA_CHARS;
  const message = { role: "user" as const, content: [block] };
  log.append({ type: "user", source: "tool", message, ...(small && { toolUseResult: data }) });
}
