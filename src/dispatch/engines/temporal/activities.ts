// The steps as Temporal activities. Each sends heartbeats, and stops when the server has given up on this machine.
import { hostname } from "node:os";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { ActivityNotFoundError } from "@temporalio/client";
import { messageOf } from "../../../core/errors.ts";
import { sleep, unlessAborted } from "../../../core/util/abort.ts";
import type { WorkOptions } from "../../engine.ts";
import type { AttemptResult, Job } from "../../job.ts";
import { pauseOf } from "../../pause.ts";
import { fitResult, fitText } from "./history.ts";
import { type Acceptance, type Activities, BEGIN, heartbeatEvery, STEP_FAILED, workflowIdOf } from "./protocol.ts";
import type { FleetContext } from "./start-and-cancel.ts";

const POLL_MS = 250;

/** `queue` is the task queue that this process alone serves. */
export function activitiesFor({ server, fleet, jobCache }: FleetContext, queue: string, options: WorkOptions) {
  const { steps, drain, stop, dailyBudgetUsd } = options;
  /**
   * Attempts that ended on this machine: those whose result the workflow has not saved yet, and those not yet
   * published.
   */
  const unrecorded = new Set<Promise<void>>();
  const unpublished = new Set<Promise<void>>();

  function follow({ issue, claim, attempts }: Job): void {
    const waitWhile = async (state: Job["state"]) => {
      while (!stop.aborted) {
        const now = await jobCache.job(issue.id).catch(() => undefined);
        if (now?.claim !== claim || now.attempts.length !== attempts.length || now.state !== state) return;
        await jobCache.changed(POLL_MS, stop);
      }
    };
    const recorded = waitWhile("working").finally(() => unrecorded.delete(recorded));
    const published = recorded.then(() => waitWhile("publishing")).finally(() => unpublished.delete(published));
    unrecorded.add(recorded);
    unpublished.add(published);
  }

  /**
   * Waits until the board is not paused, then asks the workflow for the job. Null if the offer has expired, or on
   * `drain`.
   */
  async function accept(id: string, signal: AbortSignal): Promise<Job | null> {
    const waiting = AbortSignal.any([signal, drain]);
    // The attempt that freed this slot may be the one that pauses the board.
    await Promise.all(unrecorded);
    const mustWait = async () => pauseOf(await jobCache.jobs(), dailyBudgetUsd) && !(await jobCache.job(id))?.recheck;
    while (!waiting.aborted && (await mustWait())) await jobCache.changed(1000, waiting);
    if (waiting.aborted) return null;
    const { activityId, workflowExecution } = Context.current().info;
    const handle = server.client.workflow.getHandle(workflowIdOf(fleet, id), workflowExecution?.runId);
    const args: [Acceptance] = [{ offer: activityId, machine: hostname(), queue }];
    return unlessAborted(handle.executeUpdate<Job | null, [Acceptance]>(BEGIN, { args }), signal);
  }

  /**
   * A machine that was frozen or cut off may hold a task that the server has since given to another. This throws if so.
   */
  async function confirmTask(signal: AbortSignal): Promise<void> {
    const { taskToken } = Context.current().info;
    for (;;) {
      try {
        return await server.withTimeout(() => server.client.activity.heartbeat(taskToken));
      } catch (error) {
        if (error instanceof ActivityNotFoundError) throw error;
        await sleep(1000, signal);
      }
    }
  }

  const activities: Activities = {
    attempt: (id) =>
      withHeartbeats(stop, async (signal) => {
        const job = await accept(id, signal);
        if (!job) return null;
        void jobCache.job(id).catch(() => {});
        try {
          return fitResult(await steps.attempt(job, signal));
        } catch (error) {
          if (!stop.aborted) signal.throwIfAborted();
          const failure: AttemptResult = stop.aborted
            ? { end: "lost", reason: `Gaffer was stopped on the machine ${hostname()}.` }
            : { end: "error", reason: messageOf(error) };
          return fitResult({ ...failure, machine: hostname() });
        } finally {
          follow(job);
        }
      }),
    publish: (job) =>
      withHeartbeats(stop, async (signal) => {
        await confirmTask(signal);
        try {
          return await steps.publish(job, signal);
        } catch (error) {
          // A new error, because Temporal would store this one's stack and causes too.
          const type = signal.aborted ? "Interrupted" : STEP_FAILED;
          throw ApplicationFailure.create({ type, message: fitText(messageOf(error)) });
        }
      }),
  };
  return { activities, allPublished: () => Promise.all(unpublished) };
}

/** The signal fires when the job is cancelled, when the server has given this machine up, or on `stop`. */
async function withHeartbeats<Result>(stop: AbortSignal, work: (signal: AbortSignal) => Promise<Result>) {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), heartbeatEvery(context.info.heartbeatTimeoutMs ?? 12_000));
  try {
    return await work(AbortSignal.any([context.cancellationSignal, stop]));
  } finally {
    clearInterval(timer);
  }
}
