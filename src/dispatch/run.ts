// The two kinds of unattended work: every ready issue of a board, or one task.
import { UsageError } from "../core/errors.ts";
import { newId } from "../core/log/log.ts";
import { count, oneLine } from "../core/util/text.ts";
import { FORGE_KINDS, FORGES } from "../platform/forges.ts";
import { announceDispatcher } from "./dispatchers.ts";
import { type Board, byId, type Issue, isForgeBoard, isOneOff, isResumedByRetry, type Job } from "./job.ts";
import { announceFaults, describePause, hasConfirmedFault, pauseOf } from "./pause.ts";
import { newJob, type Picked, safeName } from "./pick.ts";
import { poll } from "./poll.ts";
import type { Project } from "./project.ts";
import { pendingReports, reportOf } from "./report.ts";
import type { Tracker } from "./tracker.ts";
import { issueFromUrl } from "./trackers/index.ts";

export interface BoardRun {
  /** Return when no issue is ready or running. */
  once?: boolean;
  /** `false` only queues jobs, and leaves the work to other machines. */
  work?: boolean;
  /** Start nothing new, and return once the attempts in progress are finished. */
  drain: AbortSignal;
  onTick?(jobs: Job[], picked: Picked): void;
}

const POLL_INTERVAL_S = { folder: 2, forge: 30 };
const MAX_TASK_CHARS = 200_000;

export async function openBoard(project: Project): Promise<{ board: Board; tracker: Tracker }> {
  const { board } = project;
  const tracker = board && (await project.trackerFor(board));
  if (board && tracker) return { board, tracker };
  const forges = FORGE_KINDS.map((kind) => `--${kind} <${FORGES[kind].argument}>`).join(" or ");
  throw new UsageError(`There is no board. Name one with --board <folder>, ${forges}.`);
}

/** Returns a report on each issue that it saw on the board or in progress. */
export async function runBoard(project: Project, { once = false, work = true, drain, onTick }: BoardRun) {
  const { engine } = project;
  const { pollInterval, engine: kind } = project.config.settings.dispatch ?? {};
  const { board, tracker } = await openBoard(project);
  if (!work && kind !== "temporal")
    throw new UsageError("--no-work needs --engine temporal: on the local engine, only a dispatcher works.");
  if (work) await project.check(board);
  const leave = announceDispatcher(project.home, project.dailyBudgetUsd);
  const intervalMs = (pollInterval ?? POLL_INTERVAL_S[board.kind === "folder" ? "folder" : "forge"]) * 1000;
  let last: Picked = { ready: [], blocked: [], cycles: [] };
  const remember = (jobs: Job[], picked: Picked) => {
    last = picked;
    onTick?.(jobs, picked);
  };
  const seen = await runTogether(
    drain,
    (signal) => (work ? project.work(board, signal) : undefined),
    (signal) => poll({ ...project, tracker, board, intervalMs, once, signal, onTick: remember }),
  ).finally(leave);
  const jobs = (await engine.jobs()).filter(({ issue }) => seen.has(issue.id));
  return [
    ...jobs.map(reportOf),
    ...pendingReports(last).filter(({ id }) => !jobs.some(({ issue }) => issue.id === id)),
  ];
}

/**
 * Queues a job for a task, or for the issue that `task` is the address of. Returns the issue's id. With `label`, the
 * issue is taken only as a dispatcher with that label would take it.
 */
export async function enqueueTask(project: Project, task: string, label?: string): Promise<string> {
  const { engine, policy, processes, warn } = project;
  if (!task.trim())
    throw new UsageError('The task is empty. Say what to do, as in: gaffer run "Fix the failing test".');
  if (task.length > MAX_TASK_CHARS)
    throw new UsageError(`The task has ${count(task.length, "character")}, and the limit is ${MAX_TASK_CHARS}.`);
  const { tokenCommands } = project.config.settings.dispatch ?? {};
  const { board, issue } = (await issueFromUrl(task, { processes, warn, tokenCommands })) ?? {
    board: { kind: "task" },
    issue: issueOf(processes.redactor.redact(task)),
  };
  if (label && !isForgeBoard(board)) throw new UsageError("--label needs the address of an issue.");
  await project.check(board);
  const old = await engine.job(issue.id);
  if (old && old.issue.url !== issue.url)
    throw new UsageError(`An issue of another board has the id ${issue.id}, and so the branch ${old.branch}.`);
  if (old?.pullUrl && !old.review?.ended && !isOneOff(old.board))
    throw new UsageError(`A dispatcher follows the pull request of issue ${issue.id}. Use "gaffer retry ${issue.id}".`);
  if (old && isResumedByRetry(old)) return issue.id;
  if (old?.unattended) await engine.cancel(issue.id);
  const job = { ...newJob(issue, board, byId(await engine.jobs())), policy };
  // With a branch, the issue comes with what maintainers have said.
  const source = label && isForgeBoard(board) ? { ...board, label } : board;
  const fresh = await (await project.trackerFor(source))?.get(issue.id, job.branch);
  if (label && !fresh) throw new UsageError(`No one with write access has labelled issue ${issue.id} "${label}".`);
  if (await engine.enqueue({ ...job, issue: fresh ?? issue }, policy, old)) return issue.id;
  throw new UsageError(`Issue ${issue.id} is being worked on. "gaffer cancel ${issue.id}" stops that.`);
}

/**
 * Runs one queued job until it is done or meets a fault of the board. `cancel` cancels it rather than leave it, as no
 * dispatcher would resume it.
 */
export async function runJob(project: Project, id: string, cancel?: AbortSignal, onTick?: (job: Job) => void) {
  const { engine, dailyBudgetUsd, warn } = project;
  let job = await project.job(id);
  await runTogether(
    new AbortController().signal,
    (signal) => project.work(job.board, signal, id),
    async (signal) => {
      for (let isCancelling = false; job.state !== "done" && !signal.aborted; job = await project.job(id)) {
        if (cancel?.aborted && !isCancelling) isCancelling = await engine.cancel(id);
        announceFaults(warn)([job]);
        if (hasConfirmedFault(job) && !isCancelling) return;
        const pause = pauseOf(await engine.jobs(), dailyBudgetUsd, Date.now(), () => false);
        if (pause && job.state !== "working" && !job.outcome) warn(describePause(pause));
        onTick?.(job);
        await engine.changed(250, signal);
      }
    },
  );
  job = await project.job(id);
  onTick?.(job);
  return reportOf(job);
}

function issueOf(task: string): Issue {
  const title = oneLine(task.trim().split("\n")[0] ?? "", 72);
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const slug = [...words.slice(0, 5).join("-")].slice(0, 24).join("").replace(/-$/, "");
  const id = safeName(`${slug || "task"}-${newId().slice(0, 6)}`);
  return { id, title, body: task, createdAt: new Date().toISOString(), blockedBy: [] };
}

/** Runs `main` with `side` beside it. When either ends, the other is told to stop, and both are waited for. */
async function runTogether<Result>(
  outer: AbortSignal,
  side: (signal: AbortSignal) => Promise<void> | undefined,
  main: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const over = new AbortController();
  const signal = AbortSignal.any([outer, over.signal]);
  const both = [side(signal)?.finally(() => over.abort()), main(signal).finally(() => over.abort())] as const;
  await Promise.allSettled(both);
  return (await Promise.all(both))[1];
}
