// A job's life from the queue to its result, written once for every engine. It does I/O only through `runtime`, so
// Temporal can replay it, and it can resume from any job that it saved.

import { messageOf } from "../core/errors.ts";
import { afterAttempt, attemptsWithNext, backOff } from "./endings.ts";
import { measurementOf } from "./follow-up/measurement.ts";
import type { Tips } from "./follow-up/types.ts";
import {
  type AttemptResult,
  allAttempts,
  type Job,
  latest,
  type Policy,
  type PublishResult,
  type Restart,
  reviewAfter,
  type StepNews,
  withAttemptStopped,
  withNews,
  withSavedWork,
} from "./job.ts";

/** What an engine provides. Both steps may be repeated after a crash, and must then do no harm. */
export interface Runtime {
  /**
   * Prepares the worktree, runs a worker and gates its work, for the job's last attempt. Or does its recheck. However
   * it ends, `onNews` has been given the last that the step told.
   */
  attempt(job: Job, onNews: (news: StepNews) => void): Promise<AttemptResult>;
  /** Publishes the outcome, and cleans up. It also runs for a cancelled job. */
  publish(job: Job): Promise<PublishResult>;
  /** Returns once the job would survive a crash. */
  save(job: Job): Promise<void>;
  /** Returns when a slot is free and, unless the job is a recheck or has a fault to probe, the board is not paused. */
  waitForSlot(): Promise<void>;
  sleep(ms: number): Promise<void>;
  now(): number;
  /** A user's cancellation ends the job; a shutdown leaves it for the next dispatcher. */
  interruption(error: unknown): "cancelled" | "shutdown" | undefined;
}

const PUBLISH_TRIES = 5;
/** A dispatcher that stops hands back the step that waited for a fault to be mended. It is offered again this soon. */
const HAND_OVER_MS = 3000;

export async function lifecycle(queued: Job, policy: Policy, runtime: Runtime): Promise<Job> {
  if (queued.recheck) return recheck(queued, queued.recheck, runtime);
  for (let job = queued; ; ) {
    const settled = await attemptUntilSettled(job, policy, runtime);
    const { restart, ...publication } = await publish(settled, policy, runtime);
    const ended = { ...withSavedWork(settled, publication.saved), fault: undefined };
    job = restart ? restarted(ended, restart) : { ...ended, ...publication, state: "done", finishedAt: runtime.now() };
    await runtime.save(job);
    if (!restart) return job;
  }
}

/** Returns the job with its outcome. */
async function attemptUntilSettled(queued: Job, policy: Policy, runtime: Runtime): Promise<Job> {
  let job = queued;
  const update = async (changes: Partial<Job>) => runtime.save((job = { ...job, ...changes }));
  try {
    while (!job.outcome) {
      if (job.state !== "working") {
        if (job.notBefore) await runtime.sleep(Math.max(0, job.notBefore - runtime.now()));
        await runtime.waitForSlot();
        const attempts = attemptsWithNext(job, policy, runtime.now());
        await update({ state: "working", notBefore: undefined, attempts });
      }
      const result = await attempt(job, runtime, (news) => (job = withNews(job, news)));
      await update(afterAttempt(job, result, policy, runtime.now()));
    }
  } catch (error) {
    if (runtime.interruption(error) !== "cancelled") throw error;
    const { attempts } = withAttemptStopped(job);
    await update({ state: "publishing", outcome: "cancelled", notBefore: undefined, fault: undefined, attempts });
  }
  return job;
}

function attempt(job: Job, runtime: Runtime, onNews: (news: StepNews) => void): Promise<AttemptResult> {
  return runtime.attempt(job, onNews).catch((error): AttemptResult => {
    if (runtime.interruption(error)) throw error;
    return { end: "error", reason: messageOf(error) };
  });
}

/** One that is cancelled, is lost or meets a fault leaves the old measurement, so the next poll asks again. */
async function recheck(queued: Job, tips: Tips, runtime: Runtime): Promise<Job> {
  const job = { ...queued, recheck: undefined, fault: undefined };
  try {
    await runtime.waitForSlot();
    const result = await attempt(queued, runtime, () => {});
    if (result.end !== "lost" && result.end !== "fault")
      job.measured = measurementOf(result, tips, queued.measured, runtime.now());
  } catch (error) {
    if (runtime.interruption(error) !== "cancelled") throw error;
  }
  await runtime.save(job);
  return job;
}

/** As on a retry, it has a new id and all of its attempts, and starts from the work so far. */
function restarted(job: Job, { issue, brief }: Restart): Job {
  const { claim, revision, followUp, attempts } = job;
  const requests = issue.comments?.flatMap(({ id, isNew, request }) => (id && isNew && request ? id : [])) ?? [];
  return {
    ...job,
    issue,
    claim: `${claim}r`,
    state: "queued",
    outcome: undefined,
    reason: undefined,
    attempts: [],
    earlier: allAttempts(job),
    review: reviewAfter(job),
    followUp: followUp && { ...followUp, events: [...new Set([...followUp.events, ...requests])] },
    revision: {
      brief,
      count: (revision?.count ?? 0) + 1,
      commit: latest(job, "commit") ?? revision?.commit,
      attemptKeys: [...(revision?.attemptKeys ?? []), ...attempts.map(({ key }) => key)],
    },
  };
}

async function publish(settled: Job, policy: Policy, runtime: Runtime): Promise<Partial<Job> & { restart?: Restart }> {
  let job = settled;
  for (let failures = 0; ; ) {
    let delayMs = HAND_OVER_MS;
    try {
      const { fault, ...published } = await runtime.publish(job);
      if (!fault) return published;
      if (job.fault?.why !== fault.why) await runtime.save((job = { ...job, fault }));
    } catch (error) {
      if (runtime.interruption(error) === "shutdown") throw error;
      const reason = `The result (${job.outcome}) could not be published, and its work is kept: ${messageOf(error)}`;
      if (job.outcome === "cancelled") return { reason };
      if (++failures === PUBLISH_TRIES) return { outcome: "error", reason };
      if (job.fault) await runtime.save((job = { ...job, fault: undefined }));
      delayMs = backOff(policy, failures);
    }
    try {
      await runtime.sleep(delayMs);
    } catch (error) {
      if (runtime.interruption(error) !== "cancelled") throw error;
      return { outcome: "cancelled" };
    }
  }
}
