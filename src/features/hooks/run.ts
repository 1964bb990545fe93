// One run of one hook, of whatever type, under its time-out.

import { messageOf } from "../../core/errors.ts";
import { newId } from "../../core/log/log.ts";
import { clampDelay, unlessAborted } from "../../core/util/abort.ts";
import { clip } from "../../core/util/text.ts";
import type { HookSession } from "./dependencies.ts";
import { secondsFor } from "./events.ts";
import { type HookDecision, type HookReply, readReply } from "./output.ts";
import type { Fields } from "./payload.ts";
import { labelOf } from "./registry.ts";
import { MAX_OUTPUT_BYTES, runCommand } from "./run-command.ts";
import { runHttp } from "./run-http.ts";
import { runModel } from "./run-model.ts";
import type { HookHandler } from "./schema.ts";
import { type HookResult, hookActivityTopic } from "./topics.ts";

const MAX_SHOWN_CHARS = 10_000;

export interface HookInvocation {
  /** The event with what was matched, such as `PreToolUse:Bash`. */
  name: string;
  payload: Fields;
  signal: AbortSignal;
}

export interface FinishedHook extends HookDecision {
  handler: HookHandler;
  /** How messages name it: `PreToolUse:Bash hook [./gate.sh]`. */
  title: string;
  reply: HookReply;
}

/** Never throws: whatever goes wrong is in the result. A cancelled hook decides nothing. */
export async function runHook(
  session: HookSession,
  handler: HookHandler,
  invocation: HookInvocation,
): Promise<FinishedHook> {
  const { name, signal } = invocation;
  const { event, statusMessage } = handler;
  const activity = { id: newId(), event, name, hook: labelOf(handler), statusMessage };
  session.host.emit(hookActivityTopic.note(activity));
  const verbatim = await runWithTimeout(session, handler, invocation);
  const reply = session.host.redact(verbatim);
  session.host.emit(hookActivityTopic.note({ ...activity, result: resultOf(reply, signal) }));
  const decision = signal.aborted ? {} : decisionOf(session, handler, verbatim, reply);
  return { ...decision, handler, reply, title: `${name} hook [${activity.hook}]` };
}

/** Reads the decision from the unredacted output, then redacts all of it but `updatedInput`, which the tool needs. */
function decisionOf(
  { host }: HookSession,
  handler: HookHandler,
  verbatim: HookReply,
  redacted: HookReply,
): HookDecision {
  const decision = readReply(handler, verbatim);
  // These two quote shortened output, so they come from the redacted copy: half a secret would not be recognised.
  const quoting = verbatim === redacted ? decision : readReply(handler, redacted);
  const block = decision.block && (quoting.block ?? decision.block);
  const warning = decision.warning && (quoting.warning ?? decision.warning);
  return { ...host.redact({ ...decision, block, warning }), updatedInput: decision.updatedInput };
}

async function runWithTimeout(
  session: HookSession,
  handler: HookHandler,
  { payload, signal }: HookInvocation,
): Promise<HookReply> {
  const seconds = secondsFor(handler);
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), clampDelay(seconds * 1000));
  // No listener is added to the run's signal: Node warns past ten, and an event can have more hooks.
  const either = AbortSignal.any([signal, limit.signal]);
  const reply = await start(session, handler, payload, either).catch(
    (error): HookReply => ({ stdout: "", failure: `failed: ${messageOf(error)}` }),
  );
  clearTimeout(timer);
  if (!either.aborted || reply.code !== undefined) return limitSize(reply);
  return {
    ...reply,
    failure: signal.aborted
      ? "was cancelled."
      : `timed out after ${seconds} s. Raise its "timeout" if it needs longer.`,
  };
}

/** Too much output is a failure, since the JSON may be in the part that was dropped. Exit 2 still blocks. */
function limitSize(reply: HookReply): HookReply {
  if (reply.code === 2 || Buffer.byteLength(reply.stdout) <= MAX_OUTPUT_BYTES) return reply;
  const limit = `${MAX_OUTPUT_BYTES / 2 ** 20} MiB`;
  return { ...reply, failure: `printed more than the limit of ${limit}. Have it write to a file, and name that.` };
}

async function start(
  session: HookSession,
  handler: HookHandler,
  payload: Fields,
  signal: AbortSignal,
): Promise<HookReply> {
  signal.throwIfAborted();
  switch (handler.type) {
    case "command":
      return runCommand(session, handler, payload, signal);
    case "http":
      return runHttp(session.env, handler, payload, signal);
    case "function": {
      // A copy, so that a function can change a call only through `updatedInput`.
      const output = handler.run(JSON.parse(JSON.stringify(payload)), { signal });
      const answer = await unlessAborted(Promise.resolve(output), signal);
      return { stdout: typeof answer === "object" && answer ? JSON.stringify(answer) : "" };
    }
    default:
      return unlessAborted(runModel(session, handler, payload, signal), signal);
  }
}

function resultOf({ stdout, stderr = "", code, failure }: HookReply, signal: AbortSignal): HookResult {
  const outcome = signal.aborted ? "cancelled" : failure || code ? "error" : "success";
  return { outcome, stdout: clip(stdout, MAX_SHOWN_CHARS), stderr: clip(stderr, MAX_SHOWN_CHARS), exitCode: code };
}
