// The time and silence limits of one attempt.
import { clampDelay } from "../../core/util/abort.ts";
import type { Assignment } from "../worker.ts";

export interface WorkerLimits {
  /** Fires when a limit is exceeded, or the assignment's own signal fires. */
  signal: AbortSignal;
  /** Says which limit was exceeded, once one has been. */
  exceeded(): string | undefined;
  /** A sign of life. While `busy`, the worker waits for something with a time-out of its own, and may be quiet. */
  alive(busy?: boolean): void;
}

/** Throws once `work` has ended, if the assignment's signal fired. */
export async function withinLimits<Result>(
  { timeLimitMs, silenceLimitMs, signal }: Assignment,
  work: (limits: WorkerLimits) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const stop = new AbortController();
  let exceeded: string | undefined;
  let quietIsFine = false;
  const end = (why?: string) => {
    exceeded ??= why;
    stop.abort();
  };
  const after = (ms: number, act: () => void) => setTimeout(act, clampDelay(ms));
  const deadline = after(timeLimitMs, () => end(stopped("at its time limit of", timeLimitMs, "timeLimit")));
  const silence = after(silenceLimitMs, () => {
    if (!quietIsFine) end(stopped("after a silence of", silenceLimitMs, "silenceLimit"));
  });
  const onAbort = () => end();
  signal.addEventListener("abort", onAbort);
  try {
    return await work({
      signal: stop.signal,
      exceeded: () => exceeded,
      alive(busy = false) {
        quietIsFine = busy;
        silence.refresh();
      },
    });
  } finally {
    clearTimeout(deadline);
    clearTimeout(silence);
    signal.removeEventListener("abort", onAbort);
    signal.throwIfAborted();
  }
}

function stopped(when: string, ms: number, setting: string): string {
  return `The worker was stopped ${when} ${ms / 1000} s. The setting dispatch.${setting} can allow more.`;
}
