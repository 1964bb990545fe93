// Runs a worker that is someone else's program: the prompt goes in, lines come out, and all of it is kept.

import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import type * as z from "zod";
import { jsonIn } from "../../core/util/json.ts";
import { head, tail } from "../../core/util/text.ts";
import { type ExecuteOptions, type ExecuteResult, execute } from "../../platform/process/execute.ts";
import type { Assignment, WorkerReport } from "../worker.ts";
import { withinLimits } from "./limits.ts";
import { withBlockedReason } from "./prompt.ts";

/** Parses one kind of program's output. */
export interface Reader {
  /** Takes a line of stdout. Returns what the worker is doing, if the line says. */
  read(line: string): string | undefined;
  /** Whether it is waiting for a tool that has a time-out of its own. */
  busy?(): boolean;
  /** Whether a line is not worth keeping in the transcript. */
  isNoise?(line: string): boolean;
  /** Whether output is only what the program writes while it waits, which is no sign of life. */
  isPing?(output: string): boolean;
  report(outcome: ExecuteResult): WorkerReport | Promise<WorkerReport>;
}

const MAX_TRANSCRIPT_BYTES = 64 * 2 ** 20;
const MAX_LINE_CHARS = 8 * 2 ** 20;
const KEPT_BYTES = 16 * 2 ** 10;

export function runProgram(
  assignment: Assignment,
  program: Pick<ExecuteOptions, "command" | "env" | "input">,
  reader: Reader,
): Promise<WorkerReport> {
  const { processes, cwd, folder, onActivity, onTranscript } = assignment;
  return withinLimits(assignment, async ({ signal, alive, exceeded }) => {
    const transcriptPath = join(folder, "output.txt");
    const transcript = openSync(transcriptPath, "w", 0o600);
    onTranscript(transcriptPath);
    let bytesLeft = MAX_TRANSCRIPT_BYTES;
    let activity: string | undefined;
    const keep = (text: string) => {
      try {
        if (bytesLeft > 0) bytesLeft -= writeSync(transcript, text);
      } catch {
        // On a full disk the transcript ends here, and the work goes on.
        bytesLeft = 0;
      }
    };
    const streams = {
      stderr: splitLines((line) => keep(`${line}\n`)),
      stdout: splitLines((line) => {
        if (!reader.isNoise?.(line)) keep(`${line}\n`);
        activity = reader.read(line) ?? activity;
      }),
    };
    const onOutput: ExecuteOptions["onOutput"] = (chunk, stream) => {
      streams[stream].add(chunk);
      if (activity) onActivity(activity);
      activity = undefined;
      if (!reader.isPing?.(chunk.toString())) alive(reader.busy?.());
    };
    const outcome = await execute(processes, { ...program, cwd, signal, onOutput, maxBytes: KEPT_BYTES }).finally(
      () => {
        for (const lines of Object.values(streams)) lines.end();
        closeSync(transcript);
      },
    );
    const report = await reader.report(outcome);
    return exceeded() ? { ...report, end: "error", reason: exceeded() } : withBlockedReason(report);
  });
}

/** For a program that failed without saying why in its own format. */
export function exitReason(name: string, { code, stdout, stderr }: ExecuteResult): string {
  const words = tail(stderr.trim() || stdout.trim(), 1000);
  return `${name} exited with code ${code}${words ? `: ${words}` : "."}`;
}

/** Undefined for a line of any other shape, such as a warning or a newer kind of event. */
export function jsonLine<Shape>(schema: z.ZodType<Shape>, line: string): Shape | undefined {
  return schema.safeParse(jsonIn(line)).data;
}

/** Of a line past the limit, only the start is passed on. */
function splitLines(onLine: (line: string) => void) {
  const decoder = new StringDecoder();
  let open = "";
  return {
    add(chunk: Buffer) {
      for (const [index, piece] of decoder.write(chunk).split("\n").entries()) {
        if (index > 0) {
          onLine(open);
          open = "";
        }
        open += head(piece, Math.max(0, MAX_LINE_CHARS - open.length));
      }
    },
    end() {
      if (open) onLine(open);
    },
  };
}
