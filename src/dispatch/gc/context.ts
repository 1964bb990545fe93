import { join } from "node:path";
import { tryLock } from "../../platform/files/lock.ts";
import type { Engine } from "../engine.ts";
import { isFinished, type Job } from "../job.ts";
import type { StepContext } from "../steps/context.ts";
import type { Finding } from "./finding.ts";
import type { MergeContext } from "./merges.ts";

/** What the clean-up of one repository works with. */
export interface GcContext extends MergeContext, Pick<StepContext, "home" | "hostEnv"> {
  engine: Engine;
  /** How long files stay after they were last of use. */
  keepMs: number;
  dryRun: boolean;
  signal: AbortSignal;
}

/**
 * Yields the findings under the lock that every step in `folder` takes, so that none can start meanwhile. Yields `busy`
 * instead if a step holds the lock, or if `job` is no longer the issue's finished job.
 */
export async function* underLock(
  { engine }: GcContext,
  job: Job,
  folder: string,
  busy: Finding,
  findings: () => AsyncGenerator<Finding>,
): AsyncGenerator<Finding> {
  const lock = tryLock(join(folder, "lock"));
  if ("heldBy" in lock) return yield busy;
  try {
    const now = await engine.job(job.issue.id);
    const outage = engine.outage?.();
    if (outage) throw new Error(outage);
    if (now?.claim === job.claim && isFinished(now)) yield* findings();
    else yield busy;
  } finally {
    lock.release();
  }
}
