import type { Verification } from "../core/verification.ts";
import { type Stage, stageOf } from "./follow-up/status.ts";
import {
  attemptsUsed,
  claimOf,
  type Issue,
  isOneOff,
  type Job,
  type JobState,
  latest,
  type Outcome,
  stateOf,
} from "./job.ts";
import type { Picked } from "./pick.ts";

/** An issue as `run`, `dispatch` and `status` print it with `--json`. */
export interface JobReport {
  id: string;
  title: string;
  /** An issue with no job yet is `ready`, or `held` by its blockers. One whose dispatcher is gone is `stalled`. */
  state: JobState | "stalled" | "ready" | "held";
  outcome: Outcome | null;
  reason?: string;
  branch: string | null;
  commit: string | null;
  attempts: number;
  verification: Verification | null;
  claim?: string;
  cost_usd: number | null;
  pull_request?: string;
  /** Where its pull request stands, or that its worker waits for an answer. */
  stage?: Stage;
}

export function reportOf(job: Job): JobReport {
  const state = stateOf(job);
  // A worker that was cancelled did not say what it had spent.
  const costs = job.attempts.map(({ result }) => (result ? result.costUsd : state === "done" ? null : 0));
  const resumer = isOneOff(job.board) ? `"gaffer retry ${job.issue.id}"` : 'The next "gaffer dispatch"';
  return {
    id: job.issue.id,
    title: job.issue.title,
    state,
    outcome: job.state === "done" ? (job.outcome ?? null) : null,
    reason: job.unattended ? `No dispatcher is at work on it. ${resumer} goes on with it.` : job.reason,
    branch: job.branch,
    commit: job.saved ?? latest(job, "commit") ?? null,
    attempts: attemptsUsed(job),
    verification: latest(job, "verification") ?? null,
    claim: claimOf(job),
    cost_usd: costs.reduce<number | null>((sum, cost = 0) => (sum === null || cost === null ? null : sum + cost), 0),
    pull_request: job.pullUrl,
    stage: stageOf(job),
  };
}

/** The issues that have no job yet. */
export function pendingReports({ ready, blocked }: Picked): JobReport[] {
  const nothing = { outcome: null, branch: null, commit: null, attempts: 0, verification: null, cost_usd: 0 };
  const report = ({ id, title }: Issue, state: JobReport["state"]) => ({ id, title, ...nothing, state });
  return [
    ...ready.map((issue) => report(issue, "ready")),
    ...blocked.map(({ issue, waitingFor }) => ({
      ...report(issue, "held"),
      reason: `It waits for ${waitingFor.join(", ")}.`,
    })),
  ];
}
