// The way out of a fault of the board. A step that meets one does not end: it says so, which pauses the board, and is
// tried again at times until it gets further. So a long pause adds no attempts, and nothing to a workflow's history,
// and the step stays on the machine that holds its work.
import { sleep } from "../core/util/abort.ts";
import { createMutex } from "../core/util/mutex.ts";
import { clip } from "../core/util/text.ts";
import type { Progress } from "./attempts.ts";
import { backOff } from "./endings.ts";
import type { OnNews, Steps } from "./engine.ts";
import { forgeRefusalIn } from "./forge-refusal.ts";
import type { AttemptResult, Fault, Job, PublishResult } from "./job.ts";

const MIN_DELAY_MS = 1000;
const MAX_WHY_CHARS = 4000;
const STAGES: Progress["worker"][] = [undefined, "started", "answered", "finished"];

/** One try of a step: its result, or what is wrong with the board. */
type Try<Result> = { result: Result } | { why: string };

/** On `drain`, a step that waits returns its fault. The job is then left for the next dispatcher. */
export function withProbes(steps: Steps, drain: AbortSignal): Steps {
  /** Of all the steps that wait in this process, one at a time is the probe. */
  const inTurn = createMutex();
  let failures = 0;
  /** It starts at zero, so that a new dispatcher probes at once. */
  let probeAt = 0;

  /** Resolves when a probe is due, with the function that lets the next one go. Undefined if the signal fires first. */
  function takeTurn(signal: AbortSignal): Promise<(() => void) | undefined> {
    return new Promise((resolve) => {
      inTurn(async () => {
        while (Date.now() < probeAt) await sleep(probeAt - Date.now(), signal);
        signal.throwIfAborted();
        await new Promise<void>((release) => resolve(release));
      }, signal).catch(() => resolve(undefined));
    });
  }

  async function untilMended<Result>(
    job: Job,
    waiting: AbortSignal,
    onNews: OnNews,
    run: (onProgress: OnNews) => Promise<Try<Result>>,
  ): Promise<{ result: Result } | { fault: Fault }> {
    let { fault } = job;
    let progress = job.state === "working" ? job.attempts.at(-1)?.progress : undefined;
    for (;;) {
      if (fault) onNews({ progress, fault: { ...fault, probeAt: failures > 0 ? probeAt : undefined } });
      const release = fault && (await takeTurn(waiting));
      // A recheck's commits are fixed, and what mends the fault may be a new one. So the next poll asks afresh.
      if (fault && (!release || job.recheck)) {
        release?.();
        return { fault };
      }
      const stageOfFault = STAGES.indexOf(progress?.worker);
      const mended = () => {
        if (!fault) return;
        fault = undefined;
        failures = 0;
        probeAt = 0;
        release?.();
      };
      try {
        if (fault) onNews({ progress, fault });
        const tried = await run((news) => {
          progress = news.progress;
          if (STAGES.indexOf(progress?.worker) > stageOfFault) mended();
          onNews({ progress, fault });
        });
        if ("result" in tried) {
          mended();
          return tried;
        }
        fault = { why: clip(tried.why, MAX_WHY_CHARS), since: fault?.since ?? Date.now() };
        const retryDelayMs = Math.max(MIN_DELAY_MS, job.policy?.retryDelayMs ?? 0);
        // Steps that meet the fault at the same time count as one failure.
        if (Date.now() >= probeAt) probeAt = Date.now() + backOff({ retryDelayMs }, ++failures);
      } catch (error) {
        // The step has failed in another way, which the lifecycle deals with.
        if (fault && !waiting.aborted) onNews({ progress });
        throw error;
      } finally {
        release?.();
      }
    }
  }

  return {
    async attempt(job, signal, onNews: OnNews = () => {}) {
      const ended = await untilMended<AttemptResult>(job, AbortSignal.any([signal, drain]), onNews, (onProgress) =>
        steps
          .attempt(job, signal, onProgress)
          .then((result) => (result.end === "fault" ? { why: result.reason ?? "" } : { result }), refusal),
      );
      if ("result" in ended) return ended.result;
      if (!drain.aborted) signal.throwIfAborted();
      return { end: "fault", reason: ended.fault.why };
    },
    async publish(job, signal, onNews: OnNews = () => {}, cancel = signal) {
      if (job.outcome === "cancelled") return steps.publish(job, signal);
      const ended = await untilMended<PublishResult>(job, AbortSignal.any([signal, drain, cancel]), onNews, () =>
        steps.publish(job, signal).then((result) => ({ result }), refusal),
      );
      return "result" in ended ? ended.result : ended;
    },
  };
}

/** For `catch`: any error but a forge's refusal of the token is thrown on. */
async function refusal(error: unknown): Promise<{ why: string }> {
  const why = await forgeRefusalIn(error);
  if (why === undefined) throw error;
  return { why };
}
