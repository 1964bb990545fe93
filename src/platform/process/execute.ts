import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { clampDelay } from "../../core/util/abort.ts";
import type { RedactingStream } from "../secrets/index.ts";
import { createExcerpt } from "./excerpt.ts";
import type { Processes, Program } from "./spawn.ts";

export interface ExecuteOptions extends Omit<Program, "stdio"> {
  /** Written to its stdin. Without this, stdin is the null device. */
  input?: string | Uint8Array;
  timeoutMs?: number;
  /** @internal Once this has fired, `timeoutMs` no longer applies. */
  liftsTimeout?: AbortSignal;
  signal?: AbortSignal;
  /** For each stream; past it, only the two ends are kept. 1 MiB by default. */
  maxBytes?: number;
  /** Leaves secrets in stdout, for output that is data. Otherwise both streams are redacted, before any cut. */
  verbatim?: boolean;
  /** Sees all output as it comes. It must copy what it keeps. */
  onOutput?(chunk: Buffer, stream: "stdout" | "stderr"): void;
}

export interface ExecuteResult {
  code: number;
  stdout: string;
  stderr: string;
  /** Whether either stream passed `maxBytes`. */
  truncated: boolean;
  /** Why we ended it, if we did. */
  stopped?: "timeout" | "aborted";
  durationMs: number;
}

/** How long output may trail the exit, when a background child still holds the pipe. */
const TRAILING_MS = 150;

/** Runs a program to its end. A time-out or an abort ends all that it started, and does not throw. */
export async function execute(processes: Processes, job: ExecuteOptions): Promise<ExecuteResult> {
  const { input, timeoutMs, signal, maxBytes = 2 ** 20 } = job;
  if (signal?.aborted)
    return { code: 130, stdout: "", stderr: "", truncated: false, stopped: "aborted", durationMs: 0 };
  const startedAt = Date.now();
  const child = processes.spawn({ ...job, stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"] });
  // A program is free to exit without reading its input.
  child.process.stdin?.on("error", () => {}).end(input);
  const output = { stdout: createExcerpt(maxBytes), stderr: createExcerpt(maxBytes) };
  const redacting: RedactingStream[] = [];
  for (const name of ["stdout", "stderr"] as const) {
    const keep = (chunk: Buffer) => {
      output[name].add(chunk);
      job.onOutput?.(chunk, name);
    };
    const stream = name === "stdout" && job.verbatim ? undefined : processes.redactor.stream(keep);
    if (stream) redacting.push(stream);
    child.process[name]?.on("data", stream?.write ?? keep);
  }
  const drained = outputEnd(child.process);

  let stopped: ExecuteResult["stopped"];
  let stopping: Promise<void> | undefined;
  const stop = (why: ExecuteResult["stopped"]) => {
    stopped ??= why;
    stopping ??= child.stop();
  };
  const onAbort = () => stop("aborted");
  const onTimeout = () => job.liftsTimeout?.aborted || stop("timeout");
  const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, clampDelay(timeoutMs));
  signal?.addEventListener("abort", onAbort);
  const code = await child.exited.finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  });
  await Promise.all([stopping, drained]);
  for (const stream of redacting) stream.end();
  const { stdout, stderr } = output;
  const truncated = stdout.dropped + stderr.dropped > 0;
  return { code, stdout: stdout.text(), stderr: stderr.text(), truncated, stopped, durationMs: Date.now() - startedAt };
}

/** Resolves when the pipes close, or shortly after the exit. Later output is read and thrown away. */
function outputEnd(child: ChildProcess): Promise<void> {
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    const letGo = () => {
      for (const pipe of [child.stdout, child.stderr])
        (pipe as Socket | null)?.removeAllListeners("data").resume().unref();
      resolve();
    };
    // The extra tick lets a busy event loop read what is already in the pipe.
    child.once("exit", () => (timer = setTimeout(() => setImmediate(letGo), TRAILING_MS)));
    child.once("close", () => resolve(clearTimeout(timer)));
  });
}
