import { UsageError } from "../../core/errors.ts";
import { reportOf } from "../../dispatch/report.ts";
import type { DispatchFlags } from "../dispatch/flags.ts";
import { withDispatchClient } from "../dispatch/with-client.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson } from "../output.ts";

/** How long to wait for the worker to stop, so that a `gaffer retry` can follow at once. */
const WAIT_MS = 30_000;

export function cancelCommand(id: string, flags: DispatchFlags): Promise<number> {
  return withDispatchClient(flags, async ({ engine, job: find }) => {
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
