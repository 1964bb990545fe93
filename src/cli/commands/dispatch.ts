import { byId } from "../../dispatch/job.ts";
import { hasConfirmedFault } from "../../dispatch/pause.ts";
import { describeCycle, pick } from "../../dispatch/pick.ts";
import { openProject, type Project } from "../../dispatch/project.ts";
import { pendingReports } from "../../dispatch/report.ts";
import { openBoard, runBoard } from "../../dispatch/run.ts";
import { EditedIssueError } from "../../dispatch/tracker.ts";
import { type DispatchFlags, dispatchOptions } from "../dispatch/flags.ts";
import { showProgress } from "../dispatch/progress.ts";
import { exitCodeFor, printIssues } from "../dispatch/results.ts";
import { EXIT } from "../exit-code.ts";
import { watchShutdown } from "../signals.ts";

export async function dispatchCommand(flags: DispatchFlags): Promise<number> {
  const { say, warn, onActivity, close, ...progress } = showProgress();
  let metFault = false;
  const onTick: typeof progress.onTick = (jobs, picked) => {
    metFault ||= jobs.some(hasConfirmedFault);
    progress.onTick(jobs, picked);
  };
  const shutdown = watchShutdown(say);
  const { drain, signal: stop } = shutdown;
  const project = await openProject({ ...dispatchOptions(flags), warn, onActivity, stop });
  try {
    const { once, work, dryRun, json } = flags;
    if (!once && !dryRun && project.board) say("Watching the board. Ctrl-C stops; SIGTERM finishes what has begun.");
    const issues = dryRun ? await listWithoutClaiming(project) : await runBoard(project, { once, work, drain, onTick });
    // Jobs can finish during a drain, after the last tick, so show their final state.
    const ids = new Set(issues.map(({ id }) => id));
    onTick((await project.engine.jobs()).filter(({ issue }) => ids.has(issue.id)));
    close();
    printIssues(issues, json, "No issue is ready.");
    if (once && metFault) return shutdown.exitCode ?? EXIT.unfinished;
    return shutdown.exitCode ?? (dryRun ? EXIT.ok : exitCodeFor(issues));
  } finally {
    close();
    await project.close();
  }
}

/** What would be taken, in order. Nothing is claimed, and nothing is written to the board. */
async function listWithoutClaiming(project: Project) {
  const { tracker } = await openBoard(project);
  const jobs = byId(await project.engine.jobs());
  const { ready, blocked, cycles } = pick(await tracker.ready(), jobs);
  for (const cycle of cycles) project.warn(describeCycle(cycle));
  // Fetch each issue: the list does not say who marked it ready, nor everything that blocks it.
  const issues = blocked.map(({ issue }) => issue);
  for (const { id } of ready) {
    const issue = await tracker.get(id).catch((error) => {
      if (!(error instanceof EditedIssueError)) throw error;
      project.warn(error.message);
    });
    if (issue) issues.push(issue);
  }
  return pendingReports(pick(issues, jobs));
}
