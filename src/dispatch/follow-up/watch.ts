// One look at what has happened to the issues and pull requests that Gaffer has worked on.
import { messageOf } from "../../core/errors.ts";
import { byId, type Issue, isFinished, type Job, ownsJob } from "../job.ts";
import type { CommitStatus, OpenPull } from "../tracker.ts";
import { type Decision, decide, redChecksIn, type Sighting } from "./decide.ts";
import { isBefore } from "./remarks.ts";
import { accepted, holdsRejected, NOTHING_TO_ACCEPT, STOPPED } from "./replies.ts";
import { startFollowUp } from "./start.ts";
import { canBeAccepted, commitStatusOf, STATUS_NAME } from "./status.ts";
import type { Tips } from "./types.ts";
import { record, type Watching, type WatchOptions } from "./watching.ts";

export interface Watched {
  /** Pull requests whose head or base has moved since they were checked, the longest unchecked first. */
  rechecks: { job: Job; tips: Tips }[];
  /** The ids of the issues that were acted on, or whose jobs were unfinished. Another look may find more to do. */
  active: string[];
}

const MAX_WARNINGS = 3;

const OTHER_BASE_STATUS: CommitStatus = {
  state: "error",
  description: "Not checked: this pull request does not go to the branch that Gaffer works from",
};

/** While the board is `paused`, events that need a worker are left for a later look. */
export async function watch(options: WatchOptions, issues: readonly Issue[], paused: boolean): Promise<Watched> {
  const watched: Watched = { rechecks: [], active: [] };
  const { forge } = options.tracker;
  if (!forge?.reviews) return watched;
  const watching: Watching = { ...options, forge, reviews: forge.reviews };
  // The jobs are read first, so that what the forge shows is never older than they are.
  const jobs = (await options.engine.jobs()).filter((job) => ownsJob(options.board, job));
  const pulls = jobs.some(({ pullUrl }) => pullUrl) ? await forge.reviews.openPulls() : [];
  const pullsByBranch = new Map(pulls.map((pull) => [pull.branch, pull]));
  const jobsById = byId(jobs);
  const listedById = new Map(issues.map((issue) => [issue.id, issue]));
  const branches = jobs.some(({ branch }) => pullsByBranch.has(branch)) ? await options.branchesOn(forge) : undefined;

  async function look(job: Job): Promise<boolean> {
    const listed = listedById.get(job.issue.id);
    const open = pullsByBranch.get(job.branch);
    if (!open && job.pullUrl && !job.review?.ended) return noteEnd(watching, job, job.pullUrl);
    if (!open && !listed) return false;
    // After a push, a forge's API names the old commit for a while. Git never does.
    const pull = open && { ...open, head: branches?.commits.get(open.branch) ?? open.head };
    const base = pull && pull.base === branches?.base ? branches.commits.get(pull.base) : undefined;
    const tips = pull && base ? { head: pull.head, base } : undefined;
    const sighting = { ...(await watching.reviews.activity(job.issue.id, pull)), listed, pull, tips };

    if (pull && job.state !== "publishing") await keepStatusTrue(watching, job, pull, sighting);
    if (pull && job.review?.ended) return noteChanges(watching, job, pull, sighting);
    if (pull && (await noteRejectedBlocker(watching, job, sighting, jobsById))) return true;
    const decision = decide(job, sighting, options.retryErrorsBefore());
    if (decision && decision.action !== "recheck" && !(paused && decision.action === "work")) {
      await carryOut(watching, job, sighting, decision);
      return true;
    }
    if (pull && (await noteChanges(watching, job, pull, sighting))) return true;
    if (decision?.action === "recheck") watched.rechecks.push({ job, tips: decision.tips });
    return false;
  }

  const failures: string[] = [];
  for (const job of jobs) {
    if (options.signal.aborted) break;
    const { id } = job.issue;
    try {
      if ((await look(job)) || !isFinished(job)) watched.active.push(id);
    } catch (error) {
      failures.push(`Issue ${id} could not be followed up, and is looked at again later: ${messageOf(error)}`);
    }
  }
  // An outage or a rate limit fails them all alike.
  for (const failure of failures.slice(0, MAX_WARNINGS)) options.warn(failure);
  const withPull = jobs.filter(({ branch }) => pullsByBranch.has(branch)).map(({ issue }) => issue.id);
  watching.reviews.keepOnly([...listedById.keys(), ...withPull]);
  watched.rechecks.sort((a, b) => (a.job.measured?.at ?? 0) - (b.job.measured?.at ?? 0));
  return watched;
}

/** For a pull request that is no longer listed as open. Work on it stops. */
async function noteEnd(watching: Watching, job: Job, url: string): Promise<boolean> {
  const ended = await watching.reviews.stateOf(url);
  if (ended === "open") return false;
  if (isFinished(job)) await record(watching, job, { replied: [] }, { changes: { ended, redChecks: undefined } });
  else if (job.recheck || job.followUp?.pullId) await watching.engine.cancel(job.issue.id);
  return true;
}

/** Records what `gaffer status` and the dashboard show, since they do not ask the forge. */
async function noteChanges(watching: Watching, job: Job, pull: OpenPull, sighting: Sighting): Promise<boolean> {
  const redChecks = redChecksIn(sighting)
    .map(({ name }) => name)
    .sort();
  const { ended, redChecks: known = [] } = job.review ?? {};
  const isAsKnown = !ended && job.pullUrl === pull.url && redChecks.join("\n") === known.join("\n");
  if (isAsKnown || !isFinished(job)) return false;
  await record(watching, job, sighting, { changes: { ended: undefined, redChecks } });
  return true;
}

/** The pull request holds its blockers' commits, so merging it would bring in work that was turned down. */
async function noteRejectedBlocker(watching: Watching, job: Job, sighting: Sighting, jobs: Map<string, Job>) {
  const eventOf = (id: string) => `rejected-${id}`;
  const isNews = ({ id }: { id: string }) =>
    jobs.get(id)?.review?.ended === "closed" && !job.review?.handled.includes(eventOf(id));
  const blocker = isFinished(job) && job.after.find(isNews);
  if (blocker)
    await record(watching, job, sighting, { events: [eventOf(blocker.id)], reply: holdsRejected(blocker.id) });
  return Boolean(blocker);
}

async function keepStatusTrue({ reviews }: Watching, job: Job, pull: OpenPull, { tips, checks }: Sighting) {
  const wanted = tips ? commitStatusOf(job, tips) : OTHER_BASE_STATUS;
  const shown = checks.find(({ name }) => name === STATUS_NAME);
  if (shown?.state !== wanted.state || shown.description !== wanted.description)
    await reviews.putStatus(pull.head, { ...wanted, url: pull.url });
}

async function carryOut(watching: Watching, job: Job, sighting: Sighting, decision: Decision): Promise<void> {
  const { pull } = sighting;
  if (decision.action === "cancel") await watching.engine.cancel(job.issue.id);
  if (decision.action === "work") await startFollowUp(watching, job, sighting, decision.events);
  if (decision.action === "stop")
    await record(watching, job, sighting, { events: decision.events, reply: STOPPED, changes: { stopped: true } });
  if (decision.action !== "accept") return;

  const { events, remark } = decision;
  const { measured } = job;
  const hadSeenIt = measured && !isBefore(remark, measured.headSince);
  if (!hadSeenIt || measured.head !== pull?.head || !canBeAccepted(measured))
    return record(watching, job, sighting, { events, reply: NOTHING_TO_ACCEPT });
  const { head, verdict } = measured;
  const changes = { accepted: { head, verdict, by: remark.author } };
  await record(watching, job, sighting, { events, changes, reply: accepted(head, verdict) });
}
