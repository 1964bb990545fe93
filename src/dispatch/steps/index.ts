// The lifecycle's steps as this machine does them, whichever engine asks.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { sleep } from "../../core/util/abort.ts";
import { tryLock } from "../../platform/files/lock.ts";
import type { Engine, Steps } from "../engine.ts";
import { readStored } from "../folders.ts";
import { pruneIfDue } from "../gc/index.ts";
import { safeName } from "../pick.ts";
import { attempt } from "./attempt.ts";
import { cleanUp } from "./clean-up.ts";
import type { StepContext } from "./context.ts";
import { waitForOldProcesses } from "./processes.ts";
import { publish, showStatus } from "./publish.ts";
import { recheck, recheckName } from "./recheck.ts";
import { type IssueWorkspace, issueWorkspaceOf, recordFile, type Worktree } from "./worktree.ts";

const SWEEP_EVERY_S = 30;

export function createSteps(context: StepContext): Steps {
  return {
    async attempt(job, signal) {
      const { recheck: tips, issue } = job;
      if (tips) {
        const check = (workspace: IssueWorkspace) => recheck(workspace, job, tips, signal);
        return withWorkspace(context, recheckName(issue.id), signal, check);
      }
      if (job.attempts.length === 1) await showStatus(context, job, "working");
      return withWorkspace(context, issue.id, signal, (workspace) => attempt(workspace, job, signal));
    },
    publish: (job, signal) =>
      withWorkspace(context, job.issue.id, signal, (workspace) => publish(workspace, job, signal)),
  };
}

/**
 * Sweeps now, and then again and again while `work` runs, since a job can end on another machine at any time. The daily
 * clean-up runs beside the work too. Only `stop` cuts it short, so that short runs also get it done.
 */
export async function whileSweeping(
  context: StepContext,
  engine: Engine,
  stop: AbortSignal,
  work: () => Promise<void>,
) {
  const everyMs = (context.config.settings.dispatch?.pollInterval ?? SWEEP_EVERY_S) * 1000;
  const kept = new Set<string>();
  await sweep(context, engine, kept, stop);
  const over = new AbortController();
  const sweeping = (async () => {
    while (!over.signal.aborted) {
      await pruneIfDue(context, engine, stop).catch(
        (error) => stop.aborted || context.warn(`The clean-up failed: ${messageOf(error)}`),
      );
      await sleep(everyMs, over.signal)
        .then(() => sweep(context, engine, kept, over.signal))
        .catch((error) => over.signal.aborted || context.warn(`Old worktrees stay for now: ${messageOf(error)}`));
    }
  })();
  await work().finally(() => {
    over.abort();
    return sweeping;
  });
}

/**
 * Removes the worktrees of jobs that ended on another machine, or were cancelled while no dispatcher ran. `kept`
 * collects the ids of the jobs whose worktrees must stay, so that those are not examined again.
 */
async function sweep(context: StepContext, engine: Engine, kept: Set<string>, signal: AbortSignal): Promise<void> {
  const folder = join(context.home, "worktrees");
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (signal.aborted) return;
    const worktree = readStored<Worktree>(recordFile(join(context.home, "issues", name)));
    // A worktree under any other name than its issue's is a recheck's.
    if (!worktree || name !== safeName(worktree.id) || kept.has(worktree.claim)) continue;
    const job = await engine.job(worktree.id);
    if (job?.state !== "done") continue;
    const why = await withWorkspace(context, job.issue.id, signal, async (workspace) =>
      // The issue may have been retried while we waited for the lock.
      (await engine.job(job.issue.id))?.state === "done" ? cleanUp(workspace, job) : undefined,
    );
    if (!why) continue;
    kept.add(worktree.claim);
    context.warn(why);
  }
}

/** Runs a step under the issue's lock. An engine may start a step while one that it gave up on still runs. */
async function withWorkspace<Result>(
  context: StepContext,
  name: string,
  signal: AbortSignal,
  step: (workspace: IssueWorkspace) => Promise<Result>,
) {
  const workspace = issueWorkspaceOf(context, name);
  for (;;) {
    const lock = tryLock(join(workspace.folder, "lock"));
    if ("release" in lock) {
      return waitForOldProcesses(workspace, signal)
        .then(() => step(workspace))
        .finally(lock.release);
    }
    await sleep(100, signal);
  }
}
