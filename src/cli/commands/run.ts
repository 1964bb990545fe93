// `gaffer run`: this process works on one task, and does so again for `gaffer retry`.
import { join } from "node:path";
import { issueFolder, readStored, store } from "../../dispatch/folders.ts";
import { openProject, type Project } from "../../dispatch/project.ts";
import { enqueueTask, runJob } from "../../dispatch/run.ts";
import { withAbsolutePaths } from "../../dispatch/step-context.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { type DispatchFlags, dispatchOptions } from "../dispatch/flags.ts";
import { showProgress } from "../dispatch/progress.ts";
import { exitCodeFor, printIssue } from "../dispatch/results.ts";
import { printJson } from "../output.ts";
import { watchSignals } from "../signals.ts";

export async function runCommand(words: string[], flags: DispatchFlags): Promise<number> {
  const enqueue = (project: Project) => enqueueTask(project, words.join(" "), flags.label);
  const { report, signalExitCode } = await workOnOne(dispatchOptions(flags), enqueue);
  if (flags.json) printJson(report);
  else printIssue(report);
  return signalExitCode ?? exitCodeFor([report]);
}

/** Runs the job that `enqueue` queues. A signal cancels it, and keeps the work. */
export async function workOnOne(options: SessionOptions, enqueue: (project: Project) => Promise<string>) {
  const interruption = watchSignals();
  const { warn, onActivity, onTick, close } = showProgress();
  const project = await openProject({ ...options, warn, onActivity });
  try {
    const id = await enqueue(project);
    remember(project, id, options);
    const report = await runJob(project, id, interruption.signal, (job) => onTick([job]));
    return { report, signalExitCode: interruption.exitCode };
  } finally {
    close();
    await project.close();
  }
}

// The flags are kept for `gaffer retry`. They can hold secrets, so they are no part of the job.

const fileIn = (home: string, id: string) => join(makePrivateDir(issueFolder(home, id)), "options.json");

/** `--trust` is for one run, as the folder's settings may have changed by the next. */
function remember({ home, cwd }: Project, id: string, options: SessionOptions): void {
  store(fileIn(home, id), { ...withAbsolutePaths(options, cwd), cwd, trust: undefined, builtinSkills: undefined });
}

/** The flags that are given now outrank those of before. */
export function recall(home: string, id: string, flags: DispatchFlags): SessionOptions {
  const before = readStored<SessionOptions>(fileIn(home, id)) ?? {};
  const now = withAbsolutePaths(dispatchOptions(flags), process.cwd());
  return {
    ...before,
    ...Object.fromEntries(Object.entries(now).filter(([, value]) => value !== undefined)),
    settings: [before.settings ?? [], now.settings ?? []].flat(),
    settingSources: flags.settingSources ?? before.settingSources ?? now.settingSources,
  };
}
