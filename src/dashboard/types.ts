// What the server tells the page of the board.
import type { Stage } from "../dispatch/follow-up/status.ts";
import type { JobState, Outcome } from "../dispatch/job.ts";
import type { Pause } from "../dispatch/pause.ts";

/** Says who acts next. */
export type Group = "attention" | "active" | "review" | "next" | "settled";

/** `stale` and `deleted` are said of a branch. */
export type Status =
  Exclude<JobState, "done"> | Outcome | Stage | "stalled" | "paused" | "ready" | "held" | "stale" | "deleted";

/** What one attempt adds to the charts. */
export interface Tally {
  /** When it ended, or was last seen at work. */
  at: number;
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
  /** It would go on by itself if a dispatcher ran. */
  needsDispatcher?: true;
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
  /** A worktree that holds work which is in no commit. */
  worktree?: string;
  /** As `gaffer status` gives it. Null if unknown. */
  costUsd: number | null;
  tallies: Tally[];
}

export interface Overview {
  project: string;
  rows: Row[];
  pause?: Pause;
  /** Issues or pull requests wait for a dispatcher, and none runs. */
  lacksDispatcher: boolean;
  /** Why the rows are as last seen, and not current. */
  outage?: string;
  warnings: string[];
}
