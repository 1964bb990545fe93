// What the workflow, the machines and the clients say to one another. Temporal's history stores it all.
import type { AttemptResult, Job, Policy, Publication } from "../../job.ts";

export const WORKFLOW = "gafferIssue";
export const BEGIN = "begin";
/** The type of a failure that is the step's own, as opposed to its machine's. */
export const STEP_FAILED = "StepFailed";
export const FORMAT_VERSION = 1;

export interface Claim {
  version: number;
  job: Job;
  policy: Policy;
  /** The task queue on which its attempts are offered. */
  offers: string;
  /** A machine that is silent for this long is lost. */
  lostAfterMs: number;
}

/** The workflow's memo, which can be read with no worker running. */
export interface Saved {
  version: number;
  /** Counts the saves, so that a listing which lags never replaces what is newer. */
  revision: number;
  job: Job;
}

/** A machine's answer to an offer. The workflow replies with the job, or with null if the offer has lapsed. */
export interface Acceptance {
  /** The id of the activity that carried the offer. */
  offer: string;
  machine: string;
  /** The task queue that this machine alone serves. */
  queue: string;
}

export interface Activities {
  /** Null if the attempt never began. */
  attempt(issueId: string): Promise<AttemptResult | null>;
  publish(job: Job): Promise<Publication>;
}

export const workflowIdOf = (fleet: string, issueId: string) => `${fleet}/${issueId}`;

/** A task that was claimed for one process is offered to no other. */
export const offersQueue = (fleet: string, only?: string) => `${fleet}/attempts${only === undefined ? "" : `/${only}`}`;

/** Often enough that a few can go astray. It is also how long a cancellation takes to reach the worker. */
export const heartbeatEvery = (lostAfterMs: number) => Math.ceil(lostAfterMs / 12);
