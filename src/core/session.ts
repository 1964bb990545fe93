import type { Agent } from "./agent.ts";
import { UsageError } from "./errors.ts";
import type { Event } from "./event.ts";
import type { Command, Identity } from "./extension.ts";
import { createLog, type Entry, LOG_VERSION, type LogStore, newId } from "./log/log.ts";
import { createKernel, type KernelOptions } from "./run/create-kernel.ts";
import { executeRun } from "./run/execute-run.ts";
import { createInbox } from "./run/inbox.ts";
import { commandsOf, readPrompt } from "./run/input.ts";
import type { Approver } from "./run/question.ts";
import { eventApprover } from "./run/question.ts";
import type { Run } from "./run/types.ts";
import { clampDelay, unlessAborted } from "./util/abort.ts";
import { type Channel, createChannel } from "./util/channel.ts";

/** Features add commands, events and entries to a session, never methods. */
export interface Session extends Agent {
  readonly id: string;
  readonly cwd: string;
  /** The log so far. All of the session's state is a fold over it. */
  readonly entries: readonly Entry[];
  commands(): Omit<Command, "run">[];
  /** Runs an instant command, such as `/mode plan`, even during a run. Returns what it printed. */
  command(line: string): Promise<string | undefined>;
  /**
   * @internal Aborts the run. If the model has not replied in it, the user's input leaves the conversation, and so do
   * the messages of the sources that `cameWithPrompt` accepts. A note of `withdrawalTopic` says that this happened.
   */
  withdraw(cameWithPrompt: (source: string) => boolean): void;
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

interface Active {
  run: Run;
  events: Channel<Event>;
  abort(): void;
  finished?: Promise<void>;
}

const CLOSED = "This session is closed.";
/** How long `close` waits for an instant command that is still running. */
const COMMAND_GRACE_MS = 5_000;

export function openSession(options: CoreOptions): Session {
  const { sessionId, cwd, child, store, onEvent } = options;
  const lifetime = new AbortController();
  const held: Event[] = [];
  const runningCommands = new Set<Promise<unknown>>();
  let active: Active | undefined;
  let closing: Promise<void> | undefined;

  const emit = (event: Event) => {
    if (active) active.events.push(event);
    else if (!onEvent && event.type !== "wake") held.push(event);
    onEvent?.(event);
  };
  // A tool or a timer can outlast the session, and a store of the host's may not guard itself.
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
  const inbox = createInbox(() => active || emit({ type: "wake" }));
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
    for (; unstarted.length > 0; unstarted.shift()) await unstarted[0]?.onStart?.();
  };

  function begin(input: Parameters<Agent["prompt"]>[0]): Active {
    if (closing) throw new UsageError(CLOSED);
    if (active) throw new UsageError("A run is in progress. Use send() to steer it, or wait for its terminal event.");
    const { run, abort, release } = newRun(options.limits?.timeLimitMs);
    const current: Active = { run, abort, events: createChannel() };
    active = current;
    for (const event of held.splice(0)) current.events.push(event);
    current.finished = executeRun(kernel, run, input, startUp).then((terminal) => {
      release();
      active = undefined;
      current.events.push(terminal);
      current.events.end();
      onEvent?.(terminal);
    });
    return current;
  }

  async function shutDown() {
    active?.abort();
    await active?.finished;
    await unlessAborted(Promise.allSettled(runningCommands), AbortSignal.abort(), COMMAND_GRACE_MS).catch(() => {});
    const failures: unknown[] = [];
    for (const extension of kernel.extensions.toReversed()) {
      await Promise.resolve()
        .then(() => extension.close?.())
        .catch((error) => failures.push(error));
    }
    lifetime.abort();
    store.close?.();
    if (failures.length > 0) throw failures[0];
  }

  return {
    id: sessionId,
    cwd,
    entries: log.entries,
    async *prompt(input) {
      const { events, abort, finished } = begin(input);
      try {
        yield* events;
      } finally {
        abort();
        await finished;
      }
    },
    send(content, source = "user") {
      if (!closing) inbox.push({ source, content, typed: source === "user" });
    },
    answer: questions.answer,
    abort: () => active?.abort(),
    withdraw(cameWithPrompt) {
      if (active) active.run.cameWithPrompt = cameWithPrompt;
      active?.abort();
    },
    close: () => (closing ??= shutDown()),
    commands: () => commandsOf(kernel.extensions),
    async command(line) {
      if (closing) throw new UsageError(CLOSED);
      const { command, args = "" } = readPrompt(kernel.extensions, line);
      if (!command?.instant) throw new UsageError(`${line} is not an instant command. Pass it to prompt().`);
      const running = Promise.resolve(command.run(args));
      runningCommands.add(running);
      return running.finally(() => runningCommands.delete(running));
    },
  };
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
