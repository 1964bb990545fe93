// An attempt's progress. It is written to a file as it is made, so that it outlives a kill, and passed on to the engine.
import { hostname } from "node:os";
import { orUndefined } from "../../core/errors.ts";
import { midnightBefore } from "../accounts.ts";
import type { Progress } from "../attempts.ts";
import type { Steps } from "../engine.ts";
import { progressFile, readStored, store } from "../folders.ts";
import type { Attempt } from "../job.ts";
import { BoardFault } from "./context.ts";

/** After a kill, the attempt's end is known to within this time. */
const SIGN_OF_LIFE_MS = 2000;
const PASS_ON_MS = 200;

export type ProgressRecord = ReturnType<typeof openProgress>;

/** This machine's record or the job's, whichever is newer. */
export function progressOf(home: string, id: string, attempt: Attempt): Progress | undefined {
  const stored = orUndefined(() => readStored<Progress>(progressFile(home, id, attempt)));
  return (stored?.at ?? 0) >= (attempt.progress?.at ?? 0) ? stored : attempt.progress;
}

export function openProgress(home: string, id: string, attempt: Attempt) {
  const before = progressOf(home, id, attempt);
  let progress: Progress = { ...before, at: before?.at ?? attempt.startedAt };
  let timer: NodeJS.Timeout | undefined;

  function record(changes: Partial<Progress> = {}): void {
    const at = timer ? Date.now() : progress.at;
    const earlierDaysUsd = progress.at < midnightBefore(at) ? progress.costUsd || undefined : progress.earlierDaysUsd;
    progress = { ...progress, ...changes, at, earlierDaysUsd };
    // On a full disk the work goes on without its record.
    orUndefined(() => store(progressFile(home, id, attempt), progress));
  }
  return {
    record,
    current: () => progress,
    /** The attempt is at work from now until `stop`. At other times a record leaves its end as it is. */
    start() {
      timer = setInterval(record, SIGN_OF_LIFE_MS).unref();
      record({ machine: hostname(), idleMs: before && (before.idleMs ?? 0) + Math.max(0, Date.now() - before.at) });
    },
    stop(changes: Partial<Progress>) {
      record(changes);
      clearInterval(timer);
    },
  };
}

/** Tells the engine of each attempt's progress, and of a BoardFault that it throws. */
export function reportingSteps(steps: Steps, home: string): Steps {
  return {
    ...steps,
    async attempt(job, signal, onNews) {
      const current = job.recheck ? undefined : job.attempts.at(-1);
      let told: string | undefined;
      const passOn = () => {
        const progress = current && progressOf(home, job.issue.id, current);
        if (progress && JSON.stringify(progress) !== told) onNews?.({ progress });
        told = JSON.stringify(progress);
      };
      const timer = setInterval(passOn, PASS_ON_MS);
      try {
        return await steps.attempt(job, signal);
      } catch (error) {
        if (error instanceof BoardFault) return { end: "fault", reason: error.message };
        throw error;
      } finally {
        clearInterval(timer);
        passOn();
      }
    },
  };
}
