// Writes all that the program hears of a session, in the order that it expects.
import { type Event, type Model, type Session, topics } from "../../sdk/index.ts";
import { EXIT, exitCodeOf } from "../exit-code.ts";
import { showWarnings } from "../headless/progress.ts";
import type { Line } from "../headless/stream-json.ts";
import { printJson } from "../output.ts";
import { initLine, type Loaded } from "./describe.ts";
import { createMessages, type Wishes } from "./messages.ts";
import { type Observed, sdkResult } from "./result.ts";
import { createTasks } from "./tasks.ts";

export function createOutput(session: Session, loaded: Loaded, wishes: Wishes & { subagentText: boolean }) {
  const messages = createMessages(session, wishes);
  const tasks = createTasks(wishes.subagentText);
  const observed: Observed = { apiMs: 0, models: new Map(), isInCalls: false, uuids: [] };
  /** The tool of each running call, by its id. */
  const runningCalls = new Map<string, string>();
  /** Programs take the first message for `init`, so the warnings of start-up wait for it. */
  let held: Line[] | undefined = [];
  let servers: NonNullable<ReturnType<typeof topics.mcpStatus.read>>["servers"] | undefined;
  let isQuiet = false;
  let exitCode: number = EXIT.ok;

  function write(lines: readonly Line[]) {
    for (const line of lines) {
      if (held && line.subtype === "informational") held.push(line);
      else printJson({ uuid: crypto.randomUUID(), ...line, session_id: session.id });
    }
  }

  const release = () => {
    const lines = held ?? [];
    held = undefined;
    write(lines);
  };

  function onEvent(event: Event) {
    showWarnings(event);
    servers = topics.mcpStatus.read(event)?.servers ?? servers;
    if (event.type === "tool_start") runningCalls.set(event.id, event.name);
    if (event.type === "tool_end") runningCalls.delete(event.result.id);
    if (event.type === "message" && event.entry.type === "assistant") observed.isInCalls = true;
    write([...messages.linesFor(event), ...tasks.linesFor(event)]);
    if (isQuiet) return;
    if (event.type === "start") {
      write([initLine(session, loaded, event, servers ?? [])]);
      release();
    }
    if (event.type === "terminal") {
      release();
      exitCode = exitCodeOf(event);
      write([sdkResult(session, event, exitCode, observed)]);
      observed.uuids = [];
      observed.isInCalls = false;
    }
  }

  return {
    write,
    onEvent,
    runningTasks: tasks.running,
    callIdOf: (tool: string) => [...runningCalls].findLast(([, name]) => name === tool)?.[0],
    /** Undefined until the servers have been started. */
    servers: () => servers,
    /** Of the latest run. */
    exitCode: () => exitCode,
    warn: (text: string) => onEvent({ type: "notice", level: "warning", text }),
    answers: (uuid: string) => void observed.uuids.push(uuid),
    /** Announces and times a request to the model. */
    async request<Reply>(model: Model, send: () => Promise<Reply>): Promise<Reply> {
      observed.models.set(model.id, model);
      observed.isInCalls = false;
      write(messages.requesting(model));
      const startedAt = Date.now();
      return send().finally(() => (observed.apiMs += Date.now() - startedAt));
    },
    /** Does a run of which the program hears neither `init` nor a result. */
    async quietly(run: () => Promise<unknown>) {
      isQuiet = true;
      await run().finally(() => (isQuiet = false));
    },
  };
}
