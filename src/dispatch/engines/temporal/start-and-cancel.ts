// Starts and cancels an issue's workflow. The workflow's id holds the issue's, so the server lets only one run at a
// time.
import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from "@temporalio/client";
import { sleep } from "../../../core/util/abort.ts";
import { mayReplace } from "../../engine.ts";
import { isFinished, type Job } from "../../job.ts";
import type { Server } from "./connection.ts";
import type { JobCache } from "./job-cache.ts";
import { type JobMemo, WORKFLOW, type WorkflowInput, workflowIdOf } from "./protocol.ts";

export interface FleetContext {
  server: Server;
  fleet: string;
  jobCache: JobCache;
}

/** Long enough for a task that was meant for a dead machine to reach a living one. */
const UNATTENDED_MS = 10_000;

export async function start(context: FleetContext, input: WorkflowInput, replacing: Job | undefined): Promise<boolean> {
  const { server, fleet, jobCache } = context;
  const { id } = input.job.issue;
  const before = await jobCache.describe(id);
  const old = jobCache.known(id);
  if (old && !mayReplace(old, replacing)) return false;
  // A job that was queued as already done has a running workflow until some machine picks that up.
  if (before?.status.name === "RUNNING") await terminate(context, id, before.runId, "It is taken afresh.");
  try {
    await server.withTimeout(() =>
      server.client.workflow.start(WORKFLOW, {
        workflowId: workflowIdOf(fleet, id),
        workflowIdReusePolicy: replacing ? "ALLOW_DUPLICATE" : "REJECT_DUPLICATE",
        taskQueue: fleet,
        args: [input],
        memo: { version: input.version, revision: 0, job: input.job } satisfies JobMemo,
      }),
    );
    return true;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
    throw error;
  } finally {
    await jobCache.job(id);
  }
}

export async function cancel(context: FleetContext, id: string): Promise<boolean> {
  const { server, jobCache } = context;
  const workflow = await jobCache.describe(id);
  const job = jobCache.known(id);
  if (!workflow || (job && isFinished(job))) return false;
  const { workflowId, runId } = workflow;
  // Publishing is not interrupted by a cancellation, and with a fault it may never end.
  if (job?.state === "publishing" && (await jobCache.job(id))?.fault) {
    await terminate(context, id, runId, "It was cancelled while it waited to be published.");
    return true;
  }
  if (!(await unlessClosed(server.withTimeout(() => server.client.workflow.getHandle(workflowId, runId).cancel()))))
    return false;
  for (const deadline = Date.now() + UNATTENDED_MS; Date.now() < deadline; await sleep(100)) {
    const now = await jobCache.describe(id);
    if (now?.runId !== runId || !now.raw.pendingWorkflowTask) return true;
  }
  await terminate(context, id, runId, "It was cancelled while no machine was at work.");
  return true;
}

async function terminate(
  { server, fleet, jobCache }: FleetContext,
  id: string,
  runId: string,
  why: string,
): Promise<void> {
  await unlessClosed(
    server.withTimeout(() => server.client.workflow.getHandle(workflowIdOf(fleet, id), runId).terminate(why)),
  );
  await jobCache.describe(id);
}

function unlessClosed(request: Promise<unknown>): Promise<boolean> {
  return request.then(
    () => true,
    (error) => (error instanceof WorkflowNotFoundError ? false : Promise.reject(error)),
  );
}
