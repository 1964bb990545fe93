// One run of one hook, of whatever type, under its time-out.

import { messageOf } from "../../core/errors.ts";
import { newId } from "../../core/log/log.ts";
import { clampDelay, unlessAborted } from "../../core/util/abort.ts";
import { clip } from "../../core/util/text.ts";
import { secondsFor } from "./events.ts";
import { type HookDecision, type HookReply, readReply } from "./output.ts";
import type { Fields } from "./payload.ts";
import { labelOf } from "./registry.ts";
import { MAX_OUTPUT_BYTES, runCommand } from "./run-command.ts";
import type { HookHandler } from "./schema.ts";
import type { HookSession } from "./setup.ts";
import { type HookResult, hookActivityTopic } from "./topics.ts";

const MAX_SHOWN_CHARS = 10_000;

export interface Firing {
  /** The event with what was matched, such as `PreToolUse:Bash`. */
  name: string;
  payload: Fields;
  signal: AbortSignal;
}

export interface Finished extends HookDecision {
  handler: HookHandler;
  /** How messages name it: `PreToolUse:Bash hook [./gate.sh]`. */
  title: string;
  reply: HookReply;
}

/** Never throws: whatever goes wrong is in the verdict. A cancelled hook has no say. */
export async function runHook(session: HookSession, handler: HookHandler, firing: Firing): Promise<Finished> {
  const { name, signal } = firing;
  const { event, statusMessage } = handler;
  const activity = { id: newId(), event, name, hook: labelOf(handler), statusMessage };
  session.host.emit(hookActivityTopic.note(activity));
  const verbatim = await withinTime(session, handler, firing);
  const reply = session.host.redact(verbatim);
  session.host.emit(hookActivityTopic.note({ ...activity, result: resultOf(reply, signal) }));
  const verdict = signal.aborted ? {} : verdictOf(session, handler, verbatim, reply);
  return { ...verdict, handler, reply, title: `${name} hook [${activity.hook}]` };
}

/** The verdict is read from what the hook really printed. Only a call's new input keeps its secrets, as it needs them. */
function verdictOf(
  { host }: HookSession,
  handler: HookHandler,
  verbatim: HookReply,
  redacted: HookReply,
): HookDecision {
  const verdict = readReply(handler, verbatim);
  // These quote a part of the output, and a secret that is cut in two would not be recognised.
  const quoting = verbatim === redacted ? verdict : readReply(handler, redacted);
  const block = verdict.block && (quoting.block ?? verdict.block);
  const warning = verdict.warning && (quoting.warning ?? verdict.warning);
  return { ...host.redact({ ...verdict, block, warning }), updatedInput: verdict.updatedInput };
}

async function withinTime(session: HookSession, handler: HookHandler, { payload, signal }: Firing): Promise<HookReply> {
  const seconds = secondsFor(handler);
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), clampDelay(seconds * 1000));
  // No listener is added to the run's signal: Node warns past ten, and an event can have more hooks.
  const either = AbortSignal.any([signal, limit.signal]);
  const reply = await start(session, handler, payload, either).catch(
    (error): HookReply => ({ stdout: "", failure: `failed: ${messageOf(error)}` }),
  );
  clearTimeout(timer);
  if (!either.aborted || reply.code !== undefined) return withinSize(reply);
  return {
    ...reply,
    failure: signal.aborted
      ? "was cancelled."
      : `timed out after ${seconds} s. Raise its "timeout" if it needs longer.`,
  };
}

/** The answer may have been in the part that was left out. Exit 2 needs no answer to block. */
function withinSize(reply: HookReply): HookReply {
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
      return (await import("./run-http.ts")).runHttp(session.env, handler, payload, signal);
    case "function": {
      // A copy, so that a function can change a call only by saying so.
      const output = handler.run(JSON.parse(JSON.stringify(payload)), { signal });
      const answer = await unlessAborted(Promise.resolve(output), signal);
      return { stdout: typeof answer === "object" && answer ? JSON.stringify(answer) : "" };
    }
    default:
      return unlessAborted((await import("./run-model.ts")).runModel(session, handler, payload, signal), signal);
  }
}

function resultOf({ stdout, stderr = "", code, failure }: HookReply, signal: AbortSignal): HookResult {
  const outcome = signal.aborted ? "cancelled" : failure || code ? "error" : "success";
  return { outcome, stdout: clip(stdout, MAX_SHOWN_CHARS), stderr: clip(stderr, MAX_SHOWN_CHARS), exitCode: code };
}
