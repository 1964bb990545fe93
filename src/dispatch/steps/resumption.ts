// What lets an attempt be entered again, after a crash or a fault of the board, without paying for its worker twice.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Progress } from "../attempts.ts";
import type { Attempt, Job } from "../job.ts";
import type { Assignment, WorkerReport } from "../worker.ts";
import { cleanUp } from "./clean-up.ts";
import { BoardFault, NonRetryableError } from "./context.ts";
import { prepare } from "./prepare.ts";
import type { ProgressRecord } from "./progress.ts";
import { startingPointOf } from "./starting-point.ts";
import { type IssueWorkspace, updateRecord, type Worktree, worktreeOf } from "./worktree.ts";

export function attemptFilesOf({ state }: IssueWorkspace, { key }: Attempt) {
  const folder = state.dir("workspace", key);
  return {
    folder,
    result: join(folder, "result.json"),
    report: join(folder, "report.json"),
    /** This and the next two are empty files, which exist if what they name is true. A worker has been started. */
    started: join(folder, "started"),
    /** A fault of the board stopped the attempt, and no worker has been started since. */
    faulted: join(folder, "faulted"),
    /** A worker met a fault after its model had answered. */
    paidForFault: join(folder, "paid-for-fault"),
  };
}

/** Records a worker's progress. Its cost is added to that of the attempt's earlier workers, which met a fault. */
export function meterWorker(progress: ProgressRecord, files: ReturnType<typeof attemptFilesOf>) {
  const { costUsd: before = 0 } = progress.current();
  const total = (cost: number | null) => (before === null || cost === null ? null : before + cost);
  progress.record({ worker: "started", costUsd: before });

  const onProgress: Assignment["onProgress"] = ({ costUsd, ...rest }) => {
    const changes = { ...rest, ...(costUsd !== undefined && { costUsd: total(costUsd) }) };
    const isNew = ([key, value]: [string, unknown]) => progress.current()[key as keyof Progress] !== value;
    if (Object.entries(changes).some(isNew)) progress.record(changes);
  };

  /** Throws a BoardFault if the worker met one. */
  function settle(report: WorkerReport): WorkerReport {
    const wasPaid = progress.current().worker === "answered" || !!report.costUsd;
    onProgress({ costUsd: report.costUsd });
    if (report.end !== "fault") return report;
    // A fault that comes only late in the work would be paid for at every probe.
    if (wasPaid && existsSync(files.paidForFault)) return { ...report, end: "error" };
    if (wasPaid) writeFileSync(files.paidForFault, "");
    progress.record({ worker: "started", ...(!wasPaid && { costUsd: before }) });
    throw new BoardFault(report.reason ?? "The worker says that no issue can be done.");
  }
  return { onProgress, settle };
}

/** A commit may be what mends a fault, since the base's settings name the checks and the model. */
export async function hasBaseMoved({ context }: IssueWorkspace, job: Job, worktree: Worktree, signal: AbortSignal) {
  return (await startingPointOf(context, job, signal)).base !== (worktree.fetched ?? worktree.base);
}

/** Merges the work so far with the newest base. The commit that saved it was a draft, and stays out of the history. */
export async function prepareOnNewBase(workspace: IssueWorkspace, job: Job, signal: AbortSignal): Promise<Worktree> {
  const old = worktreeOf(workspace);
  const obstacle = await cleanUp(workspace, job, { saveAll: true });
  if (obstacle) throw new NonRetryableError(obstacle);
  const earlier = [...job.earlier, ...job.attempts.slice(0, -1)];
  const worktree = await prepare(workspace, { ...job, earlier, attempts: job.attempts.slice(-1) }, signal);
  if (old && !old.parents.includes(old.head) && worktree.parents.includes(old.head)) {
    const before = old.parents.filter((parent) => parent !== old.base);
    const others = worktree.parents.filter((parent) => parent !== old.head);
    updateRecord(workspace, worktree, { parents: [...new Set([...before, ...others, worktree.base])] });
  }
  return worktree;
}
