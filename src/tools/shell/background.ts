// Commands that run in the background.

import { messageOf } from "../../core/errors.ts";
import type { Inbox } from "../../core/run/inbox.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import { unlessAborted, waitAtMost } from "../../core/util/abort.ts";
import { oneLine } from "../../core/util/text.ts";
import type { Exit, Running } from "./command.ts";
import type { Output } from "./output.ts";

interface Task {
  command: string;
  running: Running;
  output: Output;
  /** Resolves once `end` is set. */
  ended: Promise<void>;
  end?: { status: string; exit?: Exit };
  /** Removes the notice of its end from the inbox, once TaskOutput or TaskStop has told the model. */
  withdraw?(): void;
}

export function createTasks(inbox: Inbox) {
  const tasks = new Map<string, Task>();
  const find = (id: string) => {
    const task = tasks.get(id);
    if (task) return task;
    const known = tasks.size > 0 ? `There are: ${[...tasks.keys()].join(", ")}.` : "None outlives its session.";
    throw new Error(`There is no background command ${id}. ${known}`);
  };

  return {
    /** Returns the new task's id. */
    add(command: string, running: Running, output: Output): string {
      const id = `b${crypto.randomUUID().slice(0, 6)}`;
      const announce = (end: NonNullable<Task["end"]>) => {
        task.end = end;
        const content = `Background command ${id} (${oneLine(command, 80)}) ${end.status}. TaskOutput has its output.`;
        // Passive, so that a command never holds a run open or starts one.
        task.withdraw = inbox.push({ source: "background", content, passive: true });
      };
      const ended = running.done.then(
        (exit) => announce({ exit, status: describe(exit) }),
        (error) => announce({ status: `could not start: ${messageOf(error)}` }),
      );
      const task: Task = { command, running, output, ended };
      tasks.set(id, task);
      return id;
    },

    async output(id: string, waitMs: number, signal: AbortSignal): Promise<ToolOutput> {
      const task = find(id);
      await waitAtMost(unlessAborted(task.ended, signal), waitMs);
      task.withdraw?.();
      const { end, command } = task;
      const output = task.output.take();
      const exitCode = end?.exit?.code ?? null;
      const status = !end ? "running" : end.exit?.stopped ? "killed" : exitCode === 0 ? "completed" : "failed";
      return {
        content: `${output || "(no new output)"}\n[${id} ${end?.status ?? "is still running"}]`,
        pending: !end,
        data: {
          retrieval_status: end ? "success" : waitMs > 0 ? "timeout" : "not_ready",
          task: { task_id: id, task_type: "local_bash", status, description: command, output, exitCode },
        },
      };
    },

    async stop(id: string): Promise<ToolOutput> {
      const task = find(id);
      await task.running.stop("asked");
      await task.ended;
      task.withdraw?.();
      const message = `${id} ${task.end?.status}. Nothing that it started is running.`;
      return { content: message, data: { message, task_id: id, task_type: "local_bash", command: task.command } };
    },
  };
}

function describe({ code, stopped }: Exit): string {
  if (stopped) return stopped === "timeout" ? "timed out" : "was stopped";
  return `ended with exit code ${code}`;
}
