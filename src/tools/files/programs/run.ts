// Decoders of PDFs and images run in a process of their own, so that no file can stall the session or bloat its memory.
import { jsonIn } from "../../../core/util/json.ts";
import { execute } from "../../../platform/process/execute.ts";
import { ownProgram } from "../../../platform/program.ts";
import type { ToolDependencies } from "../../dependencies.ts";
import type { Reply } from "./serve.ts";

const TIMEOUT_MS = 60_000;
const MAX_REPLY_BYTES = 32 * 2 ** 20;

export interface Job {
  program: "read-pdf" | "scale-image";
  bytes: Buffer;
  options: object;
  signal: AbortSignal;
}

export async function runProgram<Result>({ processes, cwd }: ToolDependencies, job: Job): Promise<Reply<Result>> {
  const { program, bytes: input, options, signal } = job;
  const command = [...ownProgram(program), JSON.stringify(options)];
  const limits = { timeoutMs: TIMEOUT_MS, maxBytes: MAX_REPLY_BYTES };
  const { stdout, stopped } = await execute(processes, {
    command,
    cwd,
    env: {},
    input,
    signal,
    verbatim: true,
    ...limits,
  });
  signal.throwIfAborted();
  if (stopped) return { error: `It took over ${TIMEOUT_MS / 1000} s` };
  return (jsonIn(stdout.slice(stdout.lastIndexOf("\n") + 1)) as Reply<Result>) ?? { error: "Its decoder crashed" };
}
