// schema → rules → beforeTool → approval → run → redact → cap → afterTool, for every call, whoever makes it.

import { messageOf } from "../errors.ts";
import { emitWarning } from "../extension.ts";
import { type Content, mediaOf, textOf, toContent } from "../model/message.ts";
import { OUTCOME_UNKNOWN } from "../model/valid-history.ts";
import type { Kernel } from "../run/types.ts";
import { unlessAborted } from "../util/abort.ts";
import { serializable } from "../util/json.ts";
import { clip } from "../util/text.ts";
import { authorize, type CallRequest, Refusal, validate } from "./authorize.ts";
import type { Call, CallResult, Stage } from "./call.ts";
import { type CallDescription, describeCall } from "./describe.ts";
import type { ToolOutput } from "./tool.ts";

const MAX_RESULT_CHARS = 30_000;
/** How long a tool gets to wind down after its signal fires. */
const GRACE_MS = 5_000;
const INTERRUPTED = "Not run: interrupted.";

/** Never throws for anything that a tool or a guard does; only when the log cannot be written. */
export async function runCall(kernel: Kernel, request: CallRequest, signal: AbortSignal): Promise<CallResult> {
  let call: Call;
  try {
    call = await authorize(kernel, request);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return notRun(kernel, request, error.stage, clip(kernel.host.redact(error.message), MAX_RESULT_CHARS));
  }
  if (signal.aborted) return notRun(kernel, request, "skipped", INTERRUPTED);

  const { id, name, input } = call;
  // Edit and Write put the real value back. A command would use the placeholder literally.
  const placeholder = call.effect === "execute" && kernel.host.placeholderIn(JSON.stringify(input));
  if (placeholder) return notRun(kernel, request, "schema", placeholderRefusal(placeholder));

  kernel.host.log.append({ type: "intent", callId: id });
  const description = describeCall(call, kernel.host.identity.cwd);
  kernel.host.emit({ type: "tool_start", id, name, input, ...description, effect: call.effect });
  const startedAt = Date.now();
  const output = await execute(kernel, call, signal);
  // Even if the tool never started, `afterTool` runs, so that extensions can finish what they began in `beforeRun`.
  if (!output) return runAfterTool(kernel, call, notRun(kernel, call, "skipped", INTERRUPTED));
  const { content, isError = false, ...rest } = kernel.host.redact(output);
  const durationMs = Date.now() - startedAt;
  const capped = cap(kernel, call, toContent(content));
  return runAfterTool(kernel, call, {
    ...rest,
    ...description,
    id,
    name,
    input,
    stage: "run",
    content: capped,
    isError,
    durationMs,
  });
}

/** The result of a call that ended before its tool ran. */
export function notRun(kernel: Kernel, request: CallRequest, stage: Stage, why: string): CallResult {
  const { id, name, input } = request;
  const description = describeRequest(kernel, request);
  return { ...description, id, name, input, stage, content: toContent(why), isError: true, durationMs: 0 };
}

/** Describes a call as the model wrote it. If it is not valid, it still gets a title. */
export function describeRequest(kernel: Kernel, request: CallRequest): CallDescription {
  const { cwd } = kernel.host.identity;
  try {
    return describeCall(validate(kernel, request), cwd);
  } catch {
    return describeCall({ ...request, tool: kernel.host.findTool(request.name) }, cwd);
  }
}

function placeholderRefusal(placeholder: string): string {
  return (
    `Not run: ${placeholder} stands for a secret that is hidden from you, and would be used as it is written. ` +
    "Refer to the secret by its variable, or change the file that holds it with Edit."
  );
}

/** Undefined if the signal fired before the tool could start. */
async function execute({ host, extensions }: Kernel, call: Call, signal: AbortSignal): Promise<ToolOutput | undefined> {
  const { id, tool, input } = call;
  const progress = (text: string) => host.emit({ type: "tool_progress", id, text });
  try {
    for (const extension of extensions) await extension.beforeRun?.(call);
  } catch (error) {
    if (!signal.aborted) return { content: messageOf(error), isError: true };
  }
  if (signal.aborted) return undefined;
  try {
    const running = Promise.resolve(tool.run(input, { callId: id, cwd: host.identity.cwd, signal, progress }));
    const output = await unlessAborted(running, signal, GRACE_MS);
    if (typeof output === "string") return { content: output };
    if (typeof output?.content === "string" || Array.isArray(output?.content)) return withPlainData(output);
    throw new Error(`${tool.name} ran, but returned neither a string nor an object with "content".`);
  } catch (error) {
    return { content: signal.aborted ? OUTCOME_UNKNOWN : messageOf(error), isError: true };
  }
}

function withPlainData<Result extends { data?: unknown }>(result: Result): Result {
  return result.data === undefined ? result : { ...result, data: serializable(result.data) };
}

function cap({ limits, spill }: Kernel, { tool }: Call, content: Content[]): Content[] {
  const maxChars = tool.maxChars ?? limits.maxResultChars ?? MAX_RESULT_CHARS;
  const text = textOf(content);
  if (text.length <= maxChars) return content;
  const path = spill?.(text);
  const media = mediaOf(content);
  return [...toContent(clip(text, maxChars, path && `Read or Grep ${path} for them`)), ...media];
}

async function runAfterTool(kernel: Kernel, call: Call, first: CallResult): Promise<CallResult> {
  let result = first;
  for (const extension of kernel.extensions) {
    try {
      const given = await extension.afterTool?.(call, result);
      if (!given) continue;
      const revised = kernel.host.redact(withPlainData(given));
      result =
        revised.content === result.content ? revised : { ...revised, content: cap(kernel, call, revised.content) };
    } catch (error) {
      const text = `${extension.name} failed after ${call.name}: ${messageOf(error)}`;
      emitWarning(kernel.host, text);
    }
  }
  return result;
}
