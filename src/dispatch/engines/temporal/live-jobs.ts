// Adds to the jobs what their running steps have told. That travels in heartbeats, which a history does not store.
import { defaultPayloadConverter, type WorkflowExecutionDescription } from "@temporalio/client";
import { asUnattended, isFinished, type Job, type StepNews, withNews } from "../../job.ts";
import type { Server } from "./connection.ts";
import { isKnownDead } from "./identity.ts";
import type { JobCache } from "./job-cache.ts";

type Payloads = NonNullable<WorkflowExecutionDescription["raw"]["pendingActivities"]>[number]["heartbeatDetails"];

interface Sighting {
  news?: StepNews;
  /** The machine that ran the step is gone, and no other has noticed. */
  isAbandoned?: boolean;
}

const FRESH_MS = 1000;
/** A time-out is followed by the scheduling of a workflow task, and by a few more events if that was for a dead machine. */
const LAST_EVENTS = 10;

export function withLiveJobs(cache: JobCache, server: Server): JobCache {
  const sightings = new Map<string, { step: string; at: number; sighting: Promise<Sighting> }>();

  async function look(id: string): Promise<Sighting> {
    const workflow = await cache.describe(id);
    const [activity] = workflow?.raw.pendingActivities ?? [];
    if (activity)
      return { news: newsIn(activity.heartbeatDetails), isAbandoned: isKnownDead(activity.lastWorkerIdentity) };
    if (!workflow?.raw.pendingWorkflowTask) return {};
    const { history } = await server.withTimeout(() =>
      server.client.workflowService.getWorkflowExecutionHistoryReverse({
        namespace: server.namespace,
        execution: { workflowId: workflow.workflowId, runId: workflow.runId },
        maximumPageSize: LAST_EVENTS,
      }),
    );
    const last = history?.events?.find(
      (event) => event.activityTaskTimedOutEventAttributes || event.workflowTaskCompletedEventAttributes,
    );
    const timeout = last?.activityTaskTimedOutEventAttributes?.failure?.timeoutFailureInfo;
    return timeout ? { news: newsIn(timeout.lastHeartbeatDetails), isAbandoned: true } : {};
  }

  async function live(job: Job): Promise<Job> {
    const { issue, claim, attempts, state } = job;
    if (isFinished(job) || state === "queued" || state === "waiting") {
      sightings.delete(issue.id);
      return job;
    }
    const step = `${claim} ${attempts.length} ${attempts.at(-1)?.resumptions} ${state}`;
    let known = sightings.get(issue.id);
    if (known?.step !== step || (Date.now() - known.at >= FRESH_MS && !cache.outage())) {
      const before = known?.step === step ? known.sighting : Promise.resolve<Sighting>({});
      // The listing reports an outage. Until it ends, the job is as last seen.
      const fresh = cache.outage() ? before : look(issue.id).catch(() => before);
      const sighting = fresh.then(async (seen) => ({ ...seen, news: seen.news ?? (await before).news }));
      known = { step, at: Date.now(), sighting };
      sightings.set(issue.id, known);
    }
    const { news, isAbandoned } = await known.sighting;
    // The look may have shown that the job has moved on.
    const newest = cache.known(issue.id) ?? job;
    if (newest !== job) return newest;
    const told = news ? withNews(job, news) : job;
    return isAbandoned && state !== "done" ? asUnattended(told) : told;
  }

  return {
    ...cache,
    jobs: async () => Promise.all((await cache.jobs()).map(live)),
    async job(id) {
      const job = await cache.job(id);
      return job && live(job);
    },
  };
}

function newsIn(details: Payloads): StepNews | undefined {
  const [payload] = details?.payloads ?? [];
  return payload && defaultPayloadConverter.fromPayload(payload);
}
