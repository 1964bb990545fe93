// The fleet's jobs as last read from Temporal, with the finished ones that this machine has archived.
import { type WorkflowExecutionInfo, WorkflowNotFoundError } from "@temporalio/client";
import { UsageError } from "../../../core/errors.ts";
import { watchChanges } from "../../engine.ts";
import { endedFromOutside, isFinished, type Job } from "../../job.ts";
import { addToArchive, compactArchive, isNewer, readArchive, type SeenJob } from "./archive.ts";
import { causeOf, type Server } from "./connection.ts";
import { FORMAT_VERSION, type JobMemo, WORKFLOW, workflowIdOf } from "./protocol.ts";

export type JobCache = ReturnType<typeof openJobCache>;

type Summary = Omit<WorkflowExecutionInfo, "raw">;

/** A server allows few listings a second, and every machine and dashboard makes them. */
const FRESH_MS = 1000;
/** How far listings may lag behind the workflows. */
const LAG_MS = 60_000;
/** The archive is compacted when it has twice as many records as issues, and this many more. */
const SPARE_RECORDS = 100;

export function openJobCache(server: Server, fleet: string, archivePath: string, warn: (text: string) => void) {
  const { client, withTimeout } = server;
  const { changed, announce } = watchChanges();
  const archive = readArchive(archivePath);
  const seen = new Map<string, SeenJob>();
  for (const record of archive.finished) remember(record);
  const unarchived: SeenJob[] = [];
  let archivedRecords = archive.finished.length;
  /** Every workflow that closed before this is known. Like the next two, it is a time on the server's clock. */
  let listedUpTo = archive.listedUpTo;
  let archivedUpTo = archive.listedUpTo;
  let lastClose = 0;
  /** The server's clock is ahead of ours by at least this much. */
  let skew = Number.NEGATIVE_INFINITY;
  let hasAnswered = false;
  let outage: string | undefined;
  let listing: Promise<void> | undefined;
  let listedAt = 0;

  function remember(record: SeenJob): boolean {
    if (!isNewer(record, seen.get(record.job.issue.id))) return false;
    seen.set(record.job.issue.id, record);
    return true;
  }

  function note(workflow: Summary): void {
    skew = Math.max(skew, (workflow.closeTime ?? workflow.startTime).getTime() - Date.now());
    lastClose = Math.max(lastClose, workflow.closeTime?.getTime() ?? 0);
    const record = recordOf(workflow);
    if (!remember(record)) return;
    if (isFinished(record.job)) unarchived.push(record);
    announce();
  }

  function updateArchive(): void {
    const isArchiveBehind = archivedUpTo <= lastClose && lastClose < listedUpTo;
    if (unarchived.length === 0 && !isArchiveBehind) return;
    if (!addToArchive(archivePath, unarchived, listedUpTo)) return;
    archivedRecords += unarchived.splice(0).length;
    archivedUpTo = listedUpTo;
    if (archivedRecords > 2 * seen.size + SPARE_RECORDS && compactArchive(archivePath)) archivedRecords = seen.size;
  }

  /** The issue's newest workflow. Unlike a listing, this never lags. */
  async function describe(id: string) {
    try {
      const workflow = await withTimeout(() => client.workflow.getHandle(workflowIdOf(fleet, id)).describe());
      note(workflow);
      updateArchive();
      return workflow;
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      const record = seen.get(id);
      if (record?.job.state === "done") record.job = { ...record.job, recheck: undefined };
      else seen.delete(id);
      return undefined;
    }
  }

  async function list(): Promise<void> {
    const began = Date.now();
    const recent = `ExecutionStatus = 'Running' OR CloseTime >= '${new Date(listedUpTo).toISOString()}'`;
    const query = `WorkflowType = '${WORKFLOW}' AND TaskQueue = '${fleet}' AND (${recent})`;
    const workflows = client.workflow.list({ query, pageSize: 200 })[Symbol.asyncIterator]();
    const listed = new Set<string>();
    for (;;) {
      const next = await withTimeout(() => workflows.next());
      if (next.done) break;
      note(next.value);
      if (next.value.status.name === "RUNNING") listed.add(next.value.workflowId);
    }
    const missing = unfinished().filter(({ issue }) => !listed.has(workflowIdOf(fleet, issue.id)));
    await Promise.all(missing.map(({ issue }) => describe(issue.id)));
    listedUpTo = Math.max(listedUpTo, began + skew - LAG_MS);
    updateArchive();
  }

  /**
   * Once the server has answered, a failure only sets `outage`. The warnings hold times, so that each outage gets its
   * own.
   */
  async function tolerateOutage(request: Promise<unknown>): Promise<void> {
    try {
      await request;
      if (outage) warn(`Temporal at ${server.description} answers again, since ${new Date().toLocaleString()}.`);
      hasAnswered = true;
      outage = undefined;
    } catch (error) {
      if (error instanceof UsageError) throw error;
      const text = `The jobs cannot be read from Temporal at ${server.description}`;
      if (!hasAnswered) throw new Error(`${text}: ${causeOf(error)}`);
      if (outage) return;
      outage = `${text}, since ${new Date().toLocaleString()}: ${causeOf(error)}`;
      warn(outage);
    }
  }

  const all = () => [...seen.values()].map(({ job }) => job);
  const unfinished = () => all().filter((job) => !isFinished(job));

  return {
    describe,
    /** As last seen, without asking. */
    known: (id: string) => seen.get(id)?.job,
    unfinished,
    outage: () => outage,
    async jobs() {
      if (Date.now() - listedAt >= FRESH_MS) {
        listing ??= tolerateOutage(list())
          .then(() => void (listedAt = Date.now()))
          .finally(() => (listing = undefined));
        // In an outage each request takes all its time to fail, so the jobs as last seen are given at once.
        if (outage) listing.catch(() => (outage = undefined));
        else await listing;
      }
      return all().sort((a, b) => a.claimedAt - b.claimedAt);
    },
    async job(id: string) {
      await tolerateOutage(describe(id));
      return seen.get(id)?.job;
    },
    changed: (ms: number, signal: AbortSignal) => changed(Math.min(ms, FRESH_MS), signal),
  };
}

function recordOf({ memo, startTime, closeTime, status, workflowId }: Summary): SeenJob {
  const { version, revision, job } = (memo ?? {}) as Partial<JobMemo>;
  if (!job || version === undefined || version > FORMAT_VERSION || revision === undefined)
    throw new UsageError(`The workflow ${workflowId} was not started by this version of Gaffer. Upgrade to read it.`);
  const record = { version, revision, job, startedAt: startTime.getTime() };
  if (!closeTime || isFinished(job)) return record;
  // It was ended from outside, so it could not save its own end.
  const ending: Pick<Job, "outcome" | "reason"> = ["TERMINATED", "CANCELLED"].includes(status.name)
    ? { outcome: "cancelled" }
    : { outcome: "error", reason: `Its workflow ${workflowId} ended as ${status.name}.` };
  const done = endedFromOutside(job, { ...ending, finishedAt: closeTime.getTime() });
  return { ...record, revision: Number.MAX_SAFE_INTEGER, job: done };
}
