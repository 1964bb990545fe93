import { messageOf, UsageError } from "../../core/errors.ts";
import type { Job } from "../../dispatch/job.ts";
import { announceFaults } from "../../dispatch/pause.ts";
import { openProject, type Project } from "../../dispatch/project.ts";
import { type DispatchFlags, dispatchOptions } from "../dispatch/flags.ts";
import { showProgress } from "../dispatch/progress.ts";
import { EXIT } from "../exit-code.ts";
import { watchShutdown } from "../signals.ts";

/** Joins the fleet, and works on what its dispatchers have claimed. */
export async function workerCommand(flags: DispatchFlags): Promise<number> {
  if (flags.engine === "local")
    throw new UsageError('A worker joins a fleet on Temporal. On the local engine, run a second "gaffer dispatch".');
  const progress = showProgress();
  const { say, warn } = progress;
  const shutdown = watchShutdown(say);
  const { drain, signal: stop } = shutdown;
  const startedIds = new Set<string>();
  const onActivity = (id: string, text: string) => {
    startedIds.add(id);
    progress.onActivity(id, text);
  };
  const project = await openProject({ ...dispatchOptions({ ...flags, engine: "temporal" }), warn, onActivity, stop });
  const finished = new AbortController();
  try {
    // Each job names its own board. This one is a placeholder that says: take issues of boards, not one-off tasks.
    const board = project.board ?? { kind: "folder", path: project.root };
    await project.check(board);
    say(`Joining the fleet ${project.engine.fleet}. Ctrl-C stops; SIGTERM finishes what has begun.`);
    const working = project.work(board, drain).finally(() => finished.abort());
    const following = followIssues(project, startedIds, progress.onTick, finished.signal).catch((error) =>
      warn(messageOf(error)),
    );
    await working.finally(() => following);
    return shutdown.exitCode ?? EXIT.ok;
  } finally {
    progress.close();
    await project.close();
  }
}

/** Reports on each issue that this worker touched until it is done, even if another machine finishes it. */
async function followIssues(
  { engine, warn }: Project,
  ids: Set<string>,
  onTick: (jobs: Job[]) => void,
  finished: AbortSignal,
) {
  const announceFault = announceFaults(warn);
  do {
    await engine.changed(1000, finished);
    const jobs = (await Promise.all([...ids].map((id) => engine.job(id)))).filter((job) => job !== undefined);
    for (const job of jobs) if (job.state === "done") ids.delete(job.issue.id);
    onTick(jobs);
    announceFault(jobs);
  } while (!finished.aborted);
}
