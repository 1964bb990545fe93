import { openProject, type Project } from "../../dispatch/project.ts";
import { runJob } from "../../dispatch/run.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { printJson } from "../output.ts";
import { watchSignals } from "../signals.ts";
import { showProgress } from "./progress.ts";
import { remember } from "./remembered.ts";
import { exitCodeFor, printIssue } from "./results.ts";

/** Runs the job that `enqueue` queues, and prints its result. A signal cancels it, and keeps the work. */
export async function workOnOne(
  options: SessionOptions,
  json: boolean | undefined,
  enqueue: (project: Project) => Promise<string>,
): Promise<number> {
  const interruption = watchSignals();
  const { warn, onActivity, onTick, close } = showProgress();
  const project = await openProject({ ...options, warn, onActivity });
  try {
    const id = await enqueue(project);
    remember(project, id, options);
    const report = await runJob(project, id, interruption.signal, (job) => onTick([job]));
    close();
    if (json) printJson(report);
    else printIssue(report);
    return interruption.exitCode ?? exitCodeFor([report]);
  } finally {
    close();
    await project.close();
  }
}
