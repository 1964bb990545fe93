// Queues the checks of pull requests whose head or base has moved. They need no model, and give way to other work.
import { amend, type Engine } from "../engine.ts";
import type { Job, Policy } from "../job.ts";
import type { Watched } from "./watch.ts";

/** On a board that is never idle, a pull request that was last checked this long ago goes before new issues. */
const OVERDUE_MS = 3_600_000;

export interface RecheckOptions {
  engine: Engine;
  policy: Policy;
  concurrency: number;
}

/** Takes those that it queues out of `due`. They never fill more than half of a dispatcher's slots. */
export async function queueRechecks(
  { engine, policy, concurrency }: RecheckOptions,
  due: Watched["rechecks"],
  jobs: readonly Job[],
  othersWait: boolean,
): Promise<void> {
  const isOverdue = Date.now() - (due[0]?.job.measured?.at ?? 0) > OVERDUE_MS;
  const allowed = othersWait ? Number(isOverdue) : Math.max(1, Math.floor(concurrency / 2));
  const running = jobs.filter(({ recheck }) => recheck).length;
  for (const { job, tips } of due.splice(0, Math.max(0, allowed - running)))
    await amend(engine, job, { recheck: tips }, policy);
}
