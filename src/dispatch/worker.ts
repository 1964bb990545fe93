import type { Challenge } from "../core/verification.ts";
import type { Environment, Processes } from "../platform/process/spawn.ts";
import type { SessionOptions } from "../sdk/options.ts";
import type { Progress } from "./attempts.ts";
import type { Issue } from "./job.ts";

/** What a built-in worker is given for one attempt. */
export interface Assignment extends Omit<WorkerTask, "prompt" | "env"> {
  /** The skills that it must use, in order. */
  contract: readonly string[];
  /** Why it was started, if not just for the issue: a review, red CI or the like. */
  brief?: string;
  /** The globs of the files that it must not change. One that starts with `!` lifts a protection. */
  protectedPaths: readonly string[];
  /** A private folder of this attempt, for output and other files that must stay out of the commit. */
  folder: string;
  /** The session's options, as plain data. After an overflow, `model` is already the big-context one. */
  options: SessionOptions;
  /** The next attempt can use a big-context model, so an overflow should end this one instead of compacting. */
  overflowEnds: boolean;
  timeLimitMs: number;
  /** Applies where `options.maxBudgetUsd` is not given, if this worker can be held to it. */
  costLimitUsd?: number;
  /** A worker that shows no sign of life for this long is stopped. */
  silenceLimitMs: number;
  /** Its environment holds no forge token. It is closed after the worker, which ends any process left running. */
  processes: Processes;
  /** As soon as it is known: a session log if it ends in `log.jsonl`, else the worker's raw output. */
  onTranscript(path: string): void;
  /** What has changed of its totals so far. `worker` is `answered` once its model has replied. */
  onProgress(progress: Pick<Progress, "costUsd" | "model" | "sentBack" | "worker">): void;
}

/** A worker's own account. Only the gate says whether the work is good. */
export interface WorkerReport {
  /** `fault` means that no issue could be done, as with a refused key. It pauses the board, with `reason` as the message. */
  end: "finished" | "blocked" | "error" | "overflow" | "outage" | "usage_limit" | "fault";
  /** Its final message, for whoever reviews the work. */
  claim: string;
  reason?: string;
  /** When a usage limit lifts, in epoch milliseconds. */
  resetsAt?: number;
  /** Null or absent when unknown. */
  costUsd?: number | null;
  /** @internal In order. Absent if this kind of worker does not report them. */
  skillsUsed?: string[];
  /** @internal For each of `skillsUsed`, a time before which it was not loaded, in epoch milliseconds. */
  skillTimes?: number[];
  /** @internal What a Stop hook still objected to at the end, if one did. */
  unsatisfiedHook?: string;
  /** @internal How many earlier claims to be done its own gate refused. */
  sentBack?: number;
  /** @internal What its own gate measured of a challenger's tests. */
  challenge?: Challenge;
}

/** What a program's own worker is given for one attempt. */
export interface WorkerTask {
  issue: Issue;
  /** The issue, the evidence, the contract's skills and the rules, ready to give to an agent. */
  prompt: string;
  /** The prepared worktree. Leave the changes there, uncommitted. */
  cwd: string;
  /** For any process that the worker starts. It holds no forge token. */
  env: Environment;
  /** The commands that the gate will run. */
  checks: readonly string[];
  /** What the gate found wrong with the previous attempt, whose work is still in the worktree. */
  evidence?: string;
  /** Fires on cancellation and at the time limit. The worker must then stop, and return or throw. */
  signal: AbortSignal;
  /** One line on what it is doing. */
  onActivity(text: string): void;
  /** What the user must hear of, such as a hook that crashed. */
  warn(text: string): void;
}

/** Makes one attempt at an issue. A throw ends the attempt as an error, and the work so far is kept. */
export type Worker = (task: WorkerTask) => Promise<WorkerReport>;
