import { once } from "node:events";
import { codeOf, UsageError } from "../../core/errors.ts";
import type { Warning } from "../../dashboard/overview.ts";
import { startDashboard } from "../../dashboard/server.ts";
import { openDispatchClient } from "../../dispatch/client.ts";
import type { Engine } from "../../dispatch/engine.ts";
import { type DispatchFlags, dispatchOptions } from "../dispatch/flags.ts";
import { EXIT } from "../exit-code.ts";
import { inform, print, printJson, warn } from "../output.ts";
import { watchSignals } from "../signals.ts";

export async function dashboardCommand(flags: DispatchFlags & { port?: number; key?: string[] }): Promise<number> {
  const { port = 0, key: keys = [] } = flags;
  const interruption = watchSignals();
  const { signal } = interruption;
  const warnings: Warning[] = [];
  let engine: Engine | undefined;
  const onWarning = (text: string) => {
    warn(text);
    // The page has its own notice for an outage, which goes away when it ends. A warning would stay.
    if (!engine?.outage?.()) warnings.push({ at: Date.now(), text });
  };
  const client = await openDispatchClient({ ...dispatchOptions(flags), warn: onWarning, stop: signal });
  engine = client.engine;
  try {
    const dashboard = await startDashboard(client, { port, keys, warnings }).catch((error) => {
      const cause = { EADDRINUSE: "is in use", EACCES: "needs privileges" }[codeOf(error) ?? ""];
      throw cause ? new UsageError(`Port ${port} ${cause}. Name another, or leave out --port for a free one.`) : error;
    });
    if (flags.json) printJson({ url: dashboard.url });
    else print(dashboard.url);
    inform("Whoever has this address can read the transcripts, and retry and cancel. Ctrl-C stops it.", "dim");
    if (!signal.aborted) await once(signal, "abort");
    await dashboard.close();
  } finally {
    await client.close();
  }
  return interruption.exitCode ?? EXIT.ok;
}
