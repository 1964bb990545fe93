// gaffer-agent/dispatch: unattended work from a program.
import { UsageError } from "../core/errors.ts";
import { type OptionNames, refuseBadOptions, SESSION_OPTIONS } from "../sdk/option-names.ts";
import { openProject, type ProjectOptions } from "./project.ts";
import type { JobReport } from "./report.ts";
import { enqueueTask, runBoard, runJob } from "./run.ts";

export type { Issue } from "./job.ts";
export type { Forge, Tracker } from "./tracker.ts";
export type { Worker, WorkerReport, WorkerTask } from "./worker.ts";
export type { JobReport };

/** A worker's session options, as plain data. The dispatcher's own are the settings under `dispatch`. */
export interface DispatchOptions
  extends Omit<
    ProjectOptions,
    "extensions" | "inProcessServers" | "onEvent" | "onLoaded" | "sessionId" | "resume" | "fork" | "forkAt"
  > {
  /** Return when no issue is ready or running. */
  once?: boolean;
  /** Start nothing new, and return once the attempts in progress are finished. */
  drain?: AbortSignal;
}

/** Works through the issues of `tracker`, or of the board that the settings name, as `gaffer dispatch` does. */
export async function dispatch(given: DispatchOptions = {}): Promise<JobReport[]> {
  refuseBadOptions("dispatch", given, dispatchOptions());
  checkTrackerAndWorker(given);
  const { once, drain, ...options } = given;
  const project = await openProject(options);
  const drainOrStop = AbortSignal.any([drain, options.stop].filter((signal) => signal !== undefined));
  return runBoard(project, { once, drain: drainOrStop }).finally(project.close);
}

/** Does one task, or the issue at an address, as `gaffer run` does. `stop` cancels it, and keeps the work. */
export async function runTask(task: string, given: Omit<DispatchOptions, "once" | "drain" | "tracker"> = {}) {
  const { once: _once, drain: _drain, tracker: _tracker, ...known } = dispatchOptions();
  refuseBadOptions("runTask", given, known);
  checkTrackerAndWorker(given);
  const { stop, ...options } = given;
  const project = await openProject(options);
  try {
    return await runJob(project, await enqueueTask(project, task), stop);
  } finally {
    await project.close();
  }
}

/** Types do not reach a JavaScript caller. */
function checkTrackerAndWorker({ tracker, worker }: DispatchOptions): void {
  if (worker !== undefined && typeof worker !== "function")
    throw new UsageError("The option worker takes a function. Name a command or an agent in settings.dispatch.worker.");
  if (tracker !== undefined && !(tracker?.name && tracker.ready !== undefined && tracker.get !== undefined))
    throw new UsageError("The option tracker needs name, ready and get. Name a board in settings.dispatch.tracker.");
}

function dispatchOptions(): OptionNames<DispatchOptions> {
  const { extensions, onEvent, sessionId, resume, fork, ...ofWorkers } = SESSION_OPTIONS;
  return {
    ...ofWorkers,
    warn: "public",
    stop: "public",
    onActivity: "public",
    once: "public",
    drain: "public",
    tracker: "public",
    worker: "public",
  };
}
