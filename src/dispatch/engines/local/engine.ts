import { sleep } from "../../../core/util/abort.ts";
import { type Engine, type WorkOptions, watchChanges } from "../../engine.ts";
import { asUnattended, type Job, ownsJob, type StepNews, withNews, withoutProbe } from "../../job.ts";
import { lifecycle, type Runtime } from "../../lifecycle.ts";
import { pauseOf, sharesBoardWith } from "../../pause.ts";
import { withProbes } from "../../probes.ts";
import { openQueue, type QueueEntry } from "./queue.ts";

/** How soon another process's new job, cancellation or death is noticed. */
const TICK_MS = 250;
const CANCELLED = new Error("Cancelled.");
const SHUTDOWN = new Error("The dispatcher is stopping.");

export function localEngine(queuePath: string): Engine {
  const queue = openQueue(queuePath);
  const { changed, announce } = watchChanges();
  /** The jobs of this process, and which of them hold a slot or want one. A job in back-off does neither. */
  const owned = new Map<string, { cancel: AbortController; finished: Promise<void> }>();
  const holdingSlot = new Set<string>();
  const waitingForSlot = new Set<string>();
  let active: WorkOptions | undefined;
  let failure: unknown;

  const freeSlots = () =>
    active && !active.drain.aborted ? active.concurrency - holdingSlot.size - waitingForSlot.size : 0;

  function runtimeFor(
    { issue: { id } }: Job,
    { steps, concurrency, dailyBudgetUsd, drain, stop }: WorkOptions,
    cancel: AbortSignal,
  ): Runtime {
    const waiting = AbortSignal.any([cancel, drain, stop]);
    const working = AbortSignal.any([cancel, stop]);
    const interrupted = (): never => {
      throw cancel.aborted ? CANCELLED : SHUTDOWN;
    };
    const isHeldByPause = () => {
      const jobs = queue.jobs();
      const job = jobs.find(({ issue }) => issue.id === id) as Job;
      return !job.recheck && !job.fault && !!pauseOf(jobs, dailyBudgetUsd, Date.now(), sharesBoardWith(job));
    };
    const saveNews = (job: Job, news: StepNews) => {
      try {
        queue.save(withNews(job, news));
      } catch (error) {
        failure ??= error;
      }
      announce();
    };
    const takeSlot = async (mayStart: () => boolean) => {
      waitingForSlot.add(id);
      while (!waiting.aborted && (holdingSlot.size >= concurrency || !mayStart())) await changed(TICK_MS, waiting);
      waitingForSlot.delete(id);
      if (waiting.aborted) interrupted();
      holdingSlot.add(id);
    };
    return {
      waitForSlot: () => takeSlot(() => !isHeldByPause()),
      async attempt(job, onNews) {
        // An attempt that a dead dispatcher left open is resumed without a call of `waitForSlot`.
        if (!holdingSlot.has(id)) await takeSlot(() => true);
        const tell = (news: StepNews) => {
          onNews(news);
          saveNews(job, news);
        };
        return steps
          .attempt(job, working, tell)
          .catch((error) => (working.aborted ? interrupted() : Promise.reject(error)));
      },
      publish: (job) =>
        steps
          .publish(job, stop, (news) => saveNews(job, news), cancel)
          .catch((error) => Promise.reject(stop.aborted ? SHUTDOWN : error)),
      async save(job) {
        queue.save(job);
        if (job.state !== "working") holdingSlot.delete(id);
        announce();
      },
      async sleep(ms) {
        waitingForSlot.delete(id);
        announce();
        await sleep(ms, waiting).catch(interrupted);
      },
      now: Date.now,
      interruption: (error) => {
        if (error === CANCELLED) return "cancelled";
        return error === SHUTDOWN ? "shutdown" : undefined;
      },
    };
  }

  function start({ job: stored, policy }: QueueEntry, current: WorkOptions): void {
    // The probe that its last dispatcher had planned is void.
    const job = { ...stored, fault: withoutProbe(stored.fault) };
    if (job.fault) queue.save(job);
    const { id } = job.issue;
    const cancel = new AbortController();
    const finished = lifecycle(job, policy, runtimeFor(job, current, cancel.signal))
      .then(
        () => {},
        (error) => (error === SHUTDOWN ? queue.disown(id) : Promise.reject(error)),
      )
      .catch((error) => void (failure ??= error))
      .finally(() => {
        for (const set of [holdingSlot, waitingForSlot, owned]) set.delete(id);
        announce();
      });
    owned.set(id, { cancel, finished });
  }

  function adoptJobs(): void {
    const current = active;
    if (!current) return;
    const wanted = (job: Job) =>
      ownsJob(current.board, job) && (current.only ?? job.issue.id) === job.issue.id && !owned.has(job.issue.id);
    // Jobs that wait for the pause to end may fill the slots, and only a job with a fault can end it.
    const faulted = queue.adopt(
      (job) => wanted(job) && !!job.fault,
      current.drain.aborted ? 0 : Number.POSITIVE_INFINITY,
    );
    for (const entry of faulted) start(entry, current);
    for (const entry of queue.adopt(wanted, freeSlots())) start(entry, current);
    for (const id of queue.cancelled()) owned.get(id)?.cancel.abort();
  }

  async function jobs(): Promise<Job[]> {
    const unowned = new Set(queue.unowned());
    const isAbandoned = ({ issue, state }: Job) => state !== "queued" && state !== "done" && unowned.has(issue.id);
    return queue.jobs().map((job) => (isAbandoned(job) ? asUnattended(job) : job));
  }

  return {
    jobs,
    freeSlots,
    changed,
    async enqueue(job, policy, replacing) {
      const added = queue.add({ job, policy }, replacing);
      adoptJobs();
      announce();
      return added;
    },
    job: async (id) => (await jobs()).find((job) => job.issue.id === id),
    async cancel(id) {
      const found = queue.cancel(id);
      announce();
      return found;
    },
    async work(options) {
      // A queue that cannot be written stops all work: nothing may run unrecorded.
      const broken = new AbortController();
      const stop = AbortSignal.any([options.stop, broken.signal]);
      const drain = AbortSignal.any([options.drain, stop]);
      active = { ...options, stop, drain, steps: withProbes(options.steps, drain) };
      // Wakes the poll, which waits for a free slot.
      announce();
      try {
        while (failure === undefined && (!active.drain.aborted || owned.size > 0)) {
          adoptJobs();
          await changed(TICK_MS, active.drain.aborted ? broken.signal : active.drain);
        }
      } finally {
        broken.abort();
        await Promise.all([...owned.values()].map((one) => one.finished));
        active = undefined;
      }
      if (failure !== undefined) throw failure;
    },
    close: async () => queue.close(),
  };
}
