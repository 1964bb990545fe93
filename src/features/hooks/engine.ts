// Fires an event: its hooks run side by side, and their decisions come back in the order of the settings.

import { messageOf } from "../../core/errors.ts";
import { withdrawalTopic } from "../../core/log/conversation.ts";
import { notesOf } from "../../core/log/topic.ts";
import type { Call } from "../../core/tools/call.ts";
import { waitAtMost } from "../../core/util/abort.ts";
import { oneLine } from "../../core/util/text.ts";
import type { HookSession } from "./dependencies.ts";
import { createInjector } from "./injection.ts";
import { type Fields, payloadBuilder } from "./payload.ts";
import type { Registry } from "./registry.ts";
import { type FinishedHook, type HookInvocation, runHook } from "./run.ts";
import { type HookEvent, type HookHandler, MATCHED_FIELD } from "./schema.ts";

/** How long hooks get when the run or the session is already over. */
export const SHUTDOWN_GRACE_MS = 1_500;
/** How often background hooks may wake the model before the user speaks again. */
const MAX_REWAKES = 8;

interface FireOptions {
  match?: string;
  call?: Call;
  signal?: AbortSignal;
}

export type HookEngine = ReturnType<typeof createEngine>;

export function createEngine(session: HookSession, registry: Registry) {
  const { host } = session;
  const injector = createInjector(session);
  const payloadFor = payloadBuilder(session);
  const background = new Set<Promise<unknown>>();
  const closing = new AbortController();
  let rewakes = 0;

  const notify = (level: "info" | "warning", text: string) => host.emit({ type: "notice", level, text });

  function track(work: Promise<unknown>) {
    const running: Promise<unknown> = work
      .catch((error) => notify("warning", `A background hook failed: ${messageOf(error)}`))
      .finally(() => background.delete(running));
    background.add(running);
  }

  function show({ handler, title, warning, block, systemMessage }: FinishedHook) {
    if (warning) notify("warning", `${title} ${warning}`);
    if (block) {
      const isInResult = handler.event === "PreToolUse" || handler.event === "PermissionRequest";
      host.emit({ type: "notice", level: "warning", text: `${title} blocked: ${oneLine(block, 500)}`, isInResult });
    }
    if (systemMessage) notify("info", systemMessage);
  }

  async function runInBackground(handler: Extract<HookHandler, { type: "command" }>, invocation: HookInvocation) {
    const { promptId } = host;
    const finished = await runHook(session, handler, { ...invocation, signal: closing.signal });
    const { code, stdout, stderr = "" } = finished.reply;
    const { title, context, block } = finished;
    if (closing.signal.aborted) {
      return notify("warning", `${title} was still running as the session closed, and was ended.`);
    }
    // The output is dropped if the prompt that it is about has since been withdrawn.
    const isForPrompt = handler.event === "UserPromptSubmit" || handler.event === "UserPromptExpansion";
    const withdrawals = isForPrompt ? notesOf(withdrawalTopic, host.log.entries) : [];
    if (withdrawals.some((withdrawal) => withdrawal.promptId === promptId)) return;
    if (handler.asyncRewake && code === 2) {
      const text = `${title} reports:\n${stderr.trim() || stdout.trim()}`;
      notify("warning", oneLine(text, 500));
      return injector.addFeedback(finished, text, { passive: ++rewakes > MAX_REWAKES });
    }
    show({ ...finished, block: undefined });
    if (block) notify("warning", `${title} is async, so it cannot block: ${oneLine(block, 500)}`);
    if (context) injector.addContext(finished, context);
  }

  /** Runs the hooks and shows the user what they said. The caller acts on their decisions. */
  async function run(event: HookEvent, fields: Fields, options: FireOptions = {}): Promise<FinishedHook[]> {
    const { call, signal = host.signal } = options;
    const field = MATCHED_FIELD[event];
    const match = options.match ?? (field && String(fields[field] ?? ""));
    const handlers = await registry.select(event, match, call);
    if (handlers.length === 0) return [];
    const invocation = { name: match ? `${event}:${match}` : event, payload: payloadFor(event, fields), signal };
    const awaited: Promise<FinishedHook>[] = [];
    for (const handler of handlers) {
      if (handler.type === "command" && (handler.async || handler.asyncRewake))
        track(runInBackground(handler, invocation));
      else awaited.push(runHook(session, handler, invocation));
    }
    const decisions = await Promise.all(awaited);
    decisions.forEach(show);
    return decisions;
  }

  /** Passes on the hooks' context, and ends the run if one asks for that. */
  function apply(decisions: readonly FinishedHook[]) {
    for (const decision of decisions) if (decision.context) injector.addContext(decision, decision.context);
    const stop = reasonsOf(decisions, "stop");
    if (stop) host.halt("stopped", stop);
  }

  return {
    ...injector,
    run,
    apply,
    /** `run`, then `apply`. */
    async fire(event: HookEvent, fields: Fields, options?: FireOptions) {
      const decisions = await run(event, fields, options);
      apply(decisions);
      return decisions;
    },
    /** Fires an event whose hooks decide nothing, and does not wait for them. */
    fireInBackground: (event: HookEvent, fields: Fields) => track(run(event, fields, { signal: closing.signal })),
    /** Call when the user sends a prompt. */
    resetRewakes() {
      rewakes = 0;
    },
    /** Gives background hooks a moment to finish, then ends them. */
    async close() {
      const all = Promise.allSettled(background);
      const finished = await waitAtMost(all, SHUTDOWN_GRACE_MS);
      if (!finished) closing.abort();
      await all;
    },
  };
}

/** Every hook's reason of one kind, each after the hook's name. Undefined if there is none. */
export function reasonsOf(decisions: readonly FinishedHook[], kind: "block" | "stop"): string | undefined {
  return decisions.flatMap((one) => (one[kind] ? [`${one.title}: ${one[kind]}`] : [])).join("\n") || undefined;
}
