// Finds the work that has been merged into its base, for boards with no forge to say so.
// It asks about all jobs at once, whenever a ref moves. The clean-up deletes, so gc/merges.ts checks each one more strictly.
import type { Git } from "../../platform/git/git.ts";
import { contains } from "../steps/repository.ts";
import type { Range } from "./types.ts";

/** `start` is the commit that the base branch was at when the work began. `since` is that time. */
export interface Work extends Range {
  start: string;
  since: number;
}

/** A squashed or rebased copy of the work is looked for among this many of the base's newest commits. */
const MAX_COMPARED = 1000;
const NOT_OURS = ["--exclude=gaffer/*", "--branches", "--exclude=*/gaffer/*", "--remotes"];
/** A reflog counts whole seconds. */
const REFLOG_MS = 1000;

/**
 * Returns a function that gives the name of the branch that holds each merged work, by the work's commit.
 * `trunks` count as the base of any work, and `fallback` as that of work whose own cannot be told.
 */
export function mergesIn(git: Git) {
  const patchIds = new Map<string, string | undefined>();

  /** Each entry is a line for `git diff-tree --stdin`: a commit, and what to compare it with if not its parent. */
  async function learnPatchIds(entries: string[]): Promise<void> {
    const unknown = entries.filter((entry) => !patchIds.has(entry));
    if (unknown.length === 0) return;
    // With no lines of context, a change keeps its id when the lines around it have changed.
    const diff = ["diff-tree", "--stdin", "-p", "-U0", "--full-index", "--no-renames"];
    const { stdout } = await git.attempt(diff, { input: linesFrom(unknown) });
    const pairs = linesOf(await git.run(["patch-id", "--stable"], { input: stdout })).map((line) => line.split(" "));
    const byCommit = new Map(pairs.map(([id, commit]) => [commit, id]));
    for (const entry of unknown) patchIds.set(entry, byCommit.get(entry.split(" ")[0]));
  }

  async function mergedInto(branch: string, works: Work[]): Promise<Work[]> {
    const input = linesFrom([...works.map(({ commit }) => commit), `^${branch}`]);
    const outside = new Set(linesOf(await git.run(["rev-list", "--stdin"], { input })));
    const merged = works.filter(({ commit }) => !outside.has(commit));
    const others = works.filter(({ commit }) => outside.has(commit));
    if (others.length === 0) return merged;

    const since = new Date(Math.min(...others.map((work) => work.since))).toISOString();
    const limits = ["--no-merges", `--since=${since}`, `--max-count=${MAX_COMPARED}`];
    const commits = linesOf(await git.run(["rev-list", ...limits, branch, "--"]));
    const entryOf = ({ commit, base }: Work) => `${commit} ${base}`;
    await learnPatchIds(commits);
    await learnPatchIds(others.map(entryOf));
    for (const work of others) {
      const id = patchIds.get(entryOf(work));
      const copy = id && commits.find((commit) => patchIds.get(commit) === id);
      // The same change may have been made, and undone, before the work began.
      if (copy && !(await contains(git, work.base, copy))) merged.push(work);
    }
    return merged;
  }

  return async (given: Work[], trunks: string[], fallback: string[]): Promise<Map<string, string>> => {
    const basesOf = await basesIn(git);
    const byBranch = new Map<string, Work[]>();
    for (const work of await present(git, given)) {
      const found = basesOf(work);
      for (const branch of new Set([...(found.length > 0 ? found : fallback), ...trunks]))
        if (!byBranch.get(branch)?.push(work)) byBranch.set(branch, [work]);
    }
    const merges = new Map<string, string>();
    for (const [branch, works] of byBranch)
      for (const { commit } of await mergedInto(branch, works))
        if (!merges.has(commit)) merges.set(commit, branch.replace(/^refs\/(heads|remotes)\//, ""));
    return merges;
  };
}

/**
 * A job does not record its base branch's name. It is one that had been at the work's start by the time that the work
 * began. So a branch that someone made later, to try the work out, is none.
 */
async function basesIn(git: Git): Promise<(work: Work) => string[]> {
  const visits = new Map<string, { branch: string; at: number }[]>();
  const refs = linesOf(await git.run(["rev-parse", "--symbolic-full-name", ...NOT_OURS]));
  const walk = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gD", "--stdin"];
  const reflogs = refs.length > 0 ? await git.run(walk, { input: linesFrom(refs) }) : "";
  for (const [, commit = "", branch = "", time] of reflogs.matchAll(/^(\S+) (\S+)@\{(\d+)\}$/gm))
    visits.set(commit, [...(visits.get(commit) ?? []), { branch, at: Number(time) * REFLOG_MS }]);
  return ({ start, since }) => [
    ...new Set(visits.get(start)?.flatMap(({ branch, at }) => (at <= since ? branch : []))),
  ];
}

/** Without those whose commits this clone lacks. */
async function present(git: Git, works: Work[]): Promise<Work[]> {
  const input = linesFrom(works.flatMap(({ base, commit }) => [base, commit]));
  const found = new Set(linesOf(await git.run(["cat-file", "--batch-check=%(objectname)"], { input })));
  return works.filter(({ base, commit }) => found.has(base) && found.has(commit));
}

const linesOf = (output: string) => output.split("\n").filter(Boolean);
const linesFrom = (lines: readonly string[]) => lines.map((line) => `${line}\n`).join("");
