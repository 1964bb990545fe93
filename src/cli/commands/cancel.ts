import { UsageError } from "../../core/errors.ts";
import { reportOf } from "../../dispatch/report.ts";
import type { DispatchFlags } from "../dispatch/flags.ts";
import { withDispatchClient } from "../dispatch/with-client.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson } from "../output.ts";

/** How long it waits to see the worker gone, so that a retry can follow at once. */
const WAIT_MS = 30_000;

export function cancelCommand(id: string, flags: DispatchFlags): Promise<number> {
  return withDispatchClient(flags, async ({ engine, job: find }) => {
    const { unattended } = await find(id);
    const cancelled = await engine.cancel(id);
    let job = await find(id);
    if (!cancelled) throw new UsageError(`Issue ${id} is finished already: ${job.outcome}.`);
    const patience = AbortSignal.timeout(WAIT_MS);
    for (; job.state !== "done" && !patience.aborted; job = await find(id)) await engine.changed(100, patience);
    if (flags.json) printJson(reportOf(job));
    else if (job.state !== "done") print(`Issue ${id} has been told to stop. "gaffer status" shows when it has.`);
    else if (unattended) print(`Issue ${id} is cancelled. The next run or dispatcher saves its work to ${job.branch}.`);
    else if (job.outcome === "cancelled") print(`Issue ${id} is cancelled. Any work on it is kept on ${job.branch}.`);
    else print(`Issue ${id} finished before it could be stopped: ${job.outcome}.`);
    return EXIT.ok;
  });
}
