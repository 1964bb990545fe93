// Tells the files that git changed by moving HEAD or the stash from those that someone edited.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesFrom } from "../git/git.ts";
import type { Repository } from "../git/trees/repository.ts";
import { statAt } from "./file-state.ts";

/** The commits that a repository's HEAD, merge and stash point to. */
export interface GitPosition {
  repository: Repository;
  head?: string;
  /** The other side of a merge that stopped at a conflict. */
  merging?: string;
  stash?: string;
  /** The size of HEAD's reflog in bytes, if it has one. */
  reflogSize?: number;
}

/** Absolute paths. */
export interface GitMove {
  /** Files that git wrote as it moved HEAD, in a checkout, pull, reset or rebase. */
  moved: string[];
  /** Files of a stash that was made or dropped. */
  stashed: string[];
  /** Files that may hold an edit too: it is uncommitted, or went into a commit that was made in this turn. */
  edited: string[];
  /** The ids of all files of the commit that HEAD was on. */
  oldIds(): Promise<string[]>;
}

/** In the reflog, these bring in commits that exist already. Any other action makes new content. */
const MOVING_ACTION = /^(checkout|pull|merge|rebase|reset)\b/;

const reflogOf = ({ index }: Repository) => join(dirname(index), "logs", "HEAD");

export async function positionOf(repository: Repository): Promise<GitPosition> {
  if (!repository.inGit) return { repository };
  const input = "HEAD\nMERGE_HEAD\nrefs/stash\n";
  const lines = await repository.git.run(["cat-file", "--batch-check=%(objectname)"], { input });
  const [head, merging, stash] = lines.split("\n").map((line) => (line.endsWith(" missing") ? undefined : line));
  return { repository, head, merging, stash, reflogSize: statAt(reflogOf(repository))?.size };
}

/** A commit that is younger than `turnStartedAt` may be the session's own, from another worktree. */
export async function moveBetween(from: GitPosition, to: GitPosition, turnStartedAt: number): Promise<GitMove> {
  const { git, root } = to.repository;
  const paths = async (...args: string[]) => (await namesFrom(git, args)).map((name) => `${root}/${name}`);
  const differing = (...revisions: string[]) =>
    paths("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id", "--root", ...revisions, "--");
  const oldIds = async () => {
    const entries = from.head ? await namesFrom(git, ["ls-tree", "-r", "-z", from.head]) : [];
    return entries.map((entry) => entry.split(/\s/)[2] ?? "");
  };
  const move: GitMove = { moved: [], stashed: [], edited: [], oldIds };

  if (to.merging && to.merging !== from.merging) {
    const base = await git.attempt(["merge-base", "HEAD", to.merging]);
    if (base.code === 0) move.moved = await differing(base.stdout.trim(), to.merging);
  }
  for (const stash of from.stash === to.stash ? [] : [from.stash, to.stash]) {
    if (!stash) continue;
    // The third parent of a stash holds its untracked files, if it has any.
    const untracked = await differing(`${stash}^3`).catch(() => []);
    move.stashed = move.stashed.concat(await differing(`${stash}^`, stash), untracked);
  }
  const standsStill = from.head === to.head && from.reflogSize === to.reflogSize;
  if (!from.head || !to.head || standsStill) return move;

  const { made, jumps } = reflogBetween(from, to);
  const hasMoved = jumps.length > 0;
  const since = `--max-age=${Math.ceil(turnStartedAt / 1000)}`;
  const young = hasMoved ? await git.run(["rev-list", since, `${from.head}..${to.head}`, "--"]) : "";
  for (const commit of [...made, ...young.split("\n").filter(Boolean)]) {
    move.edited = move.edited.concat(await differing(commit));
  }
  if (!hasMoved) return move;
  const withHead = new Set<string>();
  for (const jump of jumps) for (const path of await differing(...jump)) withHead.add(path);
  const uncommitted = await paths("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "HEAD", "--");
  move.moved = move.moved.concat([...withHead]);
  move.edited = move.edited.concat(uncommitted.filter((path) => withHead.has(path)));
  return move;
}

/** The commits that were made between two positions, and each other move of HEAD, as its two ends. */
function reflogBetween(from: GitPosition, to: GitPosition): { made: string[]; jumps: [string, string][] } {
  const { reflogSize: start = 0 } = from;
  const { reflogSize: end = 0 } = to;
  // Without a reflog, the new HEAD may be a new commit or an existing one, so it counts as both.
  if (end <= start) return { made: ["HEAD"], jumps: [[from.head ?? "HEAD", "HEAD"]] };
  const added = readFileSync(reflogOf(to.repository)).toString("utf8", start, end);
  const entries = [...added.matchAll(/^(\w+) (\w+) .*?\t(.*)$/gm)].map(([, old = "", commit = "", action = ""]) => {
    return { old, commit, isMove: MOVING_ACTION.test(action) };
  });
  const moves = entries.filter(({ old, commit, isMove }) => isMove && old !== commit && !/^0+$/.test(old));
  return {
    made: entries.filter(({ isMove }) => !isMove).map(({ commit }) => commit),
    jumps: moves.map(({ old, commit }) => [old, commit]),
  };
}
