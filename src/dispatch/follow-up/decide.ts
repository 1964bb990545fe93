// What to do next about one issue, given its job and what the forge shows. It does no I/O.
import { hashOf } from "../../core/util/hash.ts";
import { type Issue, type Job, lastResult } from "../job.ts";
import type { CiCheck, ForgeActivity, OpenPull } from "../tracker.ts";
import { measuredAt, STATUS_NAME } from "./status.ts";
import type { Cause, Remark, Request, Tips } from "./types.ts";

/** One issue, as the forge shows it now. */
export interface Sighting extends ForgeActivity {
  /** Absent if the issue is closed, or no longer marked. */
  listed?: Issue;
  pull?: OpenPull;
  /** Absent if there is no open pull request into the base branch. */
  tips?: Tips;
}

/** Something that starts a worker, once. */
export interface Event {
  id: string;
  cause: Cause;
  /** It is a maintainer's remark. */
  remark?: Remark;
  check?: CiCheck;
}

export type Decision =
  | { action: "cancel" }
  | { action: "stop" | "accept"; remark: Remark; events: string[] }
  | { action: "work"; events: Event[] }
  | { action: "recheck"; tips: Tips };

/** A recheck that could not run before the time `retryErrorsBefore` is due again. */
export function decide(job: Job, sighting: Sighting, retryErrorsBefore: number): Decision | undefined {
  const requests = openRequestsOf(job, sighting);
  const lastOf = (kind: Request) => requests.findLast(({ request }) => request === kind);
  const stop = lastOf("stop");
  if (job.state !== "done") return stop && !job.outcome ? { action: "cancel" } : undefined;
  if (job.recheck) return undefined;

  // A stop also withdraws what was asked before it.
  if (stop) return { action: "stop", remark: stop, events: requests.slice(0, requests.indexOf(stop) + 1).map(idOf) };
  const accept = lastOf("accept");
  if (accept) return { action: "accept", remark: accept, events: [idOf(accept)] };

  const handled = new Set([...(job.review?.handled ?? []), ...sighting.replied]);
  const others = [...relabelling(job, sighting), ...troublesOf(job, sighting)].filter(({ id }) => !handled.has(id));
  const events = [...requests.map((remark) => eventOf(remark, sighting)), ...others];
  const isStopped = job.review?.stopped || job.outcome === "cancelled";
  const resumes = events.some(({ cause, remark }) => cause === "retry" || remark?.request === "work");
  // A worker for something else would bury the question that a maintainer's request led to.
  const awaitsAnswer = job.outcome === "blocked" && job.followUp?.causes.includes("request") && requests.length === 0;
  if (events.length > 0 && (!(isStopped || awaitsAnswer) || resumes)) return { action: "work", events };

  const { tips } = sighting;
  const measured = tips && measuredAt(job, tips);
  const isDue = !measured || (measured.verdict === "error" && measured.at < retryErrorsBefore);
  return tips && isDue ? { action: "recheck", tips } : undefined;
}

export function redChecksIn({ checks }: ForgeActivity): CiCheck[] {
  return checks.filter(({ name, state }) => name !== STATUS_NAME && (state === "failure" || state === "error"));
}

const idOf = ({ id }: Remark) => id ?? "";

function openRequestsOf({ review, issue, claimedAt }: Job, { requests, replied }: Sighting): Remark[] {
  const read = issue.comments ?? [];
  const recorded = new Set([...(review?.handled ?? []), ...read.map(idOf)]);
  // Version 0.1.0 stored remarks without their ids. Its worker read all that were made before the job began.
  const readUpTo = read.some(({ id }) => id === undefined) ? claimedAt : 0;
  return requests.filter((remark) => {
    if (recorded.has(idOf(remark)) || (remark.at ?? 0) < readUpTo) return false;
    if (!replied.includes(idOf(remark))) return true;
    // These two take effect only once the job records them, and a crash can come between the reply and that.
    return remark === requests.at(-1) && (remark.request === "stop" || remark.request === "accept");
  });
}

function eventOf(remark: Remark, { pull }: Sighting): Event {
  if (remark.request === "retry") return { id: idOf(remark), cause: "retry", remark };
  return { id: idOf(remark), cause: pull ? "request" : "answer", remark };
}

function relabelling({ issue, claimedAt }: Job, { listed }: Sighting): Event[] {
  const markedAt = listed?.markedAt ?? 0;
  return markedAt > (issue.markedAt ?? claimedAt) ? [{ id: `marked-${markedAt}`, cause: "retry" }] : [];
}

/** Each counts once for each head: a worker that could not mend it would not do better when the base moves again. */
function troublesOf(job: Job, sighting: Sighting): Event[] {
  const { tips } = sighting;
  if (!tips) return [];
  const head = tips.head.slice(0, 12);
  const idOn = (commit: string, { name }: CiCheck) => `ci-${commit.slice(0, 12)}-${hashOf(name).slice(-8)}`;
  // If the last worker changed nothing, this head only merges the base into the one that it looked at.
  const { untouched, commit, pushed } = lastResult(job) ?? {};
  const wasLookedAt = (check: CiCheck) =>
    untouched && commit === tips.head && pushed && job.followUp?.events.includes(idOn(pushed, check));
  const events = redChecksIn(sighting)
    .filter((check) => !wasLookedAt(check))
    .map((check): Event => ({ id: idOn(tips.head, check), cause: "red_ci", check }));
  const measured = measuredAt(job, tips);
  if (measured?.verdict === "conflict") events.push({ id: `conflict-${head}`, cause: "conflict" });
  if (measured?.brokenByBase) events.push({ id: `broken-${head}`, cause: "broken" });
  return events;
}
