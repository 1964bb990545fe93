/// <reference lib="esnext.disposable" preserve="true" />

import type { Agent } from "./agent.ts";
import type { CommandInfo } from "./command.ts";
import { UsageError } from "./errors.ts";
import type { Event, Terminal } from "./event.ts";
import type { CloseReason, Identity } from "./extension.ts";
import { createLog, type Entry, fold, LOG_VERSION, type LogStore, newId } from "./log/log.ts";
import type { Content } from "./model/message.ts";
import type { Effort, Model } from "./model/model.ts";
import { addSpending, chargeOf, type Spending, spendingOf } from "./model/spending.ts";
import { createKernel, type KernelOptions } from "./run/create-kernel.ts";
import { createEventRouter } from "./run/event-router.ts";
import { executeRun } from "./run/execute-run.ts";
import { createInbox } from "./run/inbox.ts";
import { commandsOf, readPrompt } from "./run/input.ts";
import { isAttachment } from "./run/interruption.ts";
import { type Approver, eventApprover } from "./run/question.ts";
import type { Run } from "./run/types.ts";
import type { CallDescription } from "./tools/describe.ts";
import { modeOf, type PermissionMode } from "./tools/permission-mode.ts";
import { describeRequest } from "./tools/pipeline.ts";
import { clampDelay, waitAtMost } from "./util/abort.ts";

/** Features add commands, events and entries to a session, never methods. */
export interface Session extends Agent, AsyncDisposable {
  readonly id: string;
  readonly cwd: string;
  /** The log so far. All of the session's state is a fold over it. */
  readonly entries: readonly Entry[];
  /** The file that holds the log. Absent with a store of your own. */
  readonly logPath: string | undefined;
  readonly model: Model;
  /** How hard the model is asked to think. Undefined leaves that to the model. */
  readonly effort: Effort | undefined;
  readonly mode: PermissionMode;
  /** Tokens and cost over the whole log, side calls and children included. */
  readonly spending: Spending;
  /** Whether input is waiting that `run()` with no argument would answer. */
  readonly hasPendingInput: boolean;

  /**
   * Runs until the model is done, and resolves to the result. A run that fails resolves too: see its `reason`.
   * With `verbatim`, the input is never taken for a slash command.
   */
  run(input?: string | Content[], options?: { verbatim?: boolean }): Promise<Terminal>;
  /** The same run as events. It starts when it is iterated. Awaited instead, it behaves as `run` does. */
  prompt(input?: string | Content[]): AsyncIterable<Event> & PromiseLike<Terminal>;
  /** Gives the model a text with its next request, labelled with `source`. It causes no request. */
  addContext(source: string, content: string | Content[]): void;
  /**
   * Aborts the run. If the model has not replied in it, the prompt and what was attached to it leave the conversation,
   * and a note of `topics.promptWithdrawn` says so.
   */
  withdraw(): void;
  /** Takes effect with the next request. A model that cannot be used is a UsageError, and changes nothing. */
  setModel(name: string): Promise<void>;
  /** Takes effect with the next call. A mode that is unknown or disabled is a UsageError, and changes nothing. */
  setMode(mode: PermissionMode): Promise<void>;
  commands(): CommandInfo[];
  /** Runs an instant command, such as `/cost`, even during a run. Returns what it printed. */
  command(line: string): Promise<string | undefined>;
  /** What events say of a live call, for a `tool_use` block from a log. */
  describeCall(call: { name: string; input: Record<string, unknown> }): CallDescription;
  /** `reason` is passed on to extensions and to SessionEnd hooks. */
  close(options?: { reason?: CloseReason }): Promise<void>;
}

/** How a session reaches its host. */
export interface Listeners {
  /** `events` turns questions into `question` events. With no approver, every question gets a no. */
  approver?: Approver | "events";
  /** Hears every event as it happens, also between runs. Without it, those wait for the next run. */
  onEvent?(event: Event): void;
}

export interface CoreOptions extends KernelOptions, Listeners {
  sessionId: string;
  cwd: string;
  child?: Identity["child"];
  store: LogStore;
}

interface ActiveRun {
  run: Run;
  events: AsyncIterable<Event>;
  abort(): void;
  finished?: Promise<void>;
}

const CLOSED = "This session is closed.";
/** How long `close` waits for an instant command that is still running. */
const COMMAND_GRACE_MS = 5_000;

/** Types do not reach a JavaScript caller, and a bad message in the log would spoil every later request. */
function refuseBadContent(content: string | Content[]): void {
  if (typeof content === "string") return;
  if (Array.isArray(content) && content.every((block) => typeof block?.type === "string")) return;
  throw new UsageError('A message must be a string, or an array of blocks such as { type: "text", text }.');
}

export function openSession(options: CoreOptions): Session {
  const { sessionId, cwd, child, store, onEvent } = options;
  const lifetime = new AbortController();
  const { emit, beginRun, endRun } = createEventRouter(onEvent);
  const runningCommands = new Set<Promise<unknown>>();
  let active: ActiveRun | undefined;
  let closing: Promise<void> | undefined;

  // A tool or a timer can outlast the session, and a custom store may accept writes after it is closed.
  const write = (entry: Entry) => {
    if (lifetime.signal.aborted) throw new UsageError(CLOSED);
    store.write(entry);
  };
  const announce = (entry: Entry) => {
    if (entry.type === "note") emit({ type: "note", topic: entry.topic, data: entry.data });
    if (entry.type === "user" || entry.type === "assistant") emit({ type: "message", entry });
  };
  const log = createLog({ existing: store.existing, write }, sessionId, announce, options.redactor);
  const resumed = log.entries.some((entry) => entry.type === "user");
  if (log.entries.length === 0) {
    log.append({ type: "session", version: LOG_VERSION, cwd, parentSessionId: child?.parentSessionId });
  }
  const mode = modeOf(log);
  const spending = fold(log, spendingOf([]), (total, entry) => {
    const charge = chargeOf(entry);
    return charge ? addSpending(total, charge) : total;
  });
  const inbox = createInbox(() => {
    if (!active) emit({ type: "wake" });
  });
  const questions = eventApprover(emit);
  const kernel = createKernel(options, {
    identity: { sessionId, cwd, child, resumed, transcriptPath: store.path },
    log,
    inbox,
    emit,
    lifetime: lifetime.signal,
    approver: options.approver === "events" ? questions.approver : options.approver,
    currentRun: () => active?.run,
  });

  // An extension whose start failed or was interrupted gets another try with the next run.
  const unstarted = [...kernel.extensions];
  const startUp = async () => {
    while (unstarted.length > 0) {
      await unstarted[0]?.onStart?.();
      unstarted.shift();
    }
  };

  function begin(input: string | Content[] | undefined, verbatim: boolean): ActiveRun {
    if (closing) throw new UsageError(CLOSED);
    if (input !== undefined) refuseBadContent(input);
    const events = beginRun();
    const { run, abort, release } = newRun(options.limits?.timeLimitMs);
    const current: ActiveRun = { run, abort, events };
    active = current;
    current.finished = executeRun(
      kernel,
      run,
      input === undefined ? undefined : { content: input, verbatim },
      startUp,
    ).then((terminal) => {
      release();
      active = undefined;
      endRun(terminal);
      // A listener may have begun the next run already. This is then called when that one ends.
      if (!active) for (const extension of kernel.extensions) extension.afterRun?.();
    });
    return current;
  }

  async function* runEvents(input: string | Content[] | undefined, verbatim = false): AsyncGenerator<Event> {
    const { events, abort, finished } = begin(input, verbatim);
    try {
      yield* events;
    } finally {
      abort();
      await finished;
    }
  }

  async function command(line: string): Promise<string | undefined> {
    if (closing) throw new UsageError(CLOSED);
    const { command: found, args = "" } = readPrompt(kernel.extensions, line);
    if (!found?.instant && !found?.isInstant?.(args))
      throw new UsageError(`${line} is not an instant command. Pass it to prompt().`);
    const running = Promise.resolve(found.run(args));
    runningCommands.add(running);
    return running.finally(() => runningCommands.delete(running));
  }

  /** `/model` and `/mode` own the validation and the logging. With no argument, they would only report. */
  async function set(setting: "model" | "mode", name: string): Promise<void> {
    if (typeof name !== "string" || name.trim() === "") throw new UsageError(`The ${setting} must be given by name.`);
    await command(`/${setting} ${name}`);
  }

  async function shutDown(reason: CloseReason | undefined) {
    active?.abort();
    await active?.finished;
    await waitAtMost(Promise.allSettled(runningCommands), COMMAND_GRACE_MS);
    const failures: unknown[] = [];
    for (const extension of kernel.extensions.toReversed()) {
      try {
        await extension.close?.(reason);
      } catch (error) {
        failures.push(error);
      }
    }
    lifetime.abort();
    store.close?.();
    if (failures.length > 0) throw failures[0];
  }

  const close: Session["close"] = (given) => (closing ??= shutDown(given?.reason));

  return {
    id: sessionId,
    cwd,
    entries: log.entries,
    logPath: store.path,
    get model() {
      return options.model();
    },
    get effort() {
      return options.effort?.();
    },
    get mode() {
      return mode();
    },
    get spending() {
      return spending();
    },
    get hasPendingInput() {
      return inbox.waking;
    },
    run: (input, given) => resultOf(runEvents(input, given?.verbatim)),
    prompt: (input) => awaitable(runEvents(input)),
    send(content, source = "user") {
      refuseBadContent(content);
      if (!closing) inbox.push({ source, content, typed: source === "user" });
    },
    addContext(source, content) {
      refuseBadContent(content);
      if (!closing) inbox.push({ source, content, passive: true });
    },
    answer: questions.answer,
    abort: () => active?.abort(),
    withdraw() {
      if (active) active.run.cameWithPrompt = isAttachment;
      active?.abort();
    },
    setModel: (name) => set("model", name),
    setMode: (name) => set("mode", name),
    commands: () => commandsOf(kernel.extensions),
    command,
    describeCall: ({ name, input }) => describeRequest(kernel, { id: "", name, input }),
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}

async function resultOf(events: AsyncIterable<Event>): Promise<Terminal> {
  for await (const event of events) {
    if (event.type === "terminal") return event;
  }
  throw new UsageError("This run's events have been read already. Either iterate over prompt(), or await it.");
}

/** A generator does nothing until it is iterated, so a plain `await` of one would skip the run without a word. */
function awaitable(events: AsyncGenerator<Event>): AsyncIterable<Event> & PromiseLike<Terminal> {
  let result: Promise<Terminal> | undefined;
  const then: PromiseLike<Terminal>["then"] = (onResult, onError) => {
    result ??= resultOf(events);
    return result.then(onResult, onError);
  };
  return Object.assign(events, { then });
}

function newRun(timeLimitMs: number | undefined) {
  const whole = new AbortController();
  const tools = new AbortController();
  // `Infinity` reaches a session in another process as null.
  const timer = typeof timeLimitMs === "number" ? setTimeout(() => tools.abort(), clampDelay(timeLimitMs)) : undefined;
  const run: Run = { id: newId(), signal: whole.signal, toolSignal: tools.signal, turns: 0, text: "", denials: [] };
  let over = false;
  return {
    run,
    abort() {
      if (over) return;
      whole.abort();
      tools.abort();
    },
    release() {
      over = true;
      clearTimeout(timer);
    },
  };
}
