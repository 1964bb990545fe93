// Machines share commits through the git remote. A workflow's history holds only their ids.
import { messageOf } from "../../../core/errors.ts";
import { listOf } from "../../../core/util/text.ts";
import { commitOf } from "../../../platform/git/git.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
import { secretsAdded } from "../../committed-secrets.ts";
import type { Steps } from "../../engine.ts";
import {
  type Attempt,
  allAttempts,
  type Board,
  earlierCommits,
  holdsSecret,
  isOneOff,
  type Job,
  latest,
  type Publication,
} from "../../job.ts";
import { openRemote, type Remote, type RemoteAddress } from "../../steps/remote.ts";
import { contains, type DispatchRepository } from "../../steps/repository.ts";

interface GitSyncOptions {
  repository: DispatchRepository;
  /** Undefined if there is none, as when the fleet is one machine. */
  remoteOf(board: Board): Promise<RemoteAddress | undefined>;
  redactor: Redactor;
  warn(text: string): void;
}

/** Each attempt has a ref of its own, so a machine that comes back late overwrites nothing. */
const refOf = ({ key }: Attempt) => `refs/gaffer/attempts/${key}`;

export function withGitSync(steps: Steps, { repository, remoteOf, redactor, warn }: GitSyncOptions): Steps {
  const { git, withLock } = repository;
  async function remoteFor({ board }: Job, signal: AbortSignal) {
    const address = isOneOff(board) ? undefined : await remoteOf(board);
    return address && openRemote(repository, address, signal);
  }
  const warnOf = (what: string, signal: AbortSignal) => (error: unknown) => {
    signal.throwIfAborted();
    warn(`${what}: ${messageOf(error)}`);
  };

  /** Work that has no result has not been searched for secrets yet. */
  async function unlessItAddsSecret(job: Job, commit: string | undefined): Promise<string | undefined> {
    const places = commit ? await secretsAdded(git, redactor, { base: latest(job, "base") ?? "HEAD" }, commit) : [];
    if (places.length === 0) return commit;
    warn(
      `The unfinished work on issue ${job.issue.id} is not pushed, since it commits a secret: ${listOf(places)}. ` +
        `It is on the branch ${job.branch} of this machine.`,
    );
    return undefined;
  }

  /**
   * For a folder board, the steps read earlier work from the local branch. This updates it, unless that would lose
   * commits.
   */
  async function fetchBranch(remote: Remote, job: Job): Promise<void> {
    const ref = `refs/heads/${job.branch}`;
    const theirs = await remote.fetchRef(ref);
    if (!theirs) return;
    const ours = await commitOf(git, ref);
    if (ours && !earlierCommits(job).includes(ours) && !(await contains(git, theirs, ours))) return;
    // git refuses if the branch is checked out, and the steps then deal with that worktree.
    await withLock(() => git.attempt(["branch", "--force", "--no-track", job.branch, theirs]));
  }

  /** Force-pushes only over an earlier job's commit: never over what a person or a later job pushed. */
  async function pushBranch(remote: Remote, job: Job, commit: string): Promise<void> {
    const ref = `refs/heads/${job.branch}`;
    const theirs = await remote.fetchRef(ref);
    if (theirs && (await contains(git, theirs, commit))) return;
    const diverged = theirs && !(await contains(git, commit, theirs));
    if (!diverged || !earlierCommits(job).includes(theirs)) return remote.push(`${commit}:${ref}`);
    const refspecs = [`${commit}:${ref}`, `${theirs}:refs/gaffer/saved/${job.branch}/${theirs.slice(0, 12)}`];
    await remote.forcePush(`${ref}:${theirs}`, refspecs);
  }

  return {
    async attempt(job, signal, onNews) {
      const remote = await remoteFor(job, signal);
      if (!remote || job.recheck) return steps.attempt(job, signal, onNews);
      const base = latest(job, "base");
      const blockers = job.after.map(({ commit }) => commit);
      await remote.fetchCommits([latest(job, "commit") ?? job.revision?.commit, base, ...blockers]);
      if (!base && job.board.kind === "folder") await fetchBranch(remote, job);
      const result = await steps.attempt(job, signal, onNews);
      const last = job.attempts.at(-1);
      if (!last || !result.commit || result.holdsSecret) return result;
      const onFailure = warnOf(`The work on issue ${job.issue.id} is on this machine only`, signal);
      await remote.push(`+${result.commit}:${refOf(last)}`).catch(onFailure);
      return result;
    },
    async publish(job, signal) {
      const remote = await remoteFor(job, signal);
      const commit = latest(job, "commit");
      if (!remote) return steps.publish(job, signal);
      await remote.fetchCommits([commit]);
      const publication = await steps.publish(job, signal);
      if (publication.restart) return publication;
      // A folder board's result is the branch, so it is pushed: the user cannot know which machine made it.
      const isLocal = job.board.kind === "folder";
      const unfinished = isLocal ? await unlessItAddsSecret(job, unfinishedCommit(publication, job)) : undefined;
      const result = holdsSecret(job) ? undefined : (unfinished ?? commit);
      if (isLocal && result) await pushBranch(remote, job, result);
      if (isLocal && publication.attested)
        await remote.pushNotes().catch(warnOf("Attestations could not be pushed, and stay in this clone", signal));
      // The last commit holds the work of those before it. Unless it is on a branch now, its ref keeps it.
      const revised = job.earlier.filter(({ key }) => job.revision?.attemptKeys.includes(key));
      const pushed = [...revised, ...job.attempts].filter(({ result }) => result?.commit && !result.holdsSecret);
      const isOnBranch = isLocal ? result === commit : publication.pullUrl;
      for (const attempt of isOnBranch ? pushed : pushed.slice(0, -1)) {
        const onFailure = warnOf(`${refOf(attempt)} stays on the remote`, signal);
        await remote.push(`:${refOf(attempt)}`).catch(onFailure);
      }
      return publication;
    },
  };
}

/** The commit of a cancelled worker's changes. On another machine `saved` may only be an earlier attempt's commit. */
function unfinishedCommit({ saved }: Publication, job: Job): string | undefined {
  return allAttempts(job).some(({ result }) => result?.commit === saved) ? undefined : saved;
}
