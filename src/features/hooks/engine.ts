// Fires an event: its hooks run side by side, and their verdicts come back in the order of the settings.

import { messageOf } from "../../core/errors.ts";
import { withdrawalTopic } from "../../core/log/conversation.ts";
import type { Call } from "../../core/tools/call.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { oneLine } from "../../core/util/text.ts";
import { createInjector, type Injector } from "./injection.ts";
import { type Fields, payloadBuilder } from "./payload.ts";
import type { Registry } from "./registry.ts";
import { type Finished, type Firing, runHook } from "./run.ts";
import { type HookEvent, type HookHandler, MATCHED_FIELD } from "./schema.ts";
import type { HookSession } from "./setup.ts";

/** How long hooks get when the run or the session is already over. */
export const PARTING_MS = 1_500;
/** How often background hooks may wake the model before the user speaks again. */
const MAX_REWAKES = 8;

interface FireOptions {
  match?: string;
  call?: Call;
  signal?: AbortSignal;
}

export interface HookEngine extends Injector {
  /** Runs the hooks and shows the user what they said. What their verdicts do is up to the caller. */
  consult(event: HookEvent, fields: Fields, options?: FireOptions): Promise<Finished[]>;
  /** Passes on the hooks' context, and ends the run if one asks for that. */
  obey(verdicts: readonly Finished[]): void;
  /** Both of the above. */
  fire(event: HookEvent, fields: Fields, options?: FireOptions): Promise<Finished[]>;
  /** Fires an event whose hooks decide nothing, and does not wait for them. */
  announce(event: HookEvent, fields: Fields): void;
  userSpoke(): void;
  /** Gives background hooks a moment to finish, then ends them. */
  close(): Promise<void>;
}

export function createEngine(session: HookSession, registry: Registry): HookEngine {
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

  function show({ title, warning, block, systemMessage }: Finished) {
    if (warning) notify("warning", `${title} ${warning}`);
    if (block) notify("warning", `${title} blocked: ${oneLine(block, 500)}`);
    if (systemMessage) notify("info", systemMessage);
  }

  async function runInBackground(handler: Extract<HookHandler, { type: "command" }>, firing: Firing) {
    const { promptId } = host;
    const finished = await runHook(session, handler, { ...firing, signal: closing.signal });
    const { code, stdout, stderr = "" } = finished.reply;
    const { title, context, block } = finished;
    if (closing.signal.aborted)
      return notify("warning", `${title} was still running as the session closed, and was ended.`);
    const isForPrompt = handler.event === "UserPromptSubmit" || handler.event === "UserPromptExpansion";
    const withdrawals = isForPrompt ? host.log.entries.flatMap((entry) => withdrawalTopic.read(entry) ?? []) : [];
    if (withdrawals.some((withdrawal) => withdrawal.promptId === promptId)) return;
    if (handler.asyncRewake && code === 2) {
      const text = `${title} reports:\n${stderr.trim() || stdout.trim()}`;
      notify("warning", oneLine(text, 500));
      return injector.tell(finished, text, { passive: ++rewakes > MAX_REWAKES });
    }
    show({ ...finished, block: undefined });
    if (block) notify("warning", `${title} is async, so it cannot block: ${oneLine(block, 500)}`);
    if (context) injector.inform(finished, context);
  }

  const consult: HookEngine["consult"] = async (event, fields, { call, signal = host.signal, ...options } = {}) => {
    const field = MATCHED_FIELD[event];
    const match = options.match ?? (field && String(fields[field] ?? ""));
    const handlers = await registry.select(event, match, call);
    if (handlers.length === 0) return [];
    const firing = { name: match ? `${event}:${match}` : event, payload: payloadFor(event, fields), signal };
    const awaited: Promise<Finished>[] = [];
    for (const handler of handlers) {
      if (handler.type === "command" && (handler.async || handler.asyncRewake)) track(runInBackground(handler, firing));
      else awaited.push(runHook(session, handler, firing));
    }
    const verdicts = await Promise.all(awaited);
    verdicts.forEach(show);
    return verdicts;
  };

  const obey: HookEngine["obey"] = (verdicts) => {
    for (const verdict of verdicts) if (verdict.context) injector.inform(verdict, verdict.context);
    const stop = reasonsOf(verdicts, "stop");
    if (stop) host.halt("stopped", stop);
  };

  return {
    ...injector,
    consult,
    obey,
    async fire(event, fields, options) {
      const verdicts = await consult(event, fields, options);
      obey(verdicts);
      return verdicts;
    },
    announce: (event, fields) => track(consult(event, fields, { signal: closing.signal })),
    userSpoke() {
      rewakes = 0;
    },
    async close() {
      const all = Promise.allSettled(background);
      await unlessAborted(all, AbortSignal.abort(), PARTING_MS).catch(() => closing.abort());
      await all;
    },
  };
}

/** Every hook's reason of one kind, each after the hook's name. Undefined if there is none. */
export function reasonsOf(verdicts: readonly Finished[], kind: "block" | "stop"): string | undefined {
  return verdicts.flatMap((one) => (one[kind] ? [`${one.title}: ${one[kind]}`] : [])).join("\n") || undefined;
}
