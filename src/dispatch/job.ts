// The durable record of one issue. It is plain JSON, and holds neither secrets nor transcripts.
import type { Verdict, Verification } from "../core/verification.ts";

/** Where issues come from: enough to open the tracker again. `task` is the one-off of `gaffer run`. */
export type Board =
  | { kind: "task" }
  | { kind: "folder"; path: string }
  | { kind: "github"; repo: string; apiUrl?: string; label: string; project?: string; column?: string }
  | { kind: "gitea"; url: string; label: string };

/** What `gaffer run` was given: a task, or an issue's address. */
export const isOneOff = (board: Board): boolean => board.kind === "task" || ("label" in board && board.label === "");

/** Whether an id means the same issue on both. */
export function samePlace(a: Board, b: Board): boolean {
  return a.kind === b.kind && placeOf(a) === placeOf(b);
}

/** Whether a board's dispatcher sees to a job. It leaves those of `gaffer run` alone, which have their own flags. */
export function isOn(board: Board, job: Job): boolean {
  return samePlace(job.board, board) && isOneOff(job.board) === isOneOff(board);
}

function placeOf(board: Board): string {
  if (board.kind === "task" || board.kind === "folder") return "path" in board ? board.path : "";
  const address = board.kind === "github" ? board.repo : board.url;
  return address.toLowerCase().replace(/^https:\/\/github\.com\/|(\.git)?\/*$/g, "");
}

export interface Issue {
  id: string;
  title: string;
  body: string;
  /** Lower goes first; none goes last. */
  priority?: number;
  createdAt: string;
  /** The ids of its blockers that are still open. */
  blockedBy: string[];
  url?: string;
  /** Maintainers' comments and reviews, oldest first. Only a retry gathers them. */
  comments?: { author: string; text: string }[];
}

export type Outcome = Verdict | "error" | "cancelled";

export type JobState = "queued" | "working" | "waiting" | "publishing" | "done";

/** How an attempt ended. `judged` means that the gate gave a verdict. */
export type AttemptEnd = "judged" | "error" | "overflow" | "outage" | "usage_limit" | "lost";

export interface AttemptResult {
  end: AttemptEnd;
  /** Why it did not succeed, in words for a person. */
  reason?: string;
  /** What the worker said of its work. */
  claim?: string;
  verification?: Verification;
  /** What the next worker should be told. */
  evidence?: string;
  /** Another attempt would be of no use. */
  hopeless?: boolean;
  /** When a usage limit lifts, in epoch milliseconds. */
  resetsAt?: number;
  /** The commit that the work is measured against. Fixed by the first attempt that gets this far. */
  base?: string;
  /** The base as it was fetched, before the work of any blocker was merged into it. Its settings apply. */
  fetched?: string;
  /** The parents of `commit`: the base, or the branch of an earlier claim and what is merged into it. */
  parents?: string[];
  /** Holds all work so far, whatever the verdict. Absent while there is none. */
  commit?: string;
  /** The commit adds a secret to a file, so it must not be pushed. */
  holdsSecret?: true;
  /** This attempt, or one whose work it builds on, ran without a sandbox. */
  unconfined?: true;
  /** The signed attestation of a verified result, so that any machine can publish it. */
  envelope?: string;
  /** How many claims to be done the worker's own gate refused, before the one that is judged here. */
  sentBack?: number;
  /** The memory notes that the issue's workers have saved, by file name, so that any machine can go on with them. */
  notes?: Record<string, string>;
  costUsd?: number | null;
  /** The host's name, and the worker's log or output there. */
  machine?: string;
  transcriptPath?: string;
}

export interface Attempt {
  /** Unique across claims and retries, and safe in a ref or a file name. */
  key: string;
  startedAt: number;
  endedAt?: number;
  bigContext: boolean;
  /** Absent while it runs. */
  result?: AttemptResult;
  /** It did not use up an attempt. */
  free?: boolean;
}

export interface Publication {
  pullUrl?: string;
  /** Whether the commit carries an attestation. */
  attested?: boolean;
  /** For a cancelled job: the commit that holds what its worker had done. */
  saved?: string;
}

export interface Job extends Publication {
  /** As it was at the claim. */
  issue: Issue;
  board: Board;
  branch: string;
  /** Names this claim. A retry gets a new one. */
  claim: string;
  claimedAt: number;
  /** What it was claimed under. A retry keeps that, unless it is told otherwise. */
  policy?: Policy;
  /** The verified work of its blockers, which it starts from. */
  after: { id: string; branch: string; commit: string }[];
  state: JobState;
  attempts: Attempt[];
  /** The attempts of earlier claims. */
  earlier: Attempt[];
  /** While `waiting`: when it goes on. */
  notBefore?: number;
  /** Set once no further attempt will be made. */
  outcome?: Outcome;
  reason?: string;
  finishedAt?: number;
  /** Its dispatcher is gone, and no other has taken it up. An engine that can tell says so; it is never stored. */
  unattended?: boolean;
}

/** The state for a person to read. */
export function stateOf({ state, unattended }: Job): JobState | "stalled" {
  return unattended && (state === "working" || state === "publishing") ? "stalled" : state;
}

export function byId(jobs: readonly Job[]): Map<string, Job> {
  return new Map(jobs.map((job) => [job.issue.id, job]));
}

/** The newest value of a field among this claim's attempts. */
export function latest<Key extends keyof AttemptResult>(job: Job, key: Key): AttemptResult[Key] | undefined {
  return job.attempts.findLast((attempt) => attempt.result?.[key] !== undefined)?.result?.[key];
}

export function attemptsUsed(job: Job): number {
  return job.attempts.filter((attempt) => !attempt.free).length;
}

export interface Policy {
  attempts: number;
  /** The first back-off. It doubles with each attempt. */
  retryDelayMs: number;
  /** Whether there is a big-context model to move to. */
  bigContext: boolean;
}
