// The steps as Temporal activities. Each sends heartbeats, and stops when the server has given up on this machine.
import { hostname } from "node:os";
import { ApplicationFailure, CancelledFailure, Context } from "@temporalio/activity";
import { ActivityNotFoundError } from "@temporalio/client";
import { messageOf } from "../../../core/errors.ts";
import { sleep, unlessAborted } from "../../../core/util/abort.ts";
import type { OnNews, WorkOptions } from "../../engine.ts";
import type { AttemptResult, Job, StepNews } from "../../job.ts";
import { pauseOf, sharesBoardWith } from "../../pause.ts";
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
        // A result that waits for a fault to be mended is left for the next machine, once the workflow has saved that.
        if (state === "publishing" && jobCache.known(issue.id)?.fault) return;
        await jobCache.changed(POLL_MS, stop);
      }
    };
    const recorded = waitWhile("working").finally(() => unrecorded.delete(recorded));
    const published = recorded.then(() => waitWhile("publishing")).finally(() => unpublished.delete(published));
    unrecorded.add(recorded);
    unpublished.add(published);
  }

  async function answerTo(id: string): Promise<"accept" | "wait" | "decline"> {
    const jobs = await jobCache.jobs();
    const job = await jobCache.job(id);
    if (!job || job.recheck) return "accept";
    if (isKeptForItsMachine(job)) return "decline";
    const isOnBoard = sharesBoardWith(job);
    if (job.fault || !pauseOf(jobs, dailyBudgetUsd, Date.now(), isOnBoard)) return "accept";
    // Only a job with a fault can end its pause, so one that needs a slot gets this one.
    return jobs.some((other) => other.fault && other.state === "waiting" && isOnBoard(other)) ? "decline" : "wait";
  }

  /**
   * Waits until the board is not paused, then asks the workflow for the job. Null if the offer has expired or is
   * declined, or on `drain`.
   */
  async function accept(id: string, signal: AbortSignal): Promise<Job | null> {
    const waiting = AbortSignal.any([signal, drain]);
    // The attempt that freed this slot may be the one that pauses the board.
    await Promise.all(unrecorded);
    let answer = await answerTo(id);
    for (; answer === "wait" && !waiting.aborted; answer = await answerTo(id)) await jobCache.changed(1000, waiting);
    if (waiting.aborted || answer === "decline") return null;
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
      withHeartbeats(stop, async (signal, tell) => {
        const job = await accept(id, signal);
        if (!job) return null;
        void jobCache.job(id).catch(() => {});
        let news: StepNews | undefined;
        try {
          const result = await steps.attempt(job, signal, (told) => tell((news = told)));
          return { ...fitResult(result), news };
        } catch (error) {
          if (signal.aborted && !stop.aborted) throw new CancelledFailure("Cancelled.", news ? [news] : []);
          if (stop.aborted && news?.fault) return { end: "fault", reason: news.fault.why, news };
          const resumable = news?.progress?.worker === "finished" || undefined;
          const failure: AttemptResult = stop.aborted
            ? { end: "lost", reason: `Gaffer was stopped on the machine ${hostname()}.`, resumable }
            : { end: "error", reason: messageOf(error) };
          return { ...fitResult({ ...failure, machine: hostname() }), news };
        } finally {
          follow(job);
        }
      }),
    publish: (job) =>
      withHeartbeats(stop, async (signal, tell) => {
        await confirmTask(signal);
        try {
          return await steps.publish(job, signal, tell);
        } catch (error) {
          // A new error, because Temporal would store this one's stack and causes too.
          const type = signal.aborted ? "Interrupted" : STEP_FAILED;
          throw ApplicationFailure.create({ type, message: fitText(messageOf(error)) });
        }
      }),
  };
  return { activities, allPublished: () => Promise.all(unpublished) };
}

/** Finished work is on the disk of the machine that did it. That machine gets as long again to come back. */
function isKeptForItsMachine({ attempts, notBefore = 0 }: Job): boolean {
  const { result, progress } = attempts.at(-1) ?? {};
  const isElsewhere = result?.resumable && progress?.worker === "finished" && progress.machine !== hostname();
  return isElsewhere === true && Date.now() < notBefore + (Context.current().info.heartbeatTimeoutMs ?? 0);
}

/**
 * The signal fires when the job is cancelled, when the server has given this machine up, or on `stop`. Each heartbeat
 * carries the step's last news.
 */
async function withHeartbeats<Result>(stop: AbortSignal, work: (signal: AbortSignal, tell: OnNews) => Promise<Result>) {
  const context = Context.current();
  let last: StepNews | undefined;
  const tell = (news: StepNews) => context.heartbeat((last = news));
  const timer = setInterval(() => context.heartbeat(last), heartbeatEvery(context.info.heartbeatTimeoutMs ?? 12_000));
  try {
    return await work(AbortSignal.any([context.cancellationSignal, stop]), tell);
  } finally {
    clearInterval(timer);
  }
}
