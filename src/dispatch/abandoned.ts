// A job that is cancelled while no dispatcher runs has nobody to save its work. The process that cancels it does so.
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { messageOf } from "../core/errors.ts";
import type { DispatchClient } from "./client.ts";
import { worktreePathOf } from "./folders.ts";
import { type Job, withLastAttempt, withSavedWork } from "./job.ts";
import { retry } from "./retry.ts";
import type { StepContext } from "./steps/context.ts";

const SAVE_MS = 120_000;

/** The client, with a `cancel` and a `retry` that do so. A caller that has a context for the steps gives it. */
export function savingAbandonedWork(client: DispatchClient, context?: StepContext): DispatchClient {
  async function cancel(id: string): Promise<boolean> {
    const before = await client.engine.job(id);
    if (!(await client.engine.cancel(id))) return false;
    const ended = await client.engine.job(id);
    if (before?.recheck || ended?.claim !== before?.claim || ended?.state !== "done" || ended.outcome !== "cancelled")
      return true;
    // A dispatcher was there after all, and has been quick.
    if (ended.saved) return true;
    // An engine may forget what a running attempt has told it, once the job is ended from outside.
    const isSameAttempt = before?.attempts.length === ended.attempts.length;
    const progress = ended.attempts.at(-1)?.progress ?? (isSameAttempt ? before.attempts.at(-1)?.progress : undefined);
    const job = await withWorkSaved(
      client,
      withLastAttempt({ ...ended, reason: undefined }, progress ? { progress } : {}),
      context,
    );
    if (JSON.stringify(job) !== JSON.stringify(ended))
      await client.engine.enqueue(job, job.policy ?? client.policy, ended);
    return true;
  }
  const engine = { ...client.engine, cancel };
  return {
    ...client,
    engine,
    async retry(id, changes) {
      const old = await client.job(id);
      await retry(engine, await client.trackerFor(old.board), old, { ...client.policy, ...old.policy, ...changes });
    },
  };
}

async function withWorkSaved(client: DispatchClient, ended: Job, given: StepContext | undefined): Promise<Job> {
  const last = ended.attempts.at(-1);
  if (!last) return ended;
  // They are slow to load, and most commands of a client never need them.
  const [{ createSteps }, { progressOf }, { openStepContext }] = await Promise.all([
    import("./steps/index.ts"),
    import("./steps/progress.ts"),
    import("./step-context.ts"),
  ]);
  const { issue, branch } = ended;
  const progress = progressOf(client.home, issue.id, last);
  let job = progress && !last.result ? withLastAttempt(ended, { progress, endedAt: progress.at }) : ended;
  const worktree = worktreePathOf(client.home, issue.id);
  // The branch of this clone says nothing of work that was done on another machine.
  if (progress?.machine && progress.machine !== hostname() && !existsSync(worktree)) {
    const reason = `Its work is on the machine ${progress.machine}, whose Gaffer commits it to ${branch}.`;
    return progress.worker && !last.result?.commit ? { ...job, reason } : job;
  }
  let context = given;
  try {
    context ??= await openStepContext(client);
    // The work is saved even if the forge cannot be told.
    const trackerFor: StepContext["trackerFor"] = (board) => client.trackerFor(board).catch(() => undefined);
    const { saved } = await createSteps({ ...context, trackerFor }).publish(job, AbortSignal.timeout(SAVE_MS));
    job = withSavedWork(job, saved);
  } catch (error) {
    client.warn(`Its work could not be committed: ${messageOf(error)}`, issue.id);
  } finally {
    if (!given) await context?.repository.processes.close();
  }
  if (!existsSync(worktree)) return job;
  return { ...job, reason: `Its work is in the worktree ${worktree}, until a dispatcher commits it to ${branch}.` };
}
