// Commands that run in the background.

import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import type { Entry } from "../../core/log/log.ts";
import { branchOf } from "../../core/log/rewind.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import { unlessAborted, waitAtMost } from "../../core/util/abort.ts";
import { oneLine, printable } from "../../core/util/text.ts";
import type { Exit, Running } from "./command.ts";
import type { Output } from "./output.ts";
import { backgroundCommandTopic } from "./topics.ts";

interface Task {
  command: string;
  running: Running;
  output: Output;
  /** Resolves once `end` is set. */
  ended: Promise<void>;
  end?: { status: string; exit?: Exit };
  /** Removes the notice of its end from the inbox, once TaskOutput or TaskStop has told the model. */
  withdraw?(): boolean;
  /** Where the log ended when that notice was removed. */
  toldAt?: Entry;
  /** Where the log ended when the model last took some of its output. */
  takenAt?: Entry;
}

export function createTasks(host: Host) {
  const tasks = new Map<string, Task>();
  let closed = false;
  /** Secrets are replaced first, since a cut could leave a part of one. */
  const shortened = (command: string) => oneLine(host.redact(command), 80);
  const find = (id: string) => {
    const task = tasks.get(id);
    if (task) return task;
    const known = tasks.size > 0 ? `There are: ${[...tasks.keys()].join(", ")}.` : "None outlives its session.";
    throw new Error(`There is no background command ${id}. ${known}`);
  };

  const isRewound = (entry: Entry | undefined) => entry !== undefined && !branchOf(host.log.entries).includes(entry);

  function queueNotice(id: string, task: Task): void {
    const content = `Background command ${id} (${shortened(task.command)}) ${task.end?.status}. TaskOutput has its output.`;
    // Passive, so that a command never holds a run open or starts one.
    task.withdraw = host.inbox.push({ source: "background", content, passive: true });
    task.toldAt = undefined;
  }

  function withdrawNotice(task: Task): void {
    if (task.withdraw?.()) task.toldAt = host.log.entries.at(-1);
  }

  return {
    /** Returns the new task's id. */
    add(command: string, running: Running, output: Output, startedAt = Date.now()): string {
      const id = `b${crypto.randomUUID().slice(0, 6)}`;
      const report = (ending?: string) => host.emit(backgroundCommandTopic.note({ id, command, startedAt, ending }));
      const announce = (end: NonNullable<Task["end"]>) => {
        task.end = end;
        if (closed) return;
        queueNotice(id, task);
        report(end.status);
      };
      const ended = running.done.then(
        (exit) => announce({ exit, status: describe(exit) }),
        (error) => announce({ status: `could not start: ${messageOf(error)}` }),
      );
      const task: Task = { command, running, output, ended };
      tasks.set(id, task);
      report();
      return id;
    },

    async output(id: string, waitMs: number, signal: AbortSignal): Promise<ToolOutput> {
      const task = find(id);
      await waitAtMost(unlessAborted(task.ended, signal), waitMs);
      withdrawNotice(task);
      const { end, command } = task;
      const unread = task.output.take();
      // What the model took in a turn that was rewound is new to it again.
      const output = isRewound(task.takenAt) ? stripVTControlCharacters(task.output.read()).trimEnd() : unread;
      task.takenAt = host.log.entries.at(-1);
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
      withdrawNotice(task);
      const message = `${id} ${task.end?.status}. Nothing that it started is running.`;
      return { content: message, data: { message, task_id: id, task_type: "local_bash", command: task.command } };
    },

    list(): string {
      const lines = [...tasks].map(
        ([id, { command, end }]) => `${id} [${end?.status ?? "running"}] ${shortened(command)}`,
      );
      return printable(lines.join("\n")) || "There are no background commands.";
    },

    /** Its output so far, as plain text for the user. */
    read(id: string): string {
      const { output, end } = find(id);
      // Of a line that was redrawn, such as a progress bar, the last state stays.
      const lines = output
        .read()
        .split("\n")
        .map((line) => line.split("\r").findLast(Boolean) ?? "");
      // Colours can split a secret, so it is looked for again once they are gone.
      const text = host.redact(printable(lines.join("\n"))).trimEnd();
      return `${text || "(no output)"}\n[${id} ${end?.status ?? "is still running"}]`;
    },

    /** The notice of its end stays in the inbox, so that the model hears who stopped it. */
    async stopForUser(id: string): Promise<string> {
      const task = find(id);
      await task.running.stop("user");
      await task.ended;
      return `${id} ${task.end?.status}.`;
    },

    /** A rewind keeps a notice, but not the result of a call that stood in for one. */
    afterRewind(): void {
      for (const [id, task] of tasks) if (isRewound(task.toldAt)) queueNotice(id, task);
    },

    /** The commands that end with the session are announced to no one. */
    close(): void {
      closed = true;
    },
  };
}

function describe({ code, stopped }: Exit): string {
  if (stopped === "timeout") return "timed out";
  if (stopped) return stopped === "user" ? "was stopped by the user" : "was stopped";
  return `ended with exit code ${code}`;
}
