// The lifecycle as a Temporal workflow. It is bundled on its own, and runs in Temporal's deterministic sandbox.
import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  defineUpdate,
  isCancellation,
  patched,
  proxyActivities,
  setHandler,
  sleep,
  TimeoutFailure,
  upsertMemo,
} from "@temporalio/workflow";
import {
  type AttemptResult,
  isFinished,
  type Job,
  type PublishResult,
  type StepNews,
  withoutProbe,
} from "../../job.ts";
import { lifecycle } from "../../lifecycle.ts";
import {
  type Acceptance,
  type Activities,
  type AttemptEnding,
  BEGIN,
  FORMAT_VERSION,
  heartbeatEvery,
  type JobMemo,
  STEP_FAILED,
  type WorkflowInput,
} from "./protocol.ts";

/** An attempt that any machine with a free slot may take. Its activity asks for the job once it has started. */
interface Offer {
  id: string;
  taker?: Acceptance;
  job?: Job;
  ending?: { result: AttemptEnding | null } | { error: unknown };
}

/** In a fleet of mixed versions, a machine that resumes no step may have run the workflow. */
const RESUMPTION = "resumption";

export async function gafferIssue({ version, job: queued, policy, offers, lostAfterMs }: WorkflowInput): Promise<void> {
  // A plain error fails only this task, so the workflow waits for a machine that understands it.
  if (version > FORMAT_VERSION) throw new Error("This issue was claimed by a newer Gaffer. Upgrade this machine.");
  if (isFinished(queued)) return;
  const scope = CancellationScope.current();
  const until = (holds: () => unknown) => CancellationScope.nonCancellable(() => condition(() => Boolean(holds())));
  // The steps have time limits of their own, and the lifecycle decides what is tried again.
  const limits = {
    startToCloseTimeout: "30 days",
    heartbeatTimeout: lostAfterMs,
    retry: { maximumAttempts: 1 },
  } as const;
  let offer: Offer = { id: "" };
  let offered = 0;
  let revision = 0;
  /** The queue of the machine that holds the worktree. */
  let worktreeQueue: string | undefined;

  setHandler(defineUpdate<Job | null, [Acceptance]>(BEGIN), async (taker) => {
    const current = offer;
    if (current.id !== taker.offer || current.ending || scope.consideredCancelled) return null;
    current.taker = taker;
    await until(() => current.job || current.ending);
    return current.job ?? null;
  });

  async function waitForSlot(): Promise<void> {
    for (;;) {
      const current: Offer = { id: `attempt-${++offered}` };
      offer = current;
      const cancellationType = ActivityCancellationType.WAIT_CANCELLATION_COMPLETED;
      proxyActivities<Activities>({ ...limits, taskQueue: offers, activityId: current.id, cancellationType })
        .attempt(queued.issue.id)
        .then(
          (result) => (current.ending = { result }),
          (error) => (current.ending = { error }),
        );
      await until(() => current.taker || current.ending);
      if (current.taker) return;
      await sleep(heartbeatEvery(lostAfterMs));
    }
  }

  async function attempt(job: Job, onNews: (news: StepNews) => void): Promise<AttemptResult> {
    const current = offer;
    current.job = job;
    await until(() => current.ending);
    const { ending = { result: null }, taker } = current;
    const news = "result" in ending ? ending.result?.news : lastNewsIn(ending.error);
    const result = "result" in ending && ending.result ? { ...ending.result, news: undefined } : null;
    if (news) onNews(news);
    const stoppedAsAsked = "error" in ending && isCancellation(ending.error);
    worktreeQueue = stoppedAsAsked || (result && result.end !== "lost") ? taker?.queue : undefined;
    // A machine of version 1 may have run this step of the workflow, and published such a result at once.
    if (result?.wantsSecondTry && version === 1 && !patched("second-try"))
      return { ...result, wantsSecondTry: undefined };
    if (result) return ifResumptionIsKnown(result);
    if (scope.consideredCancelled) throw new CancelledFailure("Cancelled.");
    const lost = {
      end: "lost",
      machine: taker?.machine,
      reason: `The machine ${taker?.machine} stopped answering.`,
    } as const;
    // It was only waiting for a fault to be mended, so nothing is lost.
    if (news?.fault && patched(RESUMPTION)) return { end: "fault", reason: news.fault.why };
    return news ? ifResumptionIsKnown({ ...lost, resumable: true }) : lost;
  }

  async function publish(job: Job): Promise<PublishResult> {
    const where = worktreeQueue ? { taskQueue: worktreeQueue, scheduleToStartTimeout: lostAfterMs } : {};
    try {
      const { fault, ...published } = await proxyActivities<Activities>({ ...limits, ...where }).publish(job);
      if (!fault || !patched(RESUMPTION)) return published;
      worktreeQueue = undefined;
      return { fault };
    } catch (error) {
      const fault = withoutProbe(lastNewsIn(error)?.fault);
      if (fault && patched(RESUMPTION)) {
        worktreeQueue = undefined;
        return { fault };
      }
      const cause = error instanceof ActivityFailure ? error.cause : error;
      if (cause instanceof ApplicationFailure && cause.type === STEP_FAILED) throw cause;
      if (!worktreeQueue) throw cause instanceof TimeoutFailure ? new Error("Its machine stopped answering.") : cause;
      worktreeQueue = undefined;
      return publish(job);
    }
  }

  await lifecycle(queued, policy, {
    waitForSlot,
    attempt,
    publish: (job) => CancellationScope.nonCancellable(() => publish(job)),
    save: async (job) => upsertMemo({ version: FORMAT_VERSION, revision: ++revision, job } satisfies JobMemo),
    sleep,
    now: () => Date.now(),
    interruption: (error) => (isCancellation(error) ? "cancelled" : undefined),
  });
}

function ifResumptionIsKnown(result: AttemptResult): AttemptResult {
  if ((result.end !== "fault" && !result.resumable) || patched(RESUMPTION)) return result;
  return { ...result, end: result.end === "fault" ? "error" : result.end, resumable: undefined };
}

/** What an activity last told, before it was cancelled or its machine fell silent. */
function lastNewsIn(error: unknown): StepNews | undefined {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  if (cause instanceof TimeoutFailure) return (cause.lastHeartbeatDetails ?? undefined) as StepNews | undefined;
  return cause instanceof CancelledFailure ? (cause.details[0] as StepNews | undefined) : undefined;
}
