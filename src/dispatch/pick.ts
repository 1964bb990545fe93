// Which issues go next.

import { newId } from "../core/log/log.ts";
import { hashOf } from "../core/util/hash.ts";
import { isProven } from "../verification/index.ts";
import { NO_REVIEW } from "./follow-up/types.ts";
import { allAttempts, type Board, claimOf, type Issue, type Job, latest } from "./job.ts";

export interface Picked {
  /** Issues with no job and no blocker: by priority, then age. */
  ready: Issue[];
  /** Issues with no job, which wait for blockers whose work is not proven. */
  blocked: { issue: Issue; waitingFor: string[] }[];
  /** Each a list of ids that block one another in a circle. */
  cycles: string[][];
}

export function pick(issues: readonly Issue[], jobs: ReadonlyMap<string, Job>): Picked {
  const withoutJob = issues.filter((issue) => !jobs.has(issue.id)).sort(byUrgency);
  const waits = withoutJob.map((issue) => ({
    issue,
    waitingFor: issue.blockedBy.filter((id) => !hasProvenWork(jobs.get(id))),
  }));
  const blocked = waits.filter(({ waitingFor }) => waitingFor.length > 0);
  return {
    ready: waits.filter(({ waitingFor }) => waitingFor.length === 0).map(({ issue }) => issue),
    blocked,
    cycles: cyclesIn(new Map(blocked.map(({ issue, waitingFor }) => [issue.id, waitingFor]))),
  };
}

export function describeCycle(ids: readonly string[]): string {
  return `These issues block one another, so none can start: ${ids.join(" → ")}.`;
}

/** A new job for an issue. `jobs` supplies its blockers' work, and the attempts of its own earlier jobs. */
export function newJob(issue: Issue, board: Board, jobs: ReadonlyMap<string, Job>): Job {
  const after = issue.blockedBy.flatMap((id) => {
    const blocker = jobs.get(id);
    const commit = blocker && hasProvenWork(blocker) ? latest(blocker, "commit") : undefined;
    return blocker && commit ? [{ id, branch: blocker.branch, commit }] : [];
  });
  const previous = jobs.get(issue.id);
  const earlier = previous ? allAttempts(previous) : [];
  return {
    issue,
    board,
    branch: branchOf(issue.id),
    claim: newId().slice(0, 8),
    claimedAt: Date.now(),
    after,
    state: "queued",
    attempts: [],
    earlier,
    ...(previous && handedOn(previous)),
  };
}

/** A new job goes on with the open pull request, and deals with no event again. */
function handedOn(previous: Job): Partial<Job> {
  const { pullUrl, measured, review, report = claimOf(previous) } = previous;
  return {
    ...(pullUrl && !review?.ended && { pullUrl, measured, report }),
    ...(review && { review: { ...NO_REVIEW, handled: review.handled, accepted: review.accepted } }),
  };
}

export function branchOf(id: string): string {
  return `gaffer/${safeName(id)}`;
}

/** An id as one part of a branch name or path. If it had to be changed, a hash keeps it apart from others. */
export function safeName(id: string): string {
  const safe = id
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}_.-]+|\.{2,}|\.lock$/gu, "-")
    .replace(/^[.-]+|[.-]+$/g, "");
  return safe === id && safe !== "" && id.length <= 60 && !id.endsWith(".lock")
    ? id
    : `${[...safe].slice(0, 40).join("") || "issue"}-${hashOf(id).slice(-10)}`;
}

function hasProvenWork(job: Job | undefined): boolean {
  return job?.state === "done" && isProven(job.outcome);
}

function byUrgency(a: Issue, b: Issue): number {
  const rank = (issue: Issue) => issue.priority ?? Number.MAX_SAFE_INTEGER;
  const age = Date.parse(a.createdAt) - Date.parse(b.createdAt);
  return rank(a) - rank(b) || age || a.id.localeCompare(b.id, "en", { numeric: true });
}

function cyclesIn(waitsFor: ReadonlyMap<string, readonly string[]>): string[][] {
  const cycles: string[][] = [];
  const visited = new Set<string>();
  const path: string[] = [];
  const visit = (id: string) => {
    if (path.includes(id)) cycles.push(path.slice(path.indexOf(id)));
    if (visited.has(id)) return;
    visited.add(id);
    path.push(id);
    for (const blocker of waitsFor.get(id) ?? []) visit(blocker);
    path.pop();
  };
  for (const id of waitsFor.keys()) visit(id);
  return cycles;
}
