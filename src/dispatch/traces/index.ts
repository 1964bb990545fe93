// A job's work, read from this machine: what it changed, whether that is attested or merged, and its transcripts.

import { listedKeys } from "../../config/trust/listed-keys.ts";
import { commitOf, gitIn } from "../../platform/git/git.ts";
import { openTrees } from "../../platform/git/trees/index.ts";
import { durableState, gafferHome } from "../../platform/state/state.ts";
import { freshness, isProven, trustedKeys } from "../../verification/index.ts";
import type { DispatchClient } from "../client.ts";
import { transcriptPathOf } from "../folders.ts";
import { type Attempt, type Job, latest } from "../job.ts";
import { hasMoved, watchBranches } from "./branches.ts";
import { filesIn, patchOf, rangeOf } from "./changes.ts";
import { transcriptOf } from "./transcript.ts";
import type { Attestation, Changes, Patch } from "./types.ts";
import { unsavedWorktrees } from "./worktrees.ts";

export type Traces = ReturnType<typeof tracesIn>;

/** `keys` are public keys to trust besides the user's own, and those that origin's default branch lists. */
export function tracesIn({ processes, root, home, config, warn }: DispatchClient, keys: readonly string[]) {
  const git = gitIn(processes, root);
  const state = durableState(processes.env, root, "traces");
  const baseName = config.settings.dispatch?.base ?? "HEAD";
  // Throws now for a key that cannot be read, rather than when an attestation is first shown.
  trustedKeys(state, keys);

  /** Checks the signature and the tree now, as `gaffer verify` does, instead of trusting the job's record. */
  async function freshnessOf(rev: string) {
    const base = (await git.attempt(["show-ref", "--verify", "--hash", "refs/remotes/origin/HEAD"])).stdout.trim();
    const listed = base ? await listedKeys(git, base, warn) : [];
    const trees = await openTrees(processes, root, state);
    return freshness({ trees, git, state, keys: [...keys, ...listed], rev });
  }

  async function changes(job: Job): Promise<Changes> {
    const range = await rangeOf(git, job, baseName);
    return "absent" in range ? range : { ...range, files: await filesIn(git, range), movedTo: await movedTo(job) };
  }

  async function patch(job: Job, path: string, from?: string): Promise<Patch> {
    const range = await rangeOf(git, job, baseName);
    return "absent" in range ? range : patchOf(git, range, path, from);
  }

  /** The branch's commit, if a person has committed to it since the job ended. */
  async function movedTo(job: Job): Promise<string | undefined> {
    if (job.state !== "done") return undefined;
    const tips = [job.measured?.head, await commitOf(git, `refs/heads/${job.branch}`)];
    return tips.find((tip) => tip && hasMoved(job, tip));
  }

  async function attestation(job: Job): Promise<Attestation> {
    if (!isProven(latest(job, "verification")?.verdict)) return { absent: "Only verified or passed work is attested." };
    const range = await rangeOf(git, job, baseName);
    if ("absent" in range) return range;
    const tip = await movedTo(job);
    const ofTip = tip && (await commitOf(git, tip)) ? await freshnessOf(tip) : undefined;
    const commit = tip && ofTip?.status === "fresh" ? tip : range.commit;
    const { status, reason, attestation } = ofTip && commit === tip ? ofTip : await freshnessOf(commit);
    if (status === "invalid") return { absent: `${reason}`, invalid: true };
    if (status !== "fresh" || !attestation) {
      const fetch = "git fetch origin refs/notes/gaffer:refs/notes/gaffer";
      return { absent: `No attestation here is about this commit. If another machine made it, run "${fetch}".` };
    }
    const { tree, time, keyid, checks, envelope } = attestation;
    const stale = tip && commit !== tip ? { tip, files: ofTip?.changed_files ?? [] } : undefined;
    return { commit, tree, time, keyid, commands: checks.map((check) => check.command), envelope, stale };
  }

  return {
    changes,
    patch,
    attestation,
    unsavedWorktrees: (jobs: readonly Job[]) => unsavedWorktrees(home, jobs),
    branches: watchBranches(git, baseName, async (commit) => (await freshnessOf(commit)).status === "fresh"),
    transcript: ({ issue }: Job, attempt: Attempt) =>
      transcriptOf(attempt, transcriptPathOf(home, issue.id, attempt), gafferHome(processes.env)),
  };
}
