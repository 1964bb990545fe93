import { existsSync } from "node:fs";
import type { ToolContext, ToolOutput } from "../../core/tools/tool.ts";
import { clampDelay } from "../../core/util/abort.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import { commandShell } from "../../platform/process/bash.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { createTasks } from "./background.ts";
import { commandOverlay, type Exit, startCommand } from "./command.ts";
import { envScript } from "./env-files.ts";
import { collectOutput } from "./output.ts";
import { createPipes } from "./pipes.ts";
import type { ShellSettings } from "./settings.ts";
import { NO_DEFINITIONS, userDefinitions } from "./user-shell/index.ts";
import type { WorkingDirectory } from "./working-directory.ts";

type BashInput = { command: string; timeout?: number; run_in_background?: boolean };

export type Shell = ReturnType<typeof openShell>;

/** What a shell reports of a process that TERM ended. */
const STOPPED = 143;

export function openShell(dependencies: ToolDependencies, folder: WorkingDirectory, settings: ShellSettings) {
  const { host, state, processes, sandboxed } = dependencies;
  const shell = commandShell(dependencies.env, dependencies.cwd);
  const pipes = createPipes(dependencies);
  const tasks = createTasks(host.inbox);
  const warn = eachOnce((text) => host.emit({ type: "notice", level: "warning", text }));
  const definitionsFor = userDefinitions(dependencies, commandOverlay(sandboxed.env), warn);
  const newOutput = (show?: (text: string) => void) =>
    collectOutput(state, processes.redactor, settings.maxOutputBytes, show);

  async function prepare(command: string, signal: AbortSignal) {
    const cwd = folder.current();
    const { script, notes } = settings.usesUserShell ? await definitionsFor(command, cwd, signal) : NO_DEFINITIONS;
    const setup = `${script}\n${envScript(dependencies, settings.envFile, warn)}`;
    return { start: { shell, setup, command, cwd }, notes };
  }

  function timeoutNote(timeout: number): string {
    const isLongest = timeout >= settings.maxTimeoutMs;
    const way = isLongest ? "BASH_MAX_TIMEOUT_MS allows no longer, so set" : "Raise timeout, or set";
    return `Timed out after ${timeout} ms, and was ended. ${way} run_in_background.`;
  }

  async function inForeground({ command, timeout = settings.defaultTimeoutMs }: BashInput, context: ToolContext) {
    const { signal, progress } = context;
    const { start, notes } = await prepare(command, signal);
    const output = newOutput(progress);
    const running = await startCommand(dependencies, pipes, { ...start, timeoutMs: timeout, onData: output.add });
    const abort = () => void running.stop("aborted");
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    const exit = await running.done.finally(() => {
      signal.removeEventListener("abort", abort);
      output.close();
    });
    const movedTo = !settings.keepsFolder || exit.stopped || exit.folder === start.cwd ? undefined : exit.folder;
    if (movedTo) await folder.moveTo(movedTo);
    const moved = movedTo ? [`[The working folder is now ${movedTo}]`] : [];
    return toToolOutput(output.take(), exit, timeoutNote(timeout), [...notes, ...moved]);
  }

  /** Undefined if the command is no check. Unless the call sets a time limit, the check's own applies. */
  async function asCheck({ command, timeout }: BashInput, { callId, signal, progress }: ToolContext) {
    const output = newOutput(progress);
    const limit = timeout === undefined ? [] : [AbortSignal.timeout(clampDelay(Math.ceil(timeout)))];
    const stop = AbortSignal.any([signal, ...limit]);
    const call = { callId, cwd: folder.current(), signal: stop, onOutput: output.add };
    let exit: Exit;
    let waited = timeout ?? 0;
    try {
      const result = await dependencies.services.runAsCheck?.(command, call);
      if (!result) return undefined;
      exit = { code: result.exit_code, stopped: result.timed_out && "timeout" };
      waited = result.duration_ms;
    } catch (error) {
      if (!stop.aborted) throw error;
      exit = { code: STOPPED, stopped: signal.aborted ? "aborted" : "timeout" };
    } finally {
      output.close();
    }
    return toToolOutput(output.take(), exit, timeoutNote(waited), []);
  }

  async function inBackground({ command, timeout }: BashInput, { signal }: ToolContext): Promise<ToolOutput> {
    const { start, notes } = await prepare(command, signal);
    const output = newOutput();
    const options = { ...start, timeoutMs: timeout, onData: output.add };
    const { done, stop } = await startCommand(dependencies, pipes, options);
    const id = tasks.add(command, { done: done.finally(output.close), stop }, output);
    const started =
      `Started in the background as ${id}. TaskOutput {"task_id":"${id}"} waits up to 30 s for its end and returns ` +
      `new output ("block":false does not wait). TaskStop {"task_id":"${id}"} ends it. It ends with the session.`;
    return { content: [started, ...notes].join("\n"), data: { ...dataOf("", false), backgroundTaskId: id } };
  }

  return {
    tasks,
    close: pipes.close,
    async run(input: BashInput, context: ToolContext): Promise<ToolOutput> {
      const cwd = folder.current();
      // The command was written, and approved, for that folder: it must not run in another.
      if (!existsSync(cwd) && cwd !== dependencies.cwd) {
        await folder.moveTo(dependencies.cwd);
        throw new Error(`Not run: the working folder ${cwd} is gone. The next command starts in ${dependencies.cwd}.`);
      }
      if (input.run_in_background) return inBackground(input, context);
      const limited = { ...input, timeout: input.timeout && Math.min(input.timeout, settings.maxTimeoutMs) };
      return (await asCheck(limited, context)) ?? inForeground(limited, context);
    },
  };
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
