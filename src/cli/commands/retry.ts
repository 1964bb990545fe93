// `gaffer retry`. A board's issue is queued for its dispatcher. A task of `gaffer run` has no dispatcher, so this process
// works on it.
import { UsageError } from "../../core/errors.ts";
import type { DispatchClient } from "../../dispatch/client.ts";
import { isOneOff, type Job, type Policy } from "../../dispatch/job.ts";
import { type JobReport, reportOf } from "../../dispatch/report.ts";
import type { DispatchFlags } from "../dispatch/flags.ts";
import { exitCodeFor, printIssue } from "../dispatch/results.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, warn } from "../output.ts";
import { withClient } from "./jobs.ts";

type RetryFlags = DispatchFlags & { failed?: boolean };

/** The flags that have an effect when an issue is only put back in the queue. */
const QUEUE_FLAGS = ["attempts", "retryDelay", "engine", "json", "settings", "settingSources", "trust", "failed"];

export async function retryCommand(ids: string[], flags: RetryFlags): Promise<number> {
  if (ids.length === 0 && !flags.failed) throw new UsageError("Name the issues to retry, or give --failed.");
  const isSingle = ids.length === 1 && !flags.failed;
  const changes: Partial<Policy> = {
    ...(flags.attempts !== undefined && { attempts: flags.attempts }),
    ...(flags.retryDelay !== undefined && { retryDelayMs: flags.retryDelay * 1000 }),
  };
  let exitCode: number | undefined;
  /** Of several issues, one that cannot be retried does not hold up the others. */
  const goOn = (error: unknown) => {
    if (isSingle || !(error instanceof UsageError)) throw error;
    warn(error.message);
    exitCode = EXIT.usage;
    return undefined;
  };

  const queued: JobReport[] = [];
  const { home, jobs } = await withClient(flags, async (client) => {
    const jobs = await chosenJobs(client, ids, flags.failed);
    for (const { issue } of jobs.filter(({ board }) => !isOneOff(board)))
      await client.retry(issue.id, changes).then(async () => queued.push(reportOf(await client.job(issue.id))), goOn);
    return { home: client.home, jobs };
  });
  if (queued.length > 0 && Object.keys(flags).some((name) => !QUEUE_FLAGS.includes(name)))
    warn("A board's issue is done under its dispatcher's flags. Only --attempts and --retry-delay apply here.");
  for (const { id } of flags.json ? [] : queued)
    print(`Issue ${id} is queued afresh. A running or the next "gaffer dispatch" takes it up.`);

  const done: JobReport[] = [];
  for (const { issue } of jobs.filter(({ board }) => isOneOff(board))) {
    const result = await redoTask(home, issue.id, flags, changes).catch(goOn);
    if (!result) continue;
    done.push(result.report);
    if (!flags.json) printIssue(result.report);
    exitCode = result.signalExitCode ?? exitCode;
    if (result.signalExitCode) break;
  }
  const issues = [...queued, ...done];
  if (flags.json) printJson(isSingle ? issues[0] : { issues });
  else if (jobs.length === 0) print("No issue has failed.");
  return exitCode ?? exitCodeFor(done);
}

/** Throws if an id is unknown, before anything is retried. */
async function chosenJobs({ engine, job }: DispatchClient, ids: string[], failed = false): Promise<Job[]> {
  const hasFailed = ({ state, outcome, review }: Job) =>
    state === "done" && (outcome === "failed" || outcome === "error") && !review?.ended;
  const failedIds = failed ? (await engine.jobs()).filter(hasFailed).map(({ issue }) => issue.id) : [];
  return Promise.all([...new Set([...ids, ...failedIds])].map(job));
}

async function redoTask(home: string, id: string, flags: DispatchFlags, changes: Partial<Policy>) {
  const { recall, workOnOne } = await import("./run.ts");
  return workOnOne(recall(home, id, flags), async ({ check, job, retry, policy }) => {
    await check((await job(id)).board);
    await retry(id, { ...changes, bigContext: policy.bigContext });
    return id;
  });
}
