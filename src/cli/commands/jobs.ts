// `gaffer status` and `gaffer cancel`.
import { UsageError } from "../../core/errors.ts";
import { savingAbandonedWork } from "../../dispatch/abandoned.ts";
import { type DispatchClient, openDispatchClient } from "../../dispatch/client.ts";
import { transcriptPathOf } from "../../dispatch/folders.ts";
import type { Job } from "../../dispatch/job.ts";
import { describePause, pauseOf } from "../../dispatch/pause.ts";
import { type JobReport, reportOf } from "../../dispatch/report.ts";
import { tracesIn } from "../../dispatch/traces/index.ts";
import { type DispatchFlags, dispatchOptions } from "../dispatch/flags.ts";
import { printIssue, printIssues } from "../dispatch/results.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, warn } from "../output.ts";

export function statusCommand(id: string | undefined, flags: DispatchFlags): Promise<number> {
  return withClient(flags, async (client) => {
    const { engine, job, pause: pauseOfBoard, home, warn } = client;
    const jobs = id === undefined ? await engine.jobs() : [await job(id)];
    const [single] = id === undefined || flags.json ? [] : jobs;
    const hint = 'Nothing has been claimed here. Start with "gaffer run <task>" or "gaffer dispatch --board <folder>".';
    const last = single?.attempts.at(-1);
    const branches = await tracesIn(client, []).branches(jobs);
    const withBranch = (one: Job): JobReport => {
      const report = reportOf(one);
      return { ...report, stage: branches.get(one.issue.id)?.state ?? report.stage };
    };
    if (single) printIssue(withBranch(single), last && transcriptPathOf(home, single.issue.id, last));
    else printIssues(jobs.map(withBranch), flags.json, hint);
    // A task of "gaffer run" is not on the board, and has faults of its own.
    const pause = (await pauseOfBoard()) ?? pauseOf(jobs, undefined);
    if (pause) warn(describePause(pause));
    return EXIT.ok;
  });
}

/** How long to wait for the worker to stop, so that a `gaffer retry` can follow at once. */
const WAIT_MS = 30_000;

export function cancelCommand(id: string, flags: DispatchFlags): Promise<number> {
  return withClient(flags, async ({ engine, job: find }) => {
    await find(id);
    const cancelled = await engine.cancel(id);
    let job = await find(id);
    if (!cancelled) throw new UsageError(`Issue ${id} is finished already: ${job.outcome}.`);
    const timeout = AbortSignal.timeout(WAIT_MS);
    while (job.state !== "done" && !timeout.aborted) {
      await engine.changed(100, timeout);
      job = await find(id);
    }
    if (flags.json) printJson(reportOf(job));
    else if (job.state !== "done") print(`Issue ${id} has been told to stop. "gaffer status" shows when it has.`);
    else if (job.outcome === "cancelled")
      print(`Issue ${id} is cancelled. ${job.reason ?? `Any work on it is kept on ${job.branch}.`}`);
    else print(`Issue ${id} finished before it could be stopped: ${job.outcome}.`);
    return EXIT.ok;
  });
}

export async function withClient<Result>(flags: DispatchFlags, use: (client: DispatchClient) => Promise<Result>) {
  const client = await openDispatchClient({ ...dispatchOptions(flags), warn });
  return use(savingAbandonedWork(client)).finally(client.close);
}
