import { existsSync } from "node:fs";
import type { ToolContext, ToolOutput } from "../../core/tools/tool.ts";
import { clampDelay } from "../../core/util/abort.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { createTasks } from "./background.ts";
import { type Exit, startCommand } from "./command.ts";
import { collectOutput } from "./output.ts";
import { createPipes } from "./pipes.ts";
import type { WorkingDirectory } from "./working-directory.ts";

type BashInput = { command: string; timeout?: number; run_in_background?: boolean };

export type Shell = ReturnType<typeof openShell>;

const DEFAULT_TIMEOUT_MS = 120_000;

/** What a shell reports of a process that TERM ended. */
const STOPPED = 143;

export function openShell(dependencies: ToolDependencies, folder: WorkingDirectory) {
  const { redactor } = dependencies.processes;
  const pipes = createPipes(dependencies);
  const tasks = createTasks(dependencies.host.inbox);

  async function inForeground({ command, timeout = DEFAULT_TIMEOUT_MS }: BashInput, context: ToolContext) {
    const { signal, progress } = context;
    const cwd = folder.current();
    const output = collectOutput(dependencies.state, redactor, progress);
    const running = await startCommand(dependencies, pipes, { command, cwd, timeoutMs: timeout, onData: output.add });
    const abort = () => void running.stop("aborted");
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    const exit = await running.done.finally(() => {
      signal.removeEventListener("abort", abort);
      output.close();
    });
    const movedTo = exit.stopped || exit.folder === cwd ? undefined : exit.folder;
    if (movedTo) await folder.moveTo(movedTo);
    return toToolOutput(output.take(), exit, timeout, movedTo);
  }

  /** Undefined if the command is no check. Unless the call sets a time limit, the check's own applies. */
  async function asCheck({ command, timeout }: BashInput, { callId, signal, progress }: ToolContext) {
    const output = collectOutput(dependencies.state, redactor, progress);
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
    return toToolOutput(output.take(), exit, waited, undefined);
  }

  async function inBackground({ command, timeout }: BashInput): Promise<ToolOutput> {
    const output = collectOutput(dependencies.state, redactor);
    const options = { command, cwd: folder.current(), timeoutMs: timeout, onData: output.add };
    const { done, stop } = await startCommand(dependencies, pipes, options);
    const id = tasks.add(command, { done: done.finally(output.close), stop }, output);
    return {
      content:
        `Started in the background as ${id}. TaskOutput {"task_id":"${id}"} waits up to 30 s for its end and returns ` +
        `new output ("block":false does not wait). TaskStop {"task_id":"${id}"} ends it. It ends with the session.`,
      data: { ...dataOf("", false), backgroundTaskId: id },
    };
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
      if (input.run_in_background) return inBackground(input);
      return (await asCheck(input, context)) ?? inForeground(input, context);
    },
  };
}

function toToolOutput(text: string, { code, stopped }: Exit, timeout: number, movedTo: string | undefined): ToolOutput {
  const isError = code !== 0 || stopped !== undefined;
  const parts = [
    !stopped && code !== 0 && `Exit code ${code}`,
    stopped === "timeout" && `Timed out after ${timeout} ms, and was ended. Raise timeout, or set run_in_background.`,
    stopped === "aborted" && "Interrupted, and ended. It may have done part of its work.",
    text,
    movedTo && `[The working folder is now ${movedTo}]`,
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
