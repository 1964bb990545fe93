// Publishes a job's outcome: a branch with its attestation, and on a forge a pull request or a comment.

import { join } from "node:path";
import { listedKeys } from "../../config/trust/listed-keys.ts";
import { messageOf } from "../../core/errors.ts";
import { commitOf } from "../../platform/git/git.ts";
import { keyLineOf, signingKey } from "../../platform/secrets/signing-key.ts";
import { attachNote, isProven, traitsOf } from "../../verification/index.ts";
import { readStored } from "../folders.ts";
import { measurementOf } from "../follow-up/measurement.ts";
import { replyKey } from "../follow-up/replies.ts";
import { commitStatusOf } from "../follow-up/status.ts";
import {
  allAttempts,
  firstTryOf,
  holdsSecret,
  isOneOff,
  type Job,
  type JobState,
  lastResult,
  latest,
  type Outcome,
  type Publication,
  type PublishResult,
  reportFor,
} from "../job.ts";
import { redactJob } from "../redacting.ts";
import type { Forge } from "../tracker.ts";
import { cleanUp } from "./clean-up.ts";
import { keepCommit } from "./content.ts";
import type { StepContext } from "./context.ts";
import { sizeOf } from "./figures.ts";
import { answerComment, failureComment, pullBody, replyComment, titleOf } from "./messages.ts";
import { type Proof, signerOf } from "./proof.ts";
import { renewing } from "./renewing-remote.ts";
import { contains } from "./repository.ts";
import { changesSinceStart } from "./revision.ts";
import { keptRef } from "./starting-point.ts";
import { type IssueWorkspace, recordFile, type Worktree, worktreeOf } from "./worktree.ts";

export async function publish(workspace: IssueWorkspace, job: Job, signal: AbortSignal): Promise<PublishResult> {
  const change = await changesSinceStart(workspace.context, job, signal);
  if (!change) return publishOutcome(workspace, job, signal);
  if (change !== "stop") return { restart: change };
  const outcome = "cancelled";
  return { ...(await publishOutcome(workspace, { ...job, outcome }, signal)), outcome };
}

async function publishOutcome(workspace: IssueWorkspace, job: Job, signal: AbortSignal): Promise<Publication> {
  const { context, state } = workspace;
  const { git } = context.repository;
  // Cancelled work is searched for secrets later. Another process may have copied the `.env` files, so read them here.
  const installed = readStored<Worktree>(recordFile(workspace.folder))?.installed ?? {};
  for (const path of Object.keys(installed)) context.redactor.learnFile(join(context.repository.root, path));
  const kept = await cleanUp(workspace, job);
  if (kept) context.warn(kept);
  const commit = latest(job, "commit");
  const forReview = commit !== undefined && isReviewable(job);
  if (commit && job.outcome !== "cancelled") await pointBranch(workspace, job, commit);
  // What a cancelled second try had done takes the place of the passing commit on the branch.
  else if (commit && firstTryOf(job)) await keepCommit(workspace, job.branch, commit);
  const envelope = isProven(job.outcome) ? latest(job, "envelope") : undefined;
  if (commit && envelope) await context.repository.withLock(() => attachNote(git, commit, envelope, state));
  const saved = job.outcome === "cancelled" ? await commitOf(git, `refs/heads/${job.branch}`) : undefined;

  const forge = (await context.trackerFor(job.board))?.forge;
  if (!forge) return { attested: envelope !== undefined, saved };
  signal.throwIfAborted();
  const isOnlyAnswer = forReview && onlyAnswers(job);
  const publication =
    forReview && !isOnlyAnswer ? await openPullRequest(workspace, job, forge, commit, signal) : { saved };
  if (isOnlyAnswer) await comment(forge, job, answerComment(redactJob(job, context.redactor)));
  if (!forReview && job.outcome !== "cancelled") await commentOnFailure(workspace, job, forge, signal);
  await showStatus(context, job, job.outcome ?? "done");
  return publication;
}

export async function showStatus({ trackerFor, warn }: StepContext, job: Job, status: JobState | Outcome) {
  const tracker = await trackerFor(job.board);
  await tracker?.forge
    ?.showStatus(job.issue.id, status)
    .catch((error) => warn(`A status label could not be set: ${messageOf(error)}`));
}

/** A merge of the base alone is not worth a push, which may cost the pull request its approvals. */
function onlyAnswers(job: Job): boolean {
  const { pullId, causes = [] } = job.followUp ?? {};
  return pullId !== undefined && lastResult(job)?.untouched === true && causes.every((cause) => cause === "request");
}

function isReviewable(job: Job): boolean {
  return traitsOf(job.outcome)?.reviewable || (job.outcome === "failed" && lastResult(job)?.redBefore === true);
}

/** The branch is there already, unless the attempt ran on another machine or a second try was set aside. */
async function pointBranch(workspace: IssueWorkspace, job: Job, commit: string): Promise<void> {
  const { git, withLock } = workspace.context.repository;
  const { branch } = job;
  const tip = await commitOf(git, `refs/heads/${branch}`);
  if (tip && (await contains(git, tip, commit))) return;
  // An attempt that could not save its work, as on a full disk, names an older commit than the clean-up has made since.
  const isReported = allAttempts(job).some(({ result }) => result?.commit === tip);
  if (tip && job.outcome === "error" && !isReported && !(await contains(git, commit, tip))) return;
  if (tip) await keepCommit(workspace, branch, tip);
  // `git branch` refuses a branch that is checked out, which is right unless that is in our own kept worktree.
  const move = worktreeOf(workspace)
    ? ["update-ref", `refs/heads/${branch}`, commit]
    : ["branch", "--force", "--no-track", branch, commit];
  await withLock(() => git.run(move));
}

async function openPullRequest(
  workspace: IssueWorkspace,
  job: Job,
  forge: Forge,
  commit: string,
  signal: AbortSignal,
): Promise<Publication> {
  const { repository, config, warn } = workspace.context;
  const address = await forge.remote();
  const withRemote = renewing(workspace.context, forge, address, signal);
  const ref = `refs/heads/${job.branch}`;
  const base = config.settings.dispatch?.base ?? address.defaultBranch;
  const tips = await withRemote((remote) => remote.fetchRefs([ref, keptRef(job), `refs/heads/${base}`]));
  const pushed = tips.get(ref);
  // Never forced. If a person has just pushed to the branch, this fails, and the next try starts the job again.
  if (!pushed || !(await contains(repository.git, pushed, commit)))
    await withRemote((remote) => remote.push(`${commit}:${ref}`));
  if (tips.has(keptRef(job))) await withRemote((remote) => remote.push(`:${keptRef(job)}`));

  const attested =
    isProven(job.outcome) &&
    (await withRemote((remote) => remote.pushNotes()).then(
      () => true,
      (error) => warn(`Attestations could not be pushed, and stay in this clone: ${messageOf(error)}`) ?? false,
    ));
  signal.throwIfAborted();
  const size = await sizeOf(repository.git, latest(job, "base") ?? commit, commit);
  const proof = attested ? await proofOf(workspace, job, { commit, base }, tips.get(`refs/heads/${base}`)) : undefined;
  const shown = redactJob(job, workspace.context.redactor);
  const text = { title: titleOf(job), body: pullBody(shown, { size, proof }) };
  const { url } = await forge.putPull({ ...text, branch: job.branch, base, draft: !isProven(job.outcome) });
  const checked = { head: commit, base: latest(job, "fetched") ?? latest(job, "base") ?? "" };
  const measured = measurementOf(lastResult(job) ?? { end: "error" }, checked, job.measured, Date.now());
  // No dispatcher follows the pull request of `gaffer run`, so there a pending status would never end.
  const newest = (!isOneOff(job.board) && tips.get(`refs/heads/${base}`)) || checked.base;
  const status = commitStatusOf({ ...job, measured }, { head: commit, base: newest });
  await forge.reviews?.putStatus(commit, { ...status, url });
  if (job.followUp) await comment(forge, job, replyComment(shown, job.followUp, url, size));
  return { pullUrl: url, attested, measured, report: reportFor(job) };
}

async function proofOf(
  { context, state }: IssueWorkspace,
  job: Job,
  names: Pick<Proof, "commit" | "base">,
  baseTip: string | undefined,
): Promise<Proof | undefined> {
  const envelope = latest(job, "envelope");
  if (!envelope) return undefined;
  const key = signerOf(envelope) ?? keyLineOf(await signingKey(state));
  const listed = baseTip ? await listedKeys(context.repository.git, baseTip, context.warn) : [];
  return { ...names, key, isListed: listed.includes(key) };
}

/** A follow-up answers on the pull request that it began with. All else is said on the issue. */
function comment(forge: Forge, { issue, claim, followUp }: Job, body: string): Promise<void> {
  if (!followUp) return forge.putComment(issue.id, claim, body);
  return forge.putComment(followUp.pullId ?? issue.id, replyKey(followUp.events), body);
}

async function commentOnFailure(
  { context }: IssueWorkspace,
  job: Job,
  forge: Forge,
  signal: AbortSignal,
): Promise<void> {
  const commit = latest(job, "commit");
  let whereKept = commit && `It is on the branch \`${job.branch}\` of the machine that did it.`;
  if (commit && !holdsSecret(job)) {
    try {
      const withRemote = renewing(context, forge, await forge.remote(), signal);
      await withRemote((remote) => remote.push(`+${commit}:${keptRef(job)}`));
      whereKept = `\`git fetch origin ${keptRef(job)}\` gets it.`;
    } catch (error) {
      signal.throwIfAborted();
      context.warn(`The work on ${job.issue.id} could not be pushed: ${messageOf(error)}`);
    }
  }
  await comment(forge, job, failureComment(redactJob(job, context.redactor), whereKept));
}
