// gaffer-agent/dispatch: unattended work from a program.
import { type OptionNames, refuseUnknownOptions, SESSION_OPTIONS } from "../sdk/option-names.ts";
import { openProject, type ProjectOptions } from "./project.ts";
import type { JobReport } from "./report.ts";
import { claimTask, runBoard, runClaimed } from "./run.ts";

export type { JobReport };

/** A worker's session options, as plain data. The dispatcher's own are the settings under `dispatch`. */
export interface DispatchOptions
  extends Omit<ProjectOptions, "extensions" | "onEvent" | "sessionId" | "resume" | "fork"> {
  /** Return when no issue is ready or running. */
  once?: boolean;
  /** Start nothing new, and return once the attempts in progress are finished. */
  drain?: AbortSignal;
}

/** Works through the board that `settings.dispatch.tracker` names, as `gaffer dispatch` does. */
export async function dispatch(given: DispatchOptions = {}): Promise<JobReport[]> {
  refuseUnknownOptions("dispatch", given, dispatchOptions());
  const { once, drain, ...options } = given;
  const project = await openProject(options);
  const either = AbortSignal.any([drain, options.stop].filter((signal) => signal !== undefined));
  return runBoard(project, { once, drain: either }).finally(project.close);
}

/** Does one task, or the issue at an address, as `gaffer run` does. `stop` cancels it, and keeps the work. */
export async function runTask(task: string, given: Omit<DispatchOptions, "once" | "drain"> = {}) {
  const { once: _once, drain: _drain, ...known } = dispatchOptions();
  refuseUnknownOptions("runTask", given, known);
  const { stop, ...options } = given;
  const project = await openProject(options);
  try {
    return await runClaimed(project, await claimTask(project, task), stop);
  } finally {
    await project.close();
  }
}

function dispatchOptions(): OptionNames<DispatchOptions> {
  const { extensions, onEvent, sessionId, resume, fork, ...ofWorkers } = SESSION_OPTIONS;
  return { ...ofWorkers, warn: "public", stop: "public", onActivity: "public", once: "public", drain: "public" };
}
