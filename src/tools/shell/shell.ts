import { once } from "node:events";
import { existsSync } from "node:fs";
import type { ToolContext, ToolOutput } from "../../core/tools/tool.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import { commandShell } from "../../platform/process/bash.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { createTasks } from "./background.ts";
import { commandOverlay, type Exit, startCommand } from "./command.ts";
import { envScript } from "./env-files.ts";
import { runInForeground } from "./foreground.ts";
import { collectOutput } from "./output.ts";
import { createPipes } from "./pipes.ts";
import type { ShellSettings } from "./settings.ts";
import { NO_DEFINITIONS, userDefinitions } from "./user-shell/index.ts";
import type { WorkingDirectory } from "./working-directory.ts";

type BashInput = { command: string; timeout?: number; run_in_background?: boolean };

export type Shell = ReturnType<typeof openShell>;

export function openShell(dependencies: ToolDependencies, folder: WorkingDirectory, settings: ShellSettings) {
  const { host, state, processes, sandboxed } = dependencies;
  const shell = commandShell(dependencies.env, dependencies.cwd);
  const pipes = createPipes(dependencies);
  const tasks = createTasks(host);
  /** One for each command that the model is waiting for. To abort it sends that command to the background. */
  const awaited = new Set<AbortController>();
  const warn = eachOnce((text) => host.emit({ type: "notice", level: "warning", text }));
  const definitionsFor = userDefinitions(dependencies, commandOverlay(sandboxed.env), warn);
  const newOutput = (show?: (text: string) => void) =>
    collectOutput(state, processes.redactor, settings.maxOutputBytes, show);

  async function prepare(command: string, cwd: string, signal: AbortSignal) {
    const { script, notes } = settings.usesUserShell ? await definitionsFor(command, cwd, signal) : NO_DEFINITIONS;
    const setup = `${script}\n${envScript(dependencies, settings.envFile, warn)}`;
    return { start: { shell, setup, command, cwd }, notes };
  }

  function timeoutNote(timeout: number): string {
    const isLongest = timeout >= settings.maxTimeoutMs;
    const way = isLongest ? "BASH_MAX_TIMEOUT_MS allows no longer, so set" : "Raise timeout, or set";
    return `Timed out after ${timeout} ms, and was ended. ${way} run_in_background.`;
  }

  async function inForeground({ command, timeout }: BashInput, { callId, signal, progress }: ToolContext) {
    const cwd = folder.current();
    const startedAt = Date.now();
    const output = newOutput(progress);
    const detaching = new AbortController();
    const detached = detaching.signal;
    const notes: string[] = [];
    async function start(stopping: AbortSignal) {
      const prepared = await prepare(command, cwd, stopping);
      notes.push(...prepared.notes);
      const limit = { timeoutMs: timeout ?? settings.defaultTimeoutMs, liftsTimeout: detached };
      return startCommand(dependencies, pipes, { ...prepared.start, ...limit, onData: output.add });
    }
    const job = { callId, command, cwd, timeoutMs: timeout, detached, onData: output.add, start };
    const { done, stop } = runInForeground(dependencies.services, job);
    const running = { done: done.finally(output.close), stop };

    const abort = () => {
      awaited.delete(detaching);
      void stop("aborted");
    };
    awaited.add(detaching);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    const exit = await Promise.race([running.done, once(detached, "abort").then(() => undefined)]).finally(() => {
      awaited.delete(detaching);
      signal.removeEventListener("abort", abort);
    });

    if (!exit) {
      output.stopShowing();
      const id = tasks.add(command, running, output, startedAt);
      const sent = `The user sent this command to the background as ${id}. It is still running, with no time limit.`;
      const content = [output.take(), `[${sent} ${howToFollow(id)}]`, ...notes].filter(Boolean).join("\n");
      return { content, data: { ...dataOf("", false), backgroundTaskId: id, backgroundedByUser: true } };
    }
    const movedTo = !settings.keepsFolder || exit.stopped || exit.folder === cwd ? undefined : exit.folder;
    if (movedTo) await folder.moveTo(movedTo);
    const moved = movedTo ? [`[The working folder is now ${movedTo}]`] : [];
    return toToolOutput(output.take(), exit, timeoutNote(exit.limitMs ?? 0), [...notes, ...moved]);
  }

  async function inBackground({ command, timeout }: BashInput, { signal }: ToolContext): Promise<ToolOutput> {
    const { start, notes } = await prepare(command, folder.current(), signal);
    const output = newOutput();
    const options = { ...start, timeoutMs: timeout, onData: output.add };
    const { done, stop } = await startCommand(dependencies, pipes, options);
    const id = tasks.add(command, { done: done.finally(output.close), stop }, output);
    const started = `Started in the background as ${id}. ${howToFollow(id)}`;
    return { content: [started, ...notes].join("\n"), data: { ...dataOf("", false), backgroundTaskId: id } };
  }

  return {
    tasks,
    /** Sends the commands that the model is waiting for to the background. Returns whether there were any. */
    detach(): boolean {
      const all = [...awaited];
      for (const command of all) command.abort();
      return all.length > 0;
    },
    close() {
      tasks.close();
      pipes.close();
    },
    async run(input: BashInput, context: ToolContext): Promise<ToolOutput> {
      const cwd = folder.current();
      // The command was written, and approved, for that folder: it must not run in another.
      if (!existsSync(cwd) && cwd !== dependencies.cwd) {
        await folder.moveTo(dependencies.cwd);
        throw new Error(`Not run: the working folder ${cwd} is gone. The next command starts in ${dependencies.cwd}.`);
      }
      if (input.run_in_background) return inBackground(input, context);
      const limited = { ...input, timeout: input.timeout && Math.min(input.timeout, settings.maxTimeoutMs) };
      return inForeground(limited, context);
    },
  };
}

function howToFollow(id: string): string {
  return (
    `TaskOutput {"task_id":"${id}"} waits up to 30 s for its end and returns new output ("block":false does not ` +
    `wait). TaskStop {"task_id":"${id}"} ends it. It ends with the session.`
  );
}

function toToolOutput(text: string, { code, stopped }: Exit, ifTimedOut: string, notes: string[]): ToolOutput {
  const isError = code !== 0 || stopped !== undefined;
  const parts = [
    !stopped && code !== 0 && `Exit code ${code}`,
    stopped === "timeout" && ifTimedOut,
    stopped === "aborted" && "Interrupted, and ended. It may have done part of its work.",
    text,
    ...notes,
  ];
  return {
    content: parts.filter(Boolean).join("\n") || "(no output)",
    isError,
    data: { ...dataOf(text, stopped !== undefined), ...(isError && { exitCode: code }) },
  };
}

function dataOf(stdout: string, interrupted: boolean) {
  return { stdout, stderr: "", interrupted, isImage: false, noOutputExpected: stdout === "" && !interrupted };
}
