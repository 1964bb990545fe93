import type { AttemptResult, Board, Job, Policy, Publication } from "./job.ts";

/** The lifecycle's two steps, as this machine does them. When the signal fires, they save the work and throw. */
export interface Steps {
  attempt(job: Job, signal: AbortSignal): Promise<AttemptResult>;
  publish(job: Job, signal: AbortSignal): Promise<Publication>;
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

/** Keeps the claims of one repository, and runs `lifecycle` for each. */
export interface Engine {
  /** Of an engine that machines share: which fleet this is, and where. */
  fleet?: string;
  /**
   * Claims an issue durably, and returns false if it is taken. With `again`, it takes the place of
   * a finished job. Whoever is at `work` then runs it, under this policy.
   */
  claim(job: Job, policy: Policy, again?: boolean): Promise<boolean>;
  /** Oldest claim first. */
  jobs(): Promise<Job[]>;
  job(id: string): Promise<Job | undefined>;
  /** Says why, while the jobs cannot be read and are given as last seen. */
  outage?(): string | undefined;
  /** Returns false if there is no such job, or it is finished. */
  cancel(id: string): Promise<boolean>;
  /** Runs claimed jobs, also those of a dispatcher that died, until the shift ends. */
  work(shift: WorkOptions): Promise<void>;
  /** How many more claims could start at once. Claiming no more keeps priorities and issue texts current. */
  room(): number;
  /** Resolves when a job may have changed, or after `ms`. */
  changed(ms: number, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}
