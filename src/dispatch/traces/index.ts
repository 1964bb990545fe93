// A job's work, read from this machine: what it changed, whether that is attested, and its transcripts.

import { type Git, gitIn } from "../../platform/git/git.ts";
import { openTrees } from "../../platform/git/trees/index.ts";
import { durableState, gafferHome } from "../../platform/state/state.ts";
import { freshness, isProven, trustedKeys } from "../../verification/index.ts";
import type { DispatchClient } from "../client.ts";
import { transcriptPathOf } from "../folders.ts";
import { type Attempt, type Job, latest } from "../job.ts";
import { transcriptOf } from "./transcript.ts";
import type { Absent, Attestation, Changes, Patch } from "./types.ts";

const MAX_PATCH_CHARS = 300_000;
/** Unlike `git diff`, this runs no diff program that the repository's settings name. */
const DIFF = ["--literal-pathspecs", "diff-tree", "-r", "--no-renames"];

/** `keys` are public keys to trust besides the user's own. */
export function tracesIn({ processes, root, home }: DispatchClient, keys: readonly string[]) {
  const git = gitIn(processes, root);
  const state = durableState(processes.env, root, "traces");
  // Throws now for a key that cannot be read, rather than when an attestation is first shown.
  trustedKeys(state, keys);

  async function changes(job: Job): Promise<Changes> {
    const range = await rangeOf(git, job);
    if ("absent" in range) return range;
    const listing = await git.run([...DIFF, "-z", "--numstat", range.base, range.commit]);
    const lines = (text = "-") => (text === "-" ? null : Number(text));
    const files = [...listing.matchAll(/(\S+)\t(\S+)\t([^\0]+)\0/g)].map(([, added, removed, path = ""]) => {
      return { path, added: lines(added), removed: lines(removed) };
    });
    return { ...range, files };
  }

  async function patch(job: Job, path: string): Promise<Patch> {
    const range = await rangeOf(git, job);
    if ("absent" in range) return range;
    const patch = await git.run([...DIFF, "-p", range.base, range.commit, "--", path]);
    if (patch.length <= MAX_PATCH_CHARS) return { patch };
    return { absent: `This change is too large to show. See it with "git diff ${range.base} ${range.commit}".` };
  }

  /** Checks the signature and the tree now, as `gaffer verify` does, instead of trusting the job's record. */
  async function attestation(job: Job): Promise<Attestation> {
    if (!isProven(latest(job, "verification")?.verdict)) return { absent: "Only verified or passed work is attested." };
    const range = await rangeOf(git, job);
    if ("absent" in range) return range;
    const trees = await openTrees(processes, root, state);
    const { status, reason, attestation } = await freshness({ trees, git, state, keys, rev: range.commit });
    if (status === "invalid") return { absent: `${reason}`, invalid: true };
    if (status !== "fresh" || !attestation) {
      const fetch = "git fetch origin refs/notes/gaffer:refs/notes/gaffer";
      return { absent: `No attestation here is about this commit. If another machine made it, run "${fetch}".` };
    }
    const { tree, time, keyid, checks, envelope } = attestation;
    return { commit: range.commit, tree, time, keyid, commands: checks.map((check) => check.command), envelope };
  }

  return {
    changes,
    patch,
    attestation,
    transcript: ({ issue }: Job, attempt: Attempt) =>
      transcriptOf(attempt, transcriptPathOf(home, issue.id, attempt), gafferHome(processes.env)),
  };
}

async function rangeOf(git: Git, job: Job): Promise<{ base: string; commit: string } | Absent> {
  const base = latest(job, "base");
  const commit = latest(job, "commit");
  if (!base || !commit) return { absent: job.state === "done" ? "Nothing was changed." : "No work is saved yet." };
  for (const rev of [base, commit]) {
    if (!/^[0-9a-f]{40,64}$/.test(rev)) return { absent: "The job's record names no commit." };
    const found = (await git.attempt(["cat-file", "-e", rev])).code === 0;
    // By its id, since work that has no branch on the remote does not come with a plain fetch.
    if (!found) return { absent: `Commit ${rev.slice(0, 12)} is not in this clone. Run "git fetch origin ${rev}".` };
  }
  return { base, commit };
}
