import { UsageError } from "../core/errors.ts";
import type { Engine } from "./engine.ts";
import { currentIssueOf } from "./follow-up/current-issue.ts";
import { byId, isResumedByRetry, type Job, type Policy } from "./job.ts";
import { newJob } from "./pick.ts";
import type { Tracker } from "./tracker.ts";

/** How long `retry` waits for a recheck to stop. */
const RECHECK_STOP_MS = 30_000;

/** Queues a new job for a finished or stalled issue, with the maintainers' comments. */
export async function retry(engine: Engine, tracker: Tracker | undefined, old: Job, policy: Policy): Promise<void> {
  const { id } = old.issue;
  if (isResumedByRetry(old)) return;
  if (old.fault && !old.recheck)
    throw new UsageError(
      `Issue ${id} needs no retry. A dispatcher goes on with it once this is mended: ${old.fault.why}`,
    );
  const { issue, obstacle } = tracker ? await currentIssueOf(tracker, old) : { issue: old.issue, obstacle: undefined };
  if (obstacle === "unmarked") throw new UsageError(`Issue ${id} is closed, or no longer marked as ready.`);
  if (obstacle) throw obstacle;
  if (old.unattended || old.recheck) await engine.cancel(id);
  const timeout = AbortSignal.timeout(RECHECK_STOP_MS);
  while ((await engine.job(id))?.recheck && !timeout.aborted) await engine.changed(100, timeout);
  const jobs = byId(await engine.jobs());
  if (await engine.enqueue({ ...newJob(issue, old.board, jobs), policy }, policy, old)) return;
  throw new UsageError(`Issue ${id} is still being worked on. Stop it first with "gaffer cancel ${id}".`);
}
