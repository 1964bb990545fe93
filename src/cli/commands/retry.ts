import type { Policy } from "../../dispatch/job.ts";
import { isOneOff } from "../../dispatch/job.ts";
import { reportOf } from "../../dispatch/report.ts";
import type { DispatchFlags } from "../dispatch/flags.ts";
import { workOnOne } from "../dispatch/one-issue.ts";
import { recall } from "../dispatch/remembered.ts";
import { withDispatchClient } from "../dispatch/with-client.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, warn } from "../output.ts";

/** The flags that have an effect when an issue is only put back in the queue. */
const QUEUE_FLAGS = ["attempts", "retryDelay", "engine", "json", "settings", "settingSources", "trust"];

/** A board's issue is queued for its dispatcher. A task of `gaffer run` has no dispatcher, so this process works on it. */
export async function retryCommand(id: string, flags: DispatchFlags): Promise<number> {
  const changes: Partial<Policy> = {
    ...(flags.attempts !== undefined && { attempts: flags.attempts }),
    ...(flags.retryDelay !== undefined && { retryDelayMs: flags.retryDelay * 1000 }),
  };
  const { home, queued } = await withDispatchClient(flags, async ({ home, job, retry }) => {
    if (isOneOff((await job(id)).board)) return { home };
    await retry(id, changes);
    return { home, queued: await job(id) };
  });
  if (!queued) {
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
