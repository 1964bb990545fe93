// Starting and cancelling an issue's workflow. Its id is the claim, so the server settles every race.
import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from "@temporalio/client";
import { sleep } from "../../../core/util/abort.ts";
import type { Server } from "./connection.ts";
import type { JobCache } from "./job-cache.ts";
import { type Claim, type Saved, WORKFLOW, workflowIdOf } from "./protocol.ts";

export interface ClaimContext {
  server: Server;
  fleet: string;
  jobCache: JobCache;
}

/** Long enough for a task that was meant for a dead machine to reach a living one. */
const UNATTENDED_MS = 10_000;

export async function start(desk: ClaimContext, claim: Claim, again: boolean): Promise<boolean> {
  const { server, fleet, jobCache } = desk;
  const { id } = claim.job.issue;
  const before = await jobCache.describe(id);
  const old = jobCache.known(id);
  if (old && !(again && old.state === "done")) return false;
  // A job that was done when it was claimed stays open until a machine has looked at it.
  if (before?.status.name === "RUNNING") await terminate(desk, id, before.runId, "It is taken afresh.");
  try {
    await server.ask(() =>
      server.client.workflow.start(WORKFLOW, {
        workflowId: workflowIdOf(fleet, id),
        workflowIdReusePolicy: again ? "ALLOW_DUPLICATE" : "REJECT_DUPLICATE",
        taskQueue: fleet,
        args: [claim],
        memo: { version: claim.version, revision: 0, job: claim.job } satisfies Saved,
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

export async function cancel(desk: ClaimContext, id: string): Promise<boolean> {
  const { server, jobCache } = desk;
  const workflow = await jobCache.describe(id);
  if (!workflow || jobCache.known(id)?.state === "done") return false;
  const { workflowId, runId } = workflow;
  if (!(await unlessClosed(server.ask(() => server.client.workflow.getHandle(workflowId, runId).cancel()))))
    return false;
  for (const deadline = Date.now() + UNATTENDED_MS; Date.now() < deadline; await sleep(100)) {
    const now = await jobCache.describe(id);
    if (now?.runId !== runId || !now.raw.pendingWorkflowTask) return true;
  }
  await terminate(desk, id, runId, "It was cancelled while no machine was at work.");
  return true;
}

async function terminate(
  { server, fleet, jobCache }: ClaimContext,
  id: string,
  runId: string,
  why: string,
): Promise<void> {
  await unlessClosed(server.ask(() => server.client.workflow.getHandle(workflowIdOf(fleet, id), runId).terminate(why)));
  await jobCache.describe(id);
}

function unlessClosed(request: Promise<unknown>): Promise<boolean> {
  return request.then(
    () => true,
    (error) => (error instanceof WorkflowNotFoundError ? false : Promise.reject(error)),
  );
}
