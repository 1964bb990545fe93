// What has become of finished jobs' branches in this clone. A job with a pull request hears that from its forge.
import { hostname } from "node:os";
import type { Git } from "../../platform/git/git.ts";
import { isProven } from "../../verification/index.ts";
import { newestCommit } from "../accounts.ts";
import { factsOf } from "../attempts.ts";
import { allAttempts, type Job, latest, standing } from "../job.ts";
import { isCommitId } from "./changes.ts";
import { mergesIn, type Work } from "./merges.ts";
import type { BranchState } from "./types.ts";

const USUAL_TRUNKS = ["refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD"];
const WATCHED_REFS = ["refs/heads", "refs/remotes", "refs/notes/gaffer", "refs/gaffer/merged"];

/** Whether the branch is at a commit that none of the issue's attempts made or began from. */
export function hasMoved(job: Job, tip: string): boolean {
  return (
    tip !== job.saved &&
    !allAttempts(job)
      .map(factsOf)
      .some(({ commit, base }) => commit === tip || base === tip)
  );
}

/**
 * Returns a function that gives the states by issue id. While no ref and no job changes, a call costs one git command.
 * `baseName` is the setting `dispatch.base`, or HEAD.
 */
export function watchBranches(git: Git, baseName: string, isAttested: (commit: string) => Promise<boolean>) {
  const mergesOf = mergesIn(git);
  /** By commit. It is emptied when an attestation is added or removed. */
  let attested = { notes: "", answers: new Map<string, boolean>() };
  let last = { key: "", states: new Map<string, BranchState>() };

  async function isStale(tip: string, notes = ""): Promise<boolean> {
    if (attested.notes !== notes) attested = { notes, answers: new Map() };
    const answer = attested.answers.get(tip) ?? (await isAttested(tip));
    attested.answers.set(tip, answer);
    return !answer;
  }

  async function statesOf(saved: { job: Job; work: Work }[], tips: Map<string | undefined, string | undefined>) {
    const movedTip = (job: Job) => {
      const tip = tips.get(`refs/heads/${job.branch}`);
      return tip && hasMoved(job, tip) ? tip : undefined;
    };
    // A branch that a person has added to may be squashed as a whole.
    const works = saved.flatMap(({ job, work }) => {
      const tip = movedTip(job);
      return tip ? [work, { ...work, commit: tip }] : [work];
    });
    const merges = await mergesOf(
      works,
      await branchesNamed(git, baseName === "HEAD" ? USUAL_TRUNKS : [baseName]),
      await branchesNamed(git, [baseName]),
    );
    const states = new Map<string, BranchState>();
    for (const { job, work } of saved) {
      const { id } = job.issue;
      const tip = movedTip(job);
      const into = merges.get(work.commit) ?? merges.get(tip ?? "");
      const isGone = !tips.has(`refs/heads/${job.branch}`) && latest(job, "machine") === hostname();
      const isPruned = isGone && tips.has(`refs/gaffer/merged/${job.branch}/${work.commit.slice(0, 12)}`);
      if (into || isPruned) states.set(id, { state: "merged", into });
      else if (isGone) states.set(id, { state: "deleted" });
      else if (tip && isProven(job.outcome) && (await isStale(tip, tips.get("refs/notes/gaffer"))))
        states.set(id, { state: "stale", tip });
    }
    return states;
  }

  return async (jobs: readonly Job[]): Promise<ReadonlyMap<string, BranchState>> => {
    const saved = jobs.flatMap((job) => {
      const work = job.state === "done" && !job.pullUrl ? workOf(job) : undefined;
      return work ? [{ job, work }] : [];
    });
    if (saved.length === 0) return new Map();
    const format = "--format=%(refname) %(objectname) %(HEAD)";
    const refs = await git.run(["for-each-ref", format, ...WATCHED_REFS]);
    const key = [refs, ...saved.map(({ job, work }) => `${job.claim} ${work.commit}`)].join("\n");
    if (key === last.key) return last.states;
    const tips = new Map(refs.split("\n").map((line) => [line.split(" ")[0], line.split(" ")[1]]));
    last = { key, states: await statesOf(saved, tips) };
    return last.states;
  };
}

function workOf(job: Job): Work | undefined {
  const commit = newestCommit(job);
  const first = standing(job.attempts).find((attempt) => factsOf(attempt).base);
  const base = first && factsOf(first).base;
  const start = first?.result?.fetched ?? base;
  if (!commit || !base || !start || commit === base || ![commit, base].every(isCommitId)) return undefined;
  return { commit, base, start, since: first?.startedAt ?? job.claimedAt };
}

/** Their full names. It leaves out what is no branch, and one of Gaffer's own that someone has checked out. */
async function branchesNamed(git: Git, names: readonly string[]): Promise<string[]> {
  const lookUp = ["rev-parse", "--symbolic-full-name", "--verify", "--end-of-options"];
  const answers = await Promise.all(names.map((name) => git.attempt([...lookUp, name])));
  return answers.map(({ stdout }) => stdout.trim()).filter((ref) => /^refs\/(heads|remotes)\/(?!gaffer\/)/.test(ref));
}
