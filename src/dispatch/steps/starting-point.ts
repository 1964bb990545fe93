// Where a job starts from: the up-to-date base, and whatever work on the issue exists already.

import { messageOf, UsageError } from "../../core/errors.ts";
import { commitOf } from "../../platform/git/git.ts";
import { allAttempts, earlierCommits, isRound, type Job, standing } from "../job.ts";
import { safeName } from "../pick.ts";
import { keepCommit } from "./content.ts";
import { NonRetryableError, type StepContext } from "./context.ts";
import { openRemote } from "./remote.ts";
import { contains } from "./repository.ts";

/** Holds work that did not pass, on the forge. It is no branch, so no CI runs it and no pull request shows it. */
export const keptRef = (job: Job): string => `refs/gaffer/kept/${safeName(job.issue.id)}`;

export interface StartingPoint {
  base: string;
  /** The commits of earlier work, which the job builds on. */
  tips: string[];
  /** The one of them that is the branch on the forge. */
  pushed?: string;
}

export async function startingPointOf(context: StepContext, job: Job, signal: AbortSignal): Promise<StartingPoint> {
  const local = [...(await localTip(context, job)), ...(job.revision?.commit ? [job.revision.commit] : [])];
  const remote = await (await context.trackerFor(job.board))?.forge?.remote();
  if (!remote) return { base: await localBase(context, signal), tips: local };

  const name = context.config.settings.dispatch?.base ?? remote.defaultBranch;
  const [baseRef, ...workRefs] = [`refs/heads/${name}`, `refs/heads/${job.branch}`, keptRef(job)] as const;
  const found = await openRemote(context.repository, remote, signal).fetchRefs([baseRef, ...workRefs]);
  const base = found.get(baseRef);
  if (!base)
    throw new NonRetryableError(`The forge's repository has no branch ${name}. Name one that it has with --base.`);
  const tips = [...workRefs.flatMap((ref) => found.get(ref) ?? []), ...local];
  const pushed = found.get(workRefs[0]);
  if (!pushed) return { base, tips };
  const usable: string[] = [];
  for (const tip of tips) {
    const isWanted = tip === pushed || tip === job.revision?.commit || takesUnpublishedWork(job);
    if (isWanted && !(await bringsBackRemoved(context, job, pushed, tip))) usable.push(tip);
    else if (!(await contains(context.repository.git, pushed, tip))) await keepCommit({ context }, job.branch, tip);
  }
  return { base, tips: usable, pushed };
}

/** A round leaves out work that failed or was stopped, unless it brings the answer that this work waited for. */
export function takesUnpublishedWork(job: Job): boolean {
  const wasBlocked = standing(job.earlier).at(-1)?.result?.verification?.verdict === "blocked";
  return !isRound(job) || (wasBlocked && job.followUp?.causes.includes("request") === true);
}

/** Whether `tip` builds on a commit that a person's force-push has taken out of the forge's branch. */
async function bringsBackRemoved({ repository: { git } }: StepContext, job: Job, pushed: string, tip: string) {
  const builtOn = allAttempts(job).findLast(({ result }) => result?.base)?.result?.pushed;
  for (const commit of [job.measured?.ownCommit, builtOn]) {
    if (commit && (await contains(git, tip, commit)) && !(await contains(git, pushed, commit))) return true;
  }
  return false;
}

/** The local branch's commit, or the one that replaced it if a later attempt ran on another machine. */
async function localTip({ repository: { git } }: StepContext, job: Job): Promise<string[]> {
  const tip = await commitOf(git, `refs/heads/${job.branch}`);
  if (!tip) return [];
  const last = standing(job.earlier).findLast(({ result }) => result?.commit)?.result?.commit;
  const newest = earlierCommits(job).includes(tip) ? await commitOf(git, last ?? tip) : undefined;
  return [newest ?? tip];
}

/** The commit that `--base` names, else HEAD. Throws a UsageError that says why there is none. */
export async function localCommit({ repository: { git, root }, config }: StepContext): Promise<string> {
  const name = config.settings.dispatch?.base ?? "HEAD";
  const { code, stdout, stderr } = await git.attempt([
    "rev-parse",
    "-q",
    "--verify",
    "--end-of-options",
    `${name}^{commit}`,
  ]);
  if (code === 0) return stdout.trim();
  if (stderr.trim()) throw new UsageError(`git cannot read the commit ${name} in ${root}:\n${stderr.trim()}`);
  const remotes = await git.run(["for-each-ref", "--format=%(refname:short)", `refs/remotes/*/${name}`]);
  if (name !== "HEAD" && remotes)
    throw new UsageError(
      `${root} has no local branch ${name}. Make it with "git branch ${name} ${remotes.split("\n")[0]}".`,
    );
  throw new UsageError(`${root} has no commit ${name}. Make a commit, or name another with --base.`);
}

/** The named branch, else the one that is checked out; or its upstream, if that is ahead. */
async function localBase(context: StepContext, signal: AbortSignal): Promise<string> {
  const { repository, config, warn } = context;
  const { git } = repository;
  const name = config.settings.dispatch?.base ?? "HEAD";
  const own = await localCommit(context);
  const ref = await git.run(["rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", name]);
  const format = "--format=%(upstream:remotename)%00%(upstream:remoteref)";
  const [url, upstream] = ref ? (await git.run(["for-each-ref", format, ref])).split("\0") : [];
  if (!url || !upstream) return own;
  try {
    const ahead = await openRemote(repository, { url }, signal).fetchRef(upstream);
    return ahead && (await contains(git, ahead, own)) ? ahead : own;
  } catch (error) {
    signal.throwIfAborted();
    warn(`The base could not be brought up to date, so work starts from the local one: ${messageOf(error)}`);
    return own;
  }
}
