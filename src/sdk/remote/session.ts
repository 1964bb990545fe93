// A session in an OS process of its own, behind the Agent type.

import { StringDecoder } from "node:string_decoder";
import type { Agent } from "../../core/agent.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { Denial, Event } from "../../core/event.ts";
import type { Entry } from "../../core/log/log.ts";
import { spendingOf } from "../../core/model/spending.ts";
import { createEventRouter } from "../../core/run/event-router.ts";
import { wasDenied } from "../../core/tools/call.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { oneLine, tail } from "../../core/util/text.ts";
import { createProcesses, type Processes } from "../../platform/process/spawn.ts";
import { ownProgram } from "../../platform/program.ts";
import { sessionLogPath } from "../../platform/state/sessions.ts";
import type { SessionOptions } from "../options.ts";
import { createRpc, type Handler } from "./rpc.ts";
import { serializeOptions } from "./serialize-options.ts";

export interface RemoteSession extends Agent {
  readonly id: string;
  readonly cwd: string;
  /** Absent with a `store` of the caller's. */
  readonly logPath?: string;
  readonly pid: number | undefined;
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
    async *prompt(input) {
      if (closing) throw new UsageError("This session is closed.");
      const run = runs.begin();
      const finished = rpc.request("prompt", input).catch(run.fail);
      try {
        yield* run.events;
      } finally {
        if (!run.isOver()) rpc.notify("abort");
        await finished;
      }
    },
    send: (input, source) => rpc.notify("send", { input, source }),
    answer: (id, answer) => rpc.notify("answer", { id, answer }),
    abort: () => rpc.notify("abort"),
  };
}

/** Passes on the process's events. If it dies during a run, `fail` makes the terminal event from what was seen. */
function trackRuns(onEvent: SessionOptions["onEvent"]) {
  const router = createEventRouter(onEvent);
  let seen = { replies: [] as Entry[], denials: [] as Denial[], over: true };

  function emit(event: Event) {
    if (event.type === "terminal") {
      seen.over = true;
      return router.endRun(event);
    }
    if (event.type === "message" && event.entry.type === "assistant") seen.replies.push(event.entry);
    if (event.type === "tool_end" && wasDenied(event.result)) {
      const { name, id, input } = event.result;
      seen.denials.push({ tool_name: name, tool_use_id: id, tool_input: input });
    }
    router.emit(event);
  }

  function begin() {
    const events = router.beginRun();
    const startedAt = Date.now();
    seen = { replies: [], denials: [], over: false };
    const run = seen;
    function fail(error: unknown) {
      if (run.over) return;
      emit({
        type: "terminal",
        reason: "error",
        message: messageOf(error),
        text: "",
        turns: run.replies.length,
        durationMs: Date.now() - startedAt,
        denials: run.denials,
        ...spendingOf(run.replies),
      });
    }
    return { events, fail, isOver: () => run.over };
  }
  return { emit, begin };
}
