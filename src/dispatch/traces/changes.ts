// What a job's saved work changes, as git counts it.
import { hostname } from "node:os";
import { commitOf, fields, type Git } from "../../platform/git/git.ts";
import { newestCommit } from "../accounts.ts";
import { factsOf } from "../attempts.ts";
import { allAttempts, type Job, latest, standing } from "../job.ts";
import type { Absent, ChangedFile, Patch, Range } from "./types.ts";

const MAX_PATCH_CHARS = 300_000;
/** Unlike `git diff`, this runs no diff program that the repository's settings name. */
const DIFF = ["--literal-pathspecs", "diff-tree", "-r", "--find-renames"];

export const isCommitId = (text: string): boolean => /^[0-9a-f]{40,64}$/.test(text);

/** The job's saved work and its base. `baseName` is asked only if no attempt recorded a base. */
export async function rangeOf(git: Git, job: Job, baseName: string): Promise<Range | Absent> {
  const nothing = { absent: job.state === "done" ? "Nothing was changed." : "No work is saved yet." };
  const own = newestCommit(job);
  const commit = own ?? (latest(job, "base") ? undefined : await inheritedCommit(git, job));
  if (!commit) return nothing;
  const facts = allAttempts(job).map(factsOf);
  const maker = facts.findLast((one) => one.commit === commit);
  const recorded = maker?.base ?? facts.slice(job.earlier.length).findLast(({ base }) => base)?.base;
  for (const rev of recorded ? [commit, recorded] : [commit]) {
    if (!isCommitId(rev)) return { absent: "The job's record names no commit." };
    if (!(await commitOf(git, rev))) return { absent: whyMissing(rev, maker?.machine) };
  }
  if (recorded) return recorded === commit ? nothing : { base: recorded, commit };

  const fork = (await git.attempt(["merge-base", "--end-of-options", baseName, commit])).stdout.trim();
  if (fork && fork !== commit) return { base: fork, commit };
  // The base holds the commit: saved work has been merged, or else the branch has no work yet.
  const parent = own && (await commitOf(git, `${commit}^`));
  return parent ? { base: parent, commit } : nothing;
}

/** What a job goes on from until an attempt of its own has ended. */
async function inheritedCommit(git: Git, { branch, earlier }: Job): Promise<string | undefined> {
  const reported = standing(earlier)
    .map(factsOf)
    .findLast(({ commit }) => commit)?.commit;
  const tip = await commitOf(git, `refs/heads/${branch}`);
  // If the earlier job ended on another machine, the branch here is behind it.
  return !tip || earlier.some((attempt) => factsOf(attempt).commit === tip) ? reported : tip;
}

function whyMissing(commit: string, machine: string | undefined): string {
  const short = commit.slice(0, 12);
  if (machine === hostname())
    return `The diff is gone: this repository no longer has commit ${short}. Its branch was deleted, and git has pruned it.`;
  // By its id, since work that has no branch on the remote does not come with a plain fetch.
  return `Commit ${short} is not in this clone. Run "git fetch origin ${commit}", unless its branch has been pruned.`;
}

/** With `paths`, only those files and what lies below them. */
export async function filesIn(git: Git, { base, commit }: Range, paths: string[] = []): Promise<ChangedFile[]> {
  const listing = fields(await git.run([...DIFF, "-z", "--numstat", base, commit, "--", ...paths])).values();
  const lines = (text = "-") => (text === "-" ? null : Number(text));
  const files: ChangedFile[] = [];
  for (const field of listing) {
    const [, added, removed, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
    // A rename has no path here. The old one and the new one are the next two fields.
    const names = path ? { path } : { from: listing.next().value, path: listing.next().value ?? "" };
    files.push({ ...names, added: lines(added), removed: lines(removed) });
  }
  return files;
}

/** `from` is the file's old path, if it was renamed. */
export async function patchOf(git: Git, range: Range, path: string, from?: string): Promise<Patch> {
  const { base, commit } = range;
  const paths = from ? [from, path] : [path];
  // A path also matches the files of a folder with that name, so the one file must be picked out.
  const at = (await filesIn(git, range, paths)).findIndex((file) => file.path === path);
  const patch = patchesIn(await git.run([...DIFF, "-p", base, commit, "--", ...paths]))[at];
  if (patch === undefined) return { absent: `The work does not change ${path}.` };
  if (patch.length <= MAX_PATCH_CHARS) return { patch };
  return { absent: `This change is too large to show. See it with "git diff ${base} ${commit}".` };
}

/** One for each file. A file that became a link, or the reverse, has two parts under the same heading. */
function patchesIn(output: string): string[] {
  const byHeading = new Map<string, string[]>();
  for (const part of output.split(/\n(?=diff --git )/)) {
    const [heading = ""] = part.split("\n", 1);
    byHeading.set(heading, [...(byHeading.get(heading) ?? []), part]);
  }
  return [...byHeading.values()].map((parts) => parts.join("\n"));
}
