import { sleep } from "../../../core/util/abort.ts";
import { watchChanges } from "../../changes.ts";
import type { Engine, WorkOptions } from "../../engine.ts";
import { type Job, ownsJob } from "../../job.ts";
import { lifecycle, type Runtime } from "../../lifecycle.ts";
import { pauseOf } from "../../pause.ts";
import { type Claim, openQueue } from "./queue.ts";

/** How soon another process's claim, cancellation or death is noticed. */
const TICK_MS = 250;
const CANCELLED = new Error("Cancelled.");
const SHUTDOWN = new Error("The dispatcher is stopping.");

export function localEngine(queuePath: string): Engine {
  const queue = openQueue(queuePath);
  const { changed, announce } = watchChanges();
  /** The jobs of this process, and which of them hold a slot or want one. A job in back-off does neither. */
  const owned = new Map<string, { cancel: AbortController; finished: Promise<void> }>();
  const holding = new Set<string>();
  const wanting = new Set<string>();
  let shift: WorkOptions | undefined;
  let failure: unknown;

  const room = () => (shift && !shift.drain.aborted ? shift.concurrency - holding.size - wanting.size : 0);

  function runtimeFor(
    id: string,
    { steps, concurrency, dailyBudgetUsd, drain, stop }: WorkOptions,
    cancel: AbortSignal,
  ): Runtime {
    const waiting = AbortSignal.any([cancel, drain, stop]);
    const working = AbortSignal.any([cancel, stop]);
    const interrupted = (): never => {
      throw cancel.aborted ? CANCELLED : SHUTDOWN;
    };
    const paused = () => pauseOf(queue.jobs(), dailyBudgetUsd, Date.now()) !== undefined;
    const takeSlot = async (mayStart: () => boolean) => {
      wanting.add(id);
      while (!waiting.aborted && (holding.size >= concurrency || !mayStart())) await changed(TICK_MS, waiting);
      wanting.delete(id);
      if (waiting.aborted) interrupted();
      holding.add(id);
    };
    const rethrow = (signal: AbortSignal) => (error: unknown) =>
      signal.aborted ? interrupted() : Promise.reject(error);
    return {
      turn: () => takeSlot(() => !paused()),
      async attempt(job) {
        // An attempt that a dead dispatcher left open comes here without a turn.
        if (!holding.has(id)) await takeSlot(() => true);
        return steps.attempt(job, working).catch(rethrow(working));
      },
      publish: (job) => steps.publish(job, stop).catch((error) => Promise.reject(stop.aborted ? SHUTDOWN : error)),
      async save(job) {
        queue.save(job);
        if (job.state !== "working") holding.delete(id);
        announce();
      },
      async sleep(ms) {
        wanting.delete(id);
        announce();
        await sleep(ms, waiting).catch(interrupted);
      },
      now: Date.now,
      interruption: (error) => (error === CANCELLED && "cancelled") || (error === SHUTDOWN && "shutdown") || undefined,
    };
  }

  function start({ job, policy }: Claim, current: WorkOptions): void {
    const { id } = job.issue;
    const cancel = new AbortController();
    const finished = lifecycle(job, policy, runtimeFor(id, current, cancel.signal))
      .then(
        () => {},
        (error) => (error === SHUTDOWN ? queue.disown(id) : Promise.reject(error)),
      )
      .catch((error) => void (failure ??= error))
      .finally(() => {
        for (const set of [holding, wanting, owned]) set.delete(id);
        announce();
      });
    owned.set(id, { cancel, finished });
  }

  function takeUp(): void {
    const current = shift;
    if (!current) return;
    const wanted = (job: Job) =>
      ownsJob(current.board, job) && (current.only ?? job.issue.id) === job.issue.id && !owned.has(job.issue.id);
    for (const claim of queue.adopt(wanted, room())) start(claim, current);
    for (const id of queue.cancelled()) owned.get(id)?.cancel.abort();
  }

  async function jobs(): Promise<Job[]> {
    const unowned = new Set(queue.unowned());
    const isLeft = ({ issue, state }: Job) => state !== "queued" && state !== "done" && unowned.has(issue.id);
    return queue.jobs().map((job) => (isLeft(job) ? { ...job, unattended: true } : job));
  }

  return {
    jobs,
    room,
    changed,
    async claim(job, policy, again = false) {
      const added = queue.add({ job, policy }, again);
      takeUp();
      announce();
      return added;
    },
    job: async (id) => (await jobs()).find((job) => job.issue.id === id),
    async cancel(id) {
      const found = queue.cancel(id);
      announce();
      return found;
    },
    async work(asked) {
      // A queue that cannot be written stops all work: nothing may run unrecorded.
      const broken = new AbortController();
      const stop = AbortSignal.any([asked.stop, broken.signal]);
      shift = { ...asked, stop, drain: AbortSignal.any([asked.drain, stop]) };
      // There is room now.
      announce();
      try {
        while (failure === undefined && (!shift.drain.aborted || owned.size > 0)) {
          takeUp();
          await changed(TICK_MS, shift.drain.aborted ? broken.signal : shift.drain);
        }
      } finally {
        broken.abort();
        await Promise.all([...owned.values()].map((one) => one.finished));
        shift = undefined;
      }
      if (failure !== undefined) throw failure;
    },
    close: async () => queue.close(),
  };
}
