// A job is the durable record of one try at an issue, with all of its attempts. A retry makes a new job. It is plain
// JSON, and holds neither secrets nor transcripts.
import type { Verdict } from "../core/verification.ts";
import { type ForgeBoard, repositoryKey } from "../platform/forges.ts";
import { type Attempt, type AttemptResult, knownCostOf, type Progress } from "./attempts.ts";
import {
  type FollowUp,
  type Measurement,
  NO_REVIEW,
  type Remark,
  type Review,
  type Revision,
  type Tips,
} from "./follow-up/types.ts";

export type { Attempt, AttemptResult };

/**
 * Where issues come from: enough to open the tracker again. `task` is the text given to `gaffer run`, and `custom` is
 * a tracker that a program gave to `dispatch`.
 */
export type Board = { kind: "task" } | { kind: "folder"; path: string } | { kind: "custom"; name: string } | ForgeBoard;

export const isForgeBoard = (board: Board): board is ForgeBoard => "label" in board;

/** What `gaffer run` was given: a task, or an issue's address. */
export const isOneOff = (board: Board): boolean => board.kind === "task" || (isForgeBoard(board) && board.label === "");

/** People move a card on to the next column once it has a pull request. A label, though, must stay. */
export const marksOnlyUntilPull = (board: Board): boolean => "column" in board && Boolean(board.column);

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

/** A fault of the whole board, such as a refused key. The job that met it waits, and tries its step again at times. */
export interface Fault {
  /** What is wrong and what to mend, in words for a person. */
  why: string;
  /** When the job first met it, in epoch milliseconds. */
  since: number;
  /** When the step is tried again, in epoch milliseconds. Absent unless a dispatcher is waiting to do so. */
  probeAt?: number;
}

/** What a step tells of itself while it runs. Each message replaces the one before. */
export interface StepNews {
  progress?: Progress;
  fault?: Fault;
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

/**
 * How the publishing step ended. `outcome` is set if a maintainer stopped the job at the last moment. With
 * `fault`, it is still to be done.
 */
export type PublishResult = Publication & { restart?: Restart; outcome?: "cancelled"; fault?: Fault };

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
  /** How often it has been queued again, or had its `review` changed, since it was done. */
  amendments?: number;
  fault?: Fault;
  /** Its dispatcher died, and no other has taken over. An engine adds this when reading; it is never stored. */
  unattended?: boolean;
}

/** Whether an engine has nothing left to do for it. */
export const isFinished = ({ state, recheck }: Job): boolean => state === "done" && !recheck;

/** The job as it ends when no dispatcher is there to end it. If only its recheck was at work, it keeps its outcome. */
export function endedFromOutside(job: Job, ending: Pick<Job, "outcome" | "reason" | "finishedAt">): Job {
  if (job.recheck) return { ...job, recheck: undefined, fault: undefined };
  return { ...withAttemptStopped(job), ...ending, state: "done", notBefore: undefined, fault: undefined };
}

export function withLastAttempt(job: Job, changes: Partial<Attempt>): Job {
  const last = job.attempts.at(-1);
  return last ? { ...job, attempts: [...job.attempts.slice(0, -1), { ...last, ...changes }] } : job;
}

export function withNews(job: Job, { progress, fault }: StepNews): Job {
  if (job.state !== "working") return { ...job, fault };
  return { ...withLastAttempt(job, { ...(progress && { progress }), free: fault && true }), fault };
}

/** Records the commit that holds a cancelled job's work, also as that of the attempt that was cut short. */
export function withSavedWork(job: Job, saved: string | undefined): Job {
  if (!saved) return job;
  const { progress, result } = job.attempts.at(-1) ?? {};
  const isItsWork = progress?.worker && !result?.commit && saved !== progress.base;
  return { ...(isItsWork ? withLastAttempt(job, { progress: { ...progress, commit: saved } }) : job), saved };
}

/** The job as it is read while no dispatcher has it. */
export function asUnattended(job: Job): Job {
  return { ...withAttemptStopped(job), fault: withoutProbe(job.fault), unattended: true };
}

export const withoutProbe = (fault: Fault | undefined) => fault && { why: fault.why, since: fault.since };

/** An attempt that is still open ends when it was last seen at work. */
export function withAttemptStopped(job: Job): Job {
  const last = job.attempts.at(-1);
  if (!last || last.endedAt !== undefined) return job;
  return withLastAttempt(job, { endedAt: last.progress?.at ?? last.startedAt });
}

/** The state for a person to read. */
export function stateOf({ state, unattended, fault }: Job): JobState | "stalled" {
  if (fault && state !== "done") return "waiting";
  return unattended && (state === "working" || state === "publishing") ? "stalled" : state;
}

export function byId(jobs: readonly Job[]): Map<string, Job> {
  return new Map(jobs.map((job) => [job.issue.id, job]));
}

/**
 * Whether a retry goes on with the job in place of making a new one. No dispatcher resumes a task of `gaffer run`, and
 * a new job would pay again for work that is done.
 */
export function isResumedByRetry({ board, state, unattended, fault, attempts }: Job): boolean {
  if (!isOneOff(board) || state === "done") return false;
  const { result, progress } = attempts.at(-1) ?? {};
  const awaitsChecks = result ? result.resumable : unattended && progress?.worker === "finished";
  return fault !== undefined || state === "publishing" || awaitsChecks === true;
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
  return isRound(job) ? { ...review, spentUsd: review.spentUsd + knownCostOf(attempts) } : review;
}

/** What the rounds on the job's pull request may still cost. Infinite if the job is not a round. */
export function budgetLeft(job: Job): number {
  return (job.followUp?.budgetUsd ?? Number.POSITIVE_INFINITY) - reviewAfter(job).spentUsd;
}

/** Those that count towards the limit of this job. People are shown `attemptCount`. */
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
