// The messages between the workflow, the machines and the clients. Temporal's history stores them all. An attempt is
// offered as an activity on a shared task queue, and the machine that takes it accepts with the BEGIN update.
import type { AttemptResult, Job, Policy, PublishResult, StepNews } from "../../job.ts";

export const WORKFLOW = "gafferIssue";
export const BEGIN = "begin";
/** The type of a failure that is the step's own, as opposed to its machine's. */
export const STEP_FAILED = "StepFailed";
export const FORMAT_VERSION = 2;

export interface WorkflowInput {
  version: number;
  job: Job;
  policy: Policy;
  /** The task queue on which its attempts are offered. */
  offers: string;
  /** A machine that is silent for this long is lost. */
  lostAfterMs: number;
}

/** The workflow's memo, which can be read with no worker running. */
export interface JobMemo {
  version: number;
  /** Counts the saves, so that a listing which lags never replaces what is newer. */
  revision: number;
  job: Job;
}

/** A machine's answer to an offer. The workflow replies with the job, or with null if the offer has expired. */
export interface Acceptance {
  /** The id of the activity that carried the offer. */
  offer: string;
  machine: string;
  /** The task queue that this machine alone serves. */
  queue: string;
}

export type AttemptEnding = AttemptResult & { news?: StepNews };

export interface Activities {
  /** Null if the attempt never began. One that is cancelled or lost leaves its last news in the failure's details. */
  attempt(issueId: string): Promise<AttemptEnding | null>;
  publish(job: Job): Promise<PublishResult>;
}

export const workflowIdOf = (fleet: string, issueId: string) => `${fleet}/${issueId}`;

/** A one-off task has a queue of its own, so that only the process that queued it runs it. */
export const offersQueue = (fleet: string, only?: string) => `${fleet}/attempts${only === undefined ? "" : `/${only}`}`;

/** Often enough that a few may be lost. It is also how long a cancellation takes to reach the machine. */
export const heartbeatEvery = (lostAfterMs: number) => Math.ceil(lostAfterMs / 12);
