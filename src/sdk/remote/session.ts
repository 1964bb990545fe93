// A session in an OS process of its own, behind the Agent type.
import { StringDecoder } from "node:string_decoder";
import type { Agent } from "../../core/agent.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { Denial, Event, Terminal } from "../../core/event.ts";
import type { Entry } from "../../core/log/log.ts";
import { spendingOf } from "../../core/model/spending.ts";
import { wasDenied } from "../../core/tools/call.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { type Channel, createChannel } from "../../core/util/channel.ts";
import { oneLine, tail } from "../../core/util/text.ts";
import { createProcesses, type Processes } from "../../platform/process/spawn.ts";
import { ownProgram } from "../../platform/program.ts";
import { sessionLogPath } from "../../platform/sessions.ts";
import type { SessionOptions } from "../options.ts";
import { createRpc, type Handler } from "./rpc.ts";
import { serializeOptions } from "./serialize-options.ts";

export interface RemoteSession extends Agent {
  readonly id: string;
  readonly cwd: string;
  /** Absent with a `store` of the caller's. */
  readonly logPath?: string;
  readonly pid: number | undefined;
  /** False once the process is gone. Every later run ends at once, with reason `error`. */
  readonly alive: boolean;
}

/** How long the session has to stop its commands and run its closing hooks, before its process is ended. */
const CLOSE_MS = 5_000;
const MAX_STDERR_CHARS = 2_000;

/**
 * As `createSession`, and with the same errors. Models, tools, hooks and the approver among the options stay in this
 * process. If the other one dies, its run ends with reason `error`. `close` returns when all that it started is gone.
 * The process belongs to `owner`, whose environment it has unless `options.env` is given.
 */
export async function openRemoteSession(options: SessionOptions, owner?: Processes): Promise<RemoteSession> {
  const env = options.env ?? owner?.env ?? process.env;
  const runs = trackRuns(options.onEvent);
  const handlers = new Map<string, Handler>([["event", runs.emit]]);
  const processes = owner ?? createProcesses(env);
  const secrets = [...(owner?.redactor.known() ?? []), ...(options.secrets ?? [])];
  const serialized = serializeOptions({ ...options, env, secrets }, handlers);

  const command = ownProgram("child");
  const child = processes.spawn({ command, cwd: process.cwd(), stdio: ["ignore", "ignore", "pipe", "ipc"] });
  const rpc = createRpc(child.process, handlers);
  let stderr = "";
  let alive = true;
  const decoder = new StringDecoder();
  const errors = processes.redactor.stream((chunk) => (stderr = tail(stderr + decoder.write(chunk), MAX_STDERR_CHARS)));
  child.process.stderr?.on("data", errors.write).on("end", errors.end);
  const gone = child.exited
    .then((code) => `ended with exit code ${code}`, messageOf)
    .then(async (how) => {
      alive = false;
      await child.stop();
      await rpc.end(new Error(`The session's process ${how}. ${oneLine(stderr, MAX_STDERR_CHARS)}`.trim()));
    });

  async function shutDown() {
    const closed = rpc.request("close").catch((error) => (alive ? error : undefined));
    const failure = await unlessAborted(closed, AbortSignal.abort(), CLOSE_MS).catch(() => undefined);
    await child.stop();
    await gone;
    if (!owner) await processes.close();
    options.store?.close?.();
    if (failure) throw failure;
  }
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= shutDown());

  const { id, cwd } = await rpc.request<{ id: string; cwd: string }>("open", serialized).catch(async (error) => {
    await close();
    throw error;
  });
  return {
    id,
    cwd,
    close,
    pid: child.process.pid,
    logPath: options.store ? undefined : sessionLogPath(env, cwd, id),
    get alive() {
      return alive;
    },
    async *prompt(input) {
      if (closing) throw new UsageError("This session is closed.");
      const run = runs.begin();
      const finished = rpc.request("prompt", input).catch(run.fail);
      try {
        yield* run.events;
      } finally {
        if (!run.over) rpc.notify("abort");
        await finished;
      }
    },
    send: (input, source) => rpc.notify("send", { input, source }),
    answer: (id, answer) => rpc.notify("answer", { id, answer }),
    abort: () => rpc.notify("abort"),
  };
}

/** Sorts the process's events into runs, and supplies the terminal event of a run that it could not end. */
function trackRuns(onEvent: SessionOptions["onEvent"]) {
  const held: Event[] = [];
  let active: { events: Channel<Event>; entries: Entry[]; denials: Denial[]; over: boolean } | undefined;

  function emit(event: Event) {
    const run = active;
    if (run) run.events.push(event);
    else if (!onEvent && event.type !== "wake") held.push(event);
    if (run && event.type === "message" && event.entry.type === "assistant") run.entries.push(event.entry);
    if (run && event.type === "tool_end" && wasDenied(event.result)) {
      run.denials.push({ tool_name: event.result.name, tool_use_id: event.result.id, tool_input: event.result.input });
    }
    if (run && event.type === "terminal") {
      [run.over, active] = [true, undefined];
      run.events.end();
    }
    onEvent?.(event);
  }

  function begin() {
    if (active) throw new UsageError("A run is in progress. Use send() to steer it, or wait for its terminal event.");
    const startedAt = Date.now();
    const fail = (error: unknown) => {
      const facts = { turns: run.entries.length, durationMs: Date.now() - startedAt, ...spendingOf(run.entries) };
      const ending = { reason: "error", message: messageOf(error) } as const;
      if (!run.over) emit({ type: "terminal", ...ending, text: "", denials: run.denials, ...facts } satisfies Terminal);
    };
    const run = { events: createChannel<Event>(), entries: [] as Entry[], denials: [] as Denial[], over: false, fail };
    for (const event of held.splice(0)) run.events.push(event);
    active = run;
    return run;
  }
  return { emit, begin };
}
