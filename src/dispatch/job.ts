// A job is the durable record of one try at an issue, with all of its attempts. A retry makes a new job. It is plain
// JSON, and holds neither secrets nor transcripts.
import type { Verdict, Verification } from "../core/verification.ts";
import { type ForgeBoard, repositoryKey } from "../platform/forges.ts";
import {
  type FollowUp,
  type Measurement,
  NO_REVIEW,
  type Remark,
  type Review,
  type Revision,
  type Tips,
} from "./follow-up/types.ts";

/**
 * Where issues come from: enough to open the tracker again. `task` is the text given to `gaffer run`, and `custom` is
 * a tracker that a program gave to `dispatch`.
 */
export type Board = { kind: "task" } | { kind: "folder"; path: string } | { kind: "custom"; name: string } | ForgeBoard;

export const isForgeBoard = (board: Board): board is ForgeBoard => "label" in board;

/** What `gaffer run` was given: a task, or an issue's address. */
export const isOneOff = (board: Board): boolean => board.kind === "task" || (isForgeBoard(board) && board.label === "");

/** Whether an id means the same issue on both boards. */
export function haveSameIssues(a: Board, b: Board): boolean {
  return a.kind === b.kind && addressOf(a) === addressOf(b);
}

/** Whether this board's dispatcher runs the job. It leaves those of `gaffer run` alone, which have their own flags. */
export function ownsJob(board: Board, job: Job): boolean {
  return haveSameIssues(job.board, board) && isOneOff(job.board) === isOneOff(board);
}

function addressOf(board: Board): string {
  if (board.kind === "task") return "";
  if (board.kind === "folder") return board.path;
  if (board.kind === "custom") return board.name;
  return repositoryKey(board);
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
  /** Maintainers' comments and reviews, oldest first. */
  comments?: Remark[];
  /** @internal When it was last marked as ready, in epoch milliseconds on the forge's clock. */
  markedAt?: number;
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
  /** Another attempt would fail in the same way, so none is made. */
  hopeless?: boolean;
  /** The checks pass, but no test shows the change or the work is suspect. `evidence` asks a worker to mend that. */
  wantsSecondTry?: true;
  /** It failed only because a detected check fails on the base too, with nothing newly red. */
  redBefore?: true;
  /** In a recheck: the files in which the pull request conflicts with its base. */
  conflicts?: string[];
  /** When a usage limit lifts, in epoch milliseconds. */
  resetsAt?: number;
  /** The commit that the work is measured against. Fixed by the first attempt that gets this far. */
  base?: string;
  /** The base as it was fetched, before the work of any blocker was merged into it. Its settings apply. */
  fetched?: string;
  /** The commit of the issue's branch on the forge, if there was one when the job began. */
  pushed?: string;
  /** The parents of `commit`: the base, or the branch of an earlier job and what is merged into it. */
  parents?: string[];
  /** Holds all work so far, whatever the verdict. Absent while there is none. */
  commit?: string;
  /** The commit adds a secret to a file, so it must not be pushed. */
  holdsSecret?: true;
  /** This attempt, or one whose work it builds on, ran without a sandbox. */
  unconfined?: true;
  /** The signed attestation of a proven result, so that any machine can publish it. */
  envelope?: string;
  /** How many claims to be done the worker's own gate refused, before the one that is checked here. */
  sentBack?: number;
  /** The memory notes that the issue's workers have saved, by file name, so that any machine can go on with them. */
  notes?: Record<string, string>;
  costUsd?: number | null;
  /** The model that the worker used, if it says. */
  model?: string;
  /** The host's name, and the worker's log or output there. */
  machine?: string;
  transcriptPath?: string;
}

export interface Attempt {
  /** Unique across jobs, and safe in a ref or a file name. */
  key: string;
  startedAt: number;
  endedAt?: number;
  bigContext: boolean;
  /** Absent while it runs. */
  result?: AttemptResult;
  /** It does not count towards the limit on attempts. */
  free?: boolean;
  /** The attempt before it passed the checks, and asked for this one. */
  secondTry?: true;
  /** It was a second try that did worse, so the result of the attempt before it stands. */
  setAside?: true;
}

export interface Publication {
  pullUrl?: string;
  /** Whether the commit carries an attestation. */
  attested?: boolean;
  /** For a cancelled job: the commit that holds what its worker had done. */
  saved?: string;
  measured?: Measurement;
  /** The worker's report that the pull request shows. */
  report?: string;
}

/** The job must go back to a worker, since a maintainer has edited its issue, commented or pushed. */
export interface Restart {
  issue: Issue;
  brief: string;
}

/** How the publishing step ended. `outcome` is set if a maintainer stopped the job at the last moment. */
export type PublishResult = Publication & { restart?: Restart; outcome?: "cancelled" };

export interface Job extends Publication {
  /** As it was when the job was queued. */
  issue: Issue;
  board: Board;
  branch: string;
  /** The job's own id. A retry gets a new one. */
  claim: string;
  claimedAt: number;
  /** A retry keeps it, unless flags change it. */
  policy?: Policy;
  /** The proven work of its blockers, which it starts from. */
  after: { id: string; branch: string; commit: string }[];
  state: JobState;
  attempts: Attempt[];
  /** The attempts of this issue's earlier jobs. */
  earlier: Attempt[];
  /** While `waiting`: when it goes on. */
  notBefore?: number;
  /** Set once no further attempt will be made. */
  outcome?: Outcome;
  reason?: string;
  finishedAt?: number;
  followUp?: FollowUp;
  revision?: Revision;
  review?: Review;
  /** On a job that is done: its pull request is to be checked at these commits, with no worker. */
  recheck?: Tips;
  /** Its dispatcher died, and no other has taken over. The local engine adds this when reading; it is never stored. */
  unattended?: boolean;
}

/** Whether an engine has nothing left to do for it. */
export const isFinished = ({ state, recheck }: Job): boolean => state === "done" && !recheck;

/** The job as it ends when no dispatcher is there to end it. If only its recheck was at work, it keeps its outcome. */
export function endedFromOutside(job: Job, ending: Pick<Job, "outcome" | "reason" | "finishedAt">): Job {
  return job.recheck ? { ...job, recheck: undefined } : { ...job, ...ending, state: "done", notBefore: undefined };
}

/** The state for a person to read. */
export function stateOf({ state, unattended }: Job): JobState | "stalled" {
  return unattended && (state === "working" || state === "publishing") ? "stalled" : state;
}

export function byId(jobs: readonly Job[]): Map<string, Job> {
  return new Map(jobs.map((job) => [job.issue.id, job]));
}

/** Without those that were set aside. */
export const standing = (attempts: readonly Attempt[]): Attempt[] => attempts.filter(({ setAside }) => !setAside);

/** The newest value of a field among this job's attempts that stand. */
export function latest<Key extends keyof AttemptResult>(job: Job, key: Key): AttemptResult[Key] | undefined {
  return standing(job.attempts).findLast((attempt) => attempt.result?.[key] !== undefined)?.result?.[key];
}

/** Those of the issue's earlier jobs too, oldest first. */
export const allAttempts = (job: Job): Attempt[] => [...job.earlier, ...job.attempts];

/** Undefined while the last attempt runs. */
export const lastResult = (job: Job) => standing(job.attempts).at(-1)?.result;

/** If the job's last attempt is a second try, the result that asked for it. */
export const firstTryOf = ({ attempts }: Job) => (attempts.at(-1)?.secondTry ? attempts.at(-2)?.result : undefined);

/** What the worker said. A second try says only what it added, so the report of the first is kept with it. */
export function claimOf(job: Job): string | undefined {
  const first = firstTryOf(job);
  if (!first) return latest(job, "claim");
  const { claim, verification } = job.attempts.at(-1)?.result ?? {};
  const whyBlocked = verification?.verdict === "blocked" && verification.reason;
  const second = whyBlocked && !claim?.includes(whyBlocked) ? `${whyBlocked} ${claim ?? ""}`.trim() : claim;
  return [first.claim, second && `On the second try: ${second}`].filter(Boolean).join("\n\n");
}

/** The commits that the issue's earlier jobs made. */
export const earlierCommits = ({ earlier }: Job) => earlier.flatMap(({ result }) => result?.commit ?? []);

/** Whether the job's newest commit adds a secret, and so must not be pushed. */
export const holdsSecret = ({ attempts }: Job) =>
  standing(attempts).findLast(({ result }) => result?.commit)?.result?.holdsSecret;

/** A round is a follow-up on an open pull request, other than a retry. Rounds are limited in number and cost. */
export const isRound = ({ followUp }: Job): boolean => followUp?.budgetUsd !== undefined;

/** The report for the pull request. That of a round covers only the round's own part, so the one before it stays. */
export const reportFor = (job: Job): string | undefined => (isRound(job) && job.report) || claimOf(job);

/** The job's review, with the cost of its own attempts added if it is a round. */
export function reviewAfter(job: Job): Review {
  const { review = NO_REVIEW, attempts } = job;
  if (!isRound(job)) return review;
  return { ...review, spentUsd: attempts.reduce((sum, { result }) => sum + (result?.costUsd ?? 0), review.spentUsd) };
}

/** What the rounds on the job's pull request may still cost. Infinite if the job is not a round. */
export function budgetLeft(job: Job): number {
  return (job.followUp?.budgetUsd ?? Number.POSITIVE_INFINITY) - reviewAfter(job).spentUsd;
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
