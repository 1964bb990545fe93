import { EventEmitter, once } from "node:events";
import { clampDelay } from "../core/util/abort.ts";
import type { Dispatcher } from "./dispatchers.ts";
import {
  type AttemptResult,
  type Board,
  isFinished,
  type Job,
  type Policy,
  type PublishResult,
  type StepNews,
} from "./job.ts";

export type OnNews = (news: StepNews) => void;

/** The lifecycle's two steps, as this machine runs them. When the signal fires, they save the work and throw. */
export interface Steps {
  attempt(job: Job, signal: AbortSignal, onNews?: OnNews): Promise<AttemptResult>;
  /** `cancel` ends only its wait for a fault to be mended. */
  publish(job: Job, signal: AbortSignal, onNews?: OnNews, cancel?: AbortSignal): Promise<PublishResult>;
}

export interface WorkOptions {
  board: Board;
  steps: Steps;
  concurrency: number;
  /** With a one-off task: the only issue to work on. */
  only?: string;
  dailyBudgetUsd?: number;
  /** Start nothing new, and return once the attempts in progress are finished. */
  drain: AbortSignal;
  /** Stop the workers now. Their jobs are left for the next dispatcher. */
  stop: AbortSignal;
}

/** Stores the jobs of one repository, at most one for each issue, and runs `lifecycle` for each. */
export interface Engine {
  /** For an engine that several machines share: the fleet's name and server. */
  fleet?: string;
  /**
   * Stores a job, and returns false if its issue has one already, unless that is `replacing` and is finished. Any
   * process that is running `work` then runs it, under this policy.
   */
  enqueue(job: Job, policy: Policy, replacing?: Job): Promise<boolean>;
  /** Oldest first. */
  jobs(): Promise<Job[]>;
  job(id: string): Promise<Job | undefined>;
  /** While the jobs cannot be read, the reason. `jobs` then returns them as last seen. */
  outage?(): string | undefined;
  /** The dispatchers and workers that run on other machines, for an engine that has any. */
  remoteDispatchers?(): Promise<Dispatcher[]>;
  /** Returns false if there is no such job, or it is finished. */
  cancel(id: string): Promise<boolean>;
  /** Runs queued jobs, and those of a dispatcher that died, until `drain` or `stop` fires. */
  work(options: WorkOptions): Promise<void>;
  /** How many more jobs could start now. No more are queued, so that priorities and issue texts are read late. */
  freeSlots(): number;
  /** Resolves when a job may have changed, or after `ms`. */
  changed(ms: number, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/** Of several dispatchers that saw the same event, only the first finds the job that it means to replace. */
export function mayReplace(stored: Job, replacing: Job | undefined): boolean {
  return isFinished(stored) && stored.claim === replacing?.claim && stored.amendments === replacing.amendments;
}

/** Changes a finished job, unless another dispatcher has changed it since it was read. */
export function amend(engine: Engine, job: Job, changes: Partial<Job>, policy: Policy): Promise<boolean> {
  return engine.enqueue({ ...job, ...changes, amendments: (job.amendments ?? 0) + 1 }, policy, job);
}

/** An engine's `changed`, and the function that ends every such wait early. */
export function watchChanges(): Pick<Engine, "changed"> & { announce(): void } {
  const changes = new EventEmitter().setMaxListeners(0);
  return {
    announce: () => void changes.emit("change"),
    async changed(ms, signal) {
      const over = new AbortController();
      const end = () => over.abort();
      const timer = setTimeout(end, signal.aborted ? 0 : clampDelay(ms));
      signal.addEventListener("abort", end);
      await once(changes, "change", { signal: over.signal }).catch(() => {});
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
    },
  };
}
