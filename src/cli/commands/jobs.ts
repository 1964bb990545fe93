// `gaffer status`, `cancel` and `retry`: the commands that watch and steer jobs.
import { UsageError } from "../../core/errors.ts";
import { type DispatchClient, openDispatchClient } from "../../dispatch/client.ts";
import { transcriptPathOf } from "../../dispatch/folders.ts";
import { isOneOff, type Policy } from "../../dispatch/job.ts";
import { describePause, pauseOf } from "../../dispatch/pause.ts";
import { reportOf } from "../../dispatch/report.ts";
import { type DispatchFlags, dispatchOptions } from "../dispatch/flags.ts";
import { printIssue, printIssues } from "../dispatch/results.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, warn } from "../output.ts";

export function statusCommand(id: string | undefined, flags: DispatchFlags): Promise<number> {
  return withClient(flags, async ({ engine, job, dailyBudgetUsd, home, warn }) => {
    const jobs = id === undefined ? await engine.jobs() : [await job(id)];
    const [single] = id === undefined || flags.json ? [] : jobs;
    const hint = 'Nothing has been claimed here. Start with "gaffer run <task>" or "gaffer dispatch --board <folder>".';
    const last = single?.attempts.at(-1);
    if (single) printIssue(reportOf(single), last && transcriptPathOf(home, single.issue.id, last));
    else printIssues(jobs.map(reportOf), flags.json, hint);
    const pause = pauseOf(jobs, dailyBudgetUsd);
    if (pause) warn(describePause(pause));
    return EXIT.ok;
  });
}

/** How long to wait for the worker to stop, so that a `gaffer retry` can follow at once. */
const WAIT_MS = 30_000;

export function cancelCommand(id: string, flags: DispatchFlags): Promise<number> {
  return withClient(flags, async ({ engine, job: find }) => {
    const { unattended } = await find(id);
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
    else if (unattended) print(`Issue ${id} is cancelled. The next run or dispatcher saves its work to ${job.branch}.`);
    else if (job.outcome === "cancelled") print(`Issue ${id} is cancelled. Any work on it is kept on ${job.branch}.`);
    else print(`Issue ${id} finished before it could be stopped: ${job.outcome}.`);
    return EXIT.ok;
  });
}

/** The flags that have an effect when an issue is only put back in the queue. */
const QUEUE_FLAGS = ["attempts", "retryDelay", "engine", "json", "settings", "settingSources", "trust"];

/** A board's issue is queued for its dispatcher. A task of `gaffer run` has no dispatcher, so this process works on it. */
export async function retryCommand(id: string, flags: DispatchFlags): Promise<number> {
  const changes: Partial<Policy> = {
    ...(flags.attempts !== undefined && { attempts: flags.attempts }),
    ...(flags.retryDelay !== undefined && { retryDelayMs: flags.retryDelay * 1000 }),
  };
  const { home, queued } = await withClient(flags, async ({ home, job, retry }) => {
    if (isOneOff((await job(id)).board)) return { home };
    await retry(id, changes);
    return { home, queued: await job(id) };
  });
  if (!queued) {
    const { recall, workOnOne } = await import("./run.ts");
    return workOnOne(recall(home, id, flags), flags.json, async ({ check, job, retry, policy }) => {
      await check((await job(id)).board);
      await retry(id, { ...changes, bigContext: policy.bigContext });
      return id;
    });
  }
  if (Object.keys(flags).some((name) => !QUEUE_FLAGS.includes(name)))
    warn("A board's issue is done under its dispatcher's flags. Only --attempts and --retry-delay apply here.");
  if (flags.json) printJson(reportOf(queued));
  else print(`Issue ${id} is queued afresh. A running or the next "gaffer dispatch" takes it up.`);
  return EXIT.ok;
}

async function withClient<Result>(flags: DispatchFlags, use: (client: DispatchClient) => Promise<Result>) {
  const client = await openDispatchClient({ ...dispatchOptions(flags), warn });
  return use(client).finally(client.close);
}
