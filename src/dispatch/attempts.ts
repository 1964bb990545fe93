// The record of one attempt, as its job holds it. The Temporal workflow loads this file.
import type { Verification } from "../core/verification.ts";

/** How an attempt ended. `judged` means that the gate gave a verdict. After a `fault` of the board, it is resumed. */
export type AttemptEnd = "judged" | "error" | "overflow" | "outage" | "usage_limit" | "lost" | "fault";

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
  /** It was lost, but its machine may hold the finished work. So the attempt is resumed before another begins. */
  resumable?: true;
  /** The checks pass, but no test shows the change or the work is suspect. `evidence` asks a worker to mend that. */
  wantsSecondTry?: true;
  /** It failed only because a detected check fails on the base too, with nothing newly red. */
  redBefore?: true;
  /** The files are just those of the forge's branch, merged with the base. */
  untouched?: true;
  /** In a recheck: the files in which the pull request conflicts with its base. */
  conflicts?: string[];
  /** When a usage limit lifts, in epoch milliseconds. */
  resetsAt?: number;
  /** The commit that the work is measured against. Fixed by the first attempt that gets this far. */
  base?: string;
  /** The base as it was fetched, before the work of any blocker was merged into it. Its settings apply. */
  fetched?: string;
  /** The commit of the branch on the forge, if there was one when the job began. */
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
  /** The memory notes that the workers have saved, by file name, so that any machine can go on with them. */
  notes?: Record<string, string>;
  costUsd?: number | null;
  /** The model that the worker used, if it says. */
  model?: string;
  /** The host's name, and the worker's log or output there. */
  machine?: string;
  transcriptPath?: string;
}

/** What is recorded of an attempt as it goes, so that it is known however the attempt ends. */
export interface Progress
  extends Pick<AttemptResult, "costUsd" | "sentBack" | "model" | "base" | "commit" | "machine"> {
  /** When it was last seen at work, in epoch milliseconds. */
  at: number;
  /** How far its worker has got. Absent while the worktree is prepared. */
  worker?: "started" | "answered" | "finished";
  /** The part of `costUsd` that was spent before the day of `at`. */
  earlierDaysUsd?: number;
  /** How long it has stood still between a stop and its resumption. */
  idleMs?: number;
}

export interface Attempt {
  /** Unique across jobs, and safe in a ref or a file name. */
  key: string;
  startedAt: number;
  /** When it stopped, with a result or without. */
  endedAt?: number;
  bigContext: boolean;
  /** Absent while it runs, and if it was cancelled. `factsOf` says what is known in any case. */
  result?: AttemptResult;
  progress?: Progress;
  /** How often it has been resumed after its machine was lost. */
  resumptions?: number;
  /** It does not count towards the limit on attempts. */
  free?: boolean;
  /** The attempt before it passed the checks, and asked for this one. */
  secondTry?: true;
  /** It was a second try that did worse, so the result of the attempt before it stands. */
  setAside?: true;
}

type Facts = Pick<Progress, "costUsd" | "sentBack" | "model" | "base" | "commit" | "machine">;

/** What is known of an attempt, whether it runs, was stopped or has a result. */
export function factsOf({ result, progress }: Attempt): Facts {
  return {
    costUsd: result?.costUsd === undefined ? progress?.costUsd : result.costUsd,
    sentBack: result?.sentBack ?? progress?.sentBack,
    model: result?.model ?? progress?.model,
    base: result?.base ?? progress?.base,
    commit: result?.commit ?? progress?.commit,
    machine: result?.machine ?? progress?.machine,
  };
}

/** How long it has been at work. The time in which it waited for a dispatcher, or for a fault to be mended, is left out. */
export function workMsOf({ startedAt, endedAt, progress }: Attempt): number {
  return Math.max(0, (endedAt ?? progress?.at ?? startedAt) - startedAt - (progress?.idleMs ?? 0));
}

export function knownCostOf(attempts: readonly Attempt[]): number {
  return attempts.reduce((sum, attempt) => sum + (factsOf(attempt).costUsd ?? 0), 0);
}
