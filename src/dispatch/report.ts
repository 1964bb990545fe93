import type { Verification } from "../core/verification.ts";
import { attemptCount, costOf, newestCommit } from "./accounts.ts";
import { factsOf } from "./attempts.ts";
import { type Stage, stageOf } from "./follow-up/status.ts";
import {
  claimOf,
  type Issue,
  isOneOff,
  type Job,
  type JobState,
  latest,
  type Outcome,
  standing,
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
  /** Like the cost, it covers retries and follow-ups too. */
  attempts: number;
  verification: Verification | null;
  claim?: string;
  cost_usd: number | null;
  pull_request?: string;
  /** Where its pull request or branch stands, or that its worker waits for an answer. */
  stage?: Stage | "stale" | "deleted";
  /** The fault of the whole board that it waits to have mended. */
  fault?: string;
}

export function reportOf(job: Job): JobReport {
  const state = stateOf(job);
  return {
    id: job.issue.id,
    title: job.issue.title,
    state,
    outcome: job.state === "done" ? (job.outcome ?? null) : null,
    reason: reasonOf(job),
    branch: job.branch,
    commit: newestCommit(job) ?? inheritedCommit(job) ?? null,
    attempts: attemptCount(job),
    verification: latest(job, "verification") ?? null,
    claim: claimOf(job),
    cost_usd: costOf(job),
    pull_request: job.pullUrl,
    stage: stageOf(job),
    fault: job.fault?.why,
  };
}

/** The work that an unfinished retry or follow-up goes on from. */
function inheritedCommit({ state, earlier }: Job): string | undefined {
  const commits = state === "done" ? [] : standing(earlier).map((attempt) => factsOf(attempt).commit);
  return commits.findLast(Boolean);
}

function reasonOf(job: Job): string | undefined {
  const { board, issue, fault, unattended, reason, measured } = job;
  const stage = stageOf(job);
  if ((stage === "broken" || stage === "conflict") && !fault) return measured?.reason ?? reason;
  const resumer = isOneOff(board) ? `"gaffer retry ${issue.id}"` : 'The next "gaffer dispatch"';
  if (fault) return `It waits for a fault to be mended.${fault.probeAt ? "" : ` ${resumer} then goes on with it.`}`;
  return unattended ? `No dispatcher is at work on it. ${resumer} goes on with it.` : reason;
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
