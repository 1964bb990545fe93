// Before a result is published: has a maintainer edited the issue, commented or pushed while the work was done?
import { currentIssueOf } from "../follow-up/current-issue.ts";
import { isBareCommand, markNew } from "../follow-up/remarks.ts";
import { type Job, latest, type Restart } from "../job.ts";
import { forgeRemoteOf, type StepContext } from "./context.ts";
import { contains } from "./repository.ts";

/** A lively discussion must not hold the result back for ever. */
const MAX_REVISIONS = 3;

const EDITED = "A maintainer has edited the issue. Its text above is the new one.";
const COMMENTED = "A maintainer has commented. Those comments are marked as new.";
const PUSHED = "A person has pushed to the branch. Their commits are merged into your worktree, and must stay.";
const ADVICE = "Bring the work in line with that, or leave it if it fits already. Report on the earlier work too.";

/**
 * "stop" if a maintainer has commented `/gaffer stop`, or the pull request that the job follows up is no longer open.
 * Undefined if the result can be published as it is.
 */
export async function changesSinceStart(
  context: StepContext,
  job: Job,
  signal: AbortSignal,
): Promise<Restart | "stop" | undefined> {
  const tracker = await context.trackerFor(job.board);
  if (!tracker || job.outcome === "cancelled" || job.outcome === "error") return undefined;
  if (job.followUp?.pullId && (await tracker.forge?.findPull(job.branch))?.state !== "open") return "stop";
  // The job holds the issue redacted, so the two are compared in that form.
  const issue = context.redactor.redact((await currentIssueOf(tracker, job)).issue);
  const remarks = issue.comments?.filter(({ isNew }) => isNew) ?? [];
  if (remarks.some(({ request }) => request === "stop")) return "stop";

  const changes = [
    (issue.title !== job.issue.title || issue.body !== job.issue.body) && EDITED,
    remarks.some((remark) => !isBareCommand(remark)) && COMMENTED,
    (await hasBranchMoved(context, job, signal)) && PUSHED,
  ].filter(Boolean);
  if (changes.length === 0) return undefined;
  if ((job.revision?.count ?? 0) < MAX_REVISIONS) {
    // What started the job has had no answer yet, so it is still new.
    const seen = job.issue.comments?.filter(({ isNew }) => !isNew);
    const brief = ["While the last worker was at work, this happened:", ...changes, ADVICE].join("\n");
    return { issue: { ...issue, comments: issue.comments && markNew(issue.comments, seen) }, brief };
  }
  context.warn(`It has changed during ${MAX_REVISIONS + 1} attempts in a row, so the last is published.`, job.issue.id);
  return undefined;
}

/** Whether a push of the job's commit would be refused, or would bring back commits that a person has taken out. */
async function hasBranchMoved(context: StepContext, job: Job, signal: AbortSignal): Promise<boolean> {
  const commit = latest(job, "commit");
  if (!commit) return false;
  const { git } = context.repository;
  const pushed = await (await forgeRemoteOf(context, job.board, signal))?.fetchRef(`refs/heads/${job.branch}`);
  if (!pushed || (await contains(git, pushed, commit))) return false;
  const builtOn = latest(job, "pushed");
  return !(await contains(git, commit, pushed)) || (builtOn !== undefined && !(await contains(git, pushed, builtOn)));
}
