// What the server tells the page of the board.
import type { Stage } from "../dispatch/follow-up/status.ts";
import type { JobState, Outcome } from "../dispatch/job.ts";

/** Says who acts next. */
export type Group = "attention" | "active" | "review" | "next" | "settled";

/** `stale` and `deleted` are said of a branch. */
export type Status = Exclude<JobState, "done"> | Outcome | Stage | "stalled" | "ready" | "held" | "stale" | "deleted";

/** An attempt that has ended, as the charts need it. */
export interface EndedAttempt {
  endedAt: number;
  ms: number;
  /** Null when the price is unknown. */
  costUsd: number | null;
  /** How many of the worker's claims to be done were refused, and whether its last one held. */
  refused: number;
  held: boolean;
}

/** Where an issue is shown, and what is said of it there. */
export interface Place {
  group: Group;
  status: Status;
  /** One line that explains its status. */
  note: string;
}

export interface Row extends Place {
  id: string;
  title: string;
  /** How its job ended, as `gaffer status` says. Its status may have moved on since. */
  outcome?: Outcome;
  /** When its job came to this state, in epoch milliseconds. */
  since?: number;
  /** While `waiting`: when it goes on. */
  until?: number;
  /** When its pull request was last checked. */
  checkedAt?: number;
  pullUrl?: string;
  endedAttempts: EndedAttempt[];
}

export interface Overview {
  project: string;
  rows: Row[];
  pause?: { until: number; why: string };
  /** Why the rows are as last seen, and not current. */
  outage?: string;
  warnings: string[];
}
