// What to do next about one issue, given its job and what the forge shows. It does no I/O.
import { hashOf } from "../../core/util/hash.ts";
import type { Issue, Job } from "../job.ts";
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

/** The checks may have failed to run for a passing reason, such as a registry's outage. */
const ERROR_RECHECK_MS = 15 * 60_000;

export function decide(job: Job, sighting: Sighting, now: number): Decision | undefined {
  const isOpen = openEventsOf(job, sighting);
  const requests = sighting.requests.filter((remark) => isOpen(idOf(remark), remark));
  const lastOf = (kind: Request) => requests.findLast(({ request }) => request === kind);
  const stop = lastOf("stop");
  if (job.state !== "done") return stop && !job.outcome ? { action: "cancel" } : undefined;
  if (job.recheck) return undefined;

  // A stop also withdraws what was asked before it.
  if (stop) return { action: "stop", remark: stop, events: requests.slice(0, requests.indexOf(stop) + 1).map(idOf) };
  const accept = lastOf("accept");
  if (accept) return { action: "accept", remark: accept, events: [idOf(accept)] };

  const asked = [...relabelling(job, sighting), ...requests.map((remark) => eventOf(remark, sighting))];
  const events = [...asked, ...troublesOf(job, sighting)].filter(({ id }) => isOpen(id));
  const isStopped = job.review?.stopped || job.outcome === "cancelled";
  const resumes = events.some(({ cause, remark }) => cause === "retry" || remark?.request === "work");
  if (events.length > 0 && (!isStopped || resumes)) return { action: "work", events };

  const { tips } = sighting;
  const measured = tips && measuredAt(job, tips);
  const isDue = !measured || (measured.verdict === "error" && now - measured.at > ERROR_RECHECK_MS);
  return tips && isDue ? { action: "recheck", tips } : undefined;
}

export function redChecksIn({ checks }: ForgeActivity): CiCheck[] {
  return checks.filter(({ name, state }) => name !== STATUS_NAME && (state === "failure" || state === "error"));
}

const idOf = ({ id }: Remark) => id ?? "";

/** An event has been dealt with if the job says so, if a reply on the forge does, or if the job's workers read it. */
function openEventsOf({ review, issue, claimedAt }: Job, { replied }: Sighting) {
  const handled = new Set([...(review?.handled ?? []), ...replied, ...(issue.comments ?? []).map(idOf)]);
  // Remarks stored by version 0.1.0 have no ids, so go by their time.
  const readUpTo = issue.comments?.some(({ id }) => id === undefined) ? claimedAt : 0;
  return (id: string, remark?: Remark) => !handled.has(id) && (remark?.at ?? Number.POSITIVE_INFINITY) > readUpTo;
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
  const events = redChecksIn(sighting).map(
    (check): Event => ({ id: `ci-${head}-${hashOf(check.name).slice(-8)}`, cause: "red_ci", check }),
  );
  const measured = measuredAt(job, tips);
  if (measured?.verdict === "conflict") events.push({ id: `conflict-${head}`, cause: "conflict" });
  if (measured?.brokenByBase) events.push({ id: `broken-${head}`, cause: "broken" });
  return events;
}
