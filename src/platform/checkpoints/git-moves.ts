// Tells the files that git changed by moving HEAD or the stash from those that someone edited.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../tree/repository.ts";
import { statAt } from "./file-state.ts";
import { namesFrom } from "./listing.ts";

/** Where a repository stands. */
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
  /** Files that git itself wrote, in a checkout, pull, reset, rebase or stash. */
  moved: string[];
  /** Those of them that may hold an edit too: it is uncommitted, or went into a commit that was made meanwhile. */
  mixed: string[];
  /** Files that went into a commit which was made meanwhile. */
  committed: string[];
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

export async function moveBetween(from: GitPosition, to: GitPosition): Promise<GitMove> {
  const { git, root } = to.repository;
  const paths = async (...args: string[]) => (await namesFrom(git, args)).map((name) => `${root}/${name}`);
  const differing = (...revisions: string[]) =>
    paths("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id", "--root", ...revisions, "--");

  const moved: string[] = [];
  if (to.merging && to.merging !== from.merging) {
    const base = await git.attempt(["merge-base", "HEAD", to.merging]);
    if (base.code === 0) moved.push(...(await differing(base.stdout.trim(), to.merging)));
  }
  for (const stash of from.stash === to.stash ? [] : [from.stash, to.stash]) {
    if (!stash) continue;
    // The third parent of a stash holds its untracked files, if it has any.
    const untracked = await differing(`${stash}^3`).catch(() => []);
    moved.push(...(await differing(`${stash}^`, stash)), ...untracked);
  }
  const standsStill = from.head === to.head && from.reflogSize === to.reflogSize;
  if (!from.head || !to.head || standsStill) return { moved, mixed: [], committed: [] };

  const { made, hasMoved } = reflogBetween(from, to);
  const committed = (await Promise.all(made.map((commit) => differing(commit)))).flat();
  if (!hasMoved) return { moved, mixed: [], committed };
  const withHead = await differing(from.head, to.head);
  const uncommitted = await paths("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "HEAD", "--");
  const edited = new Set([...committed, ...uncommitted]);
  return { moved: moved.concat(withHead), mixed: withHead.filter((path) => edited.has(path)), committed };
}

/** The commits that were made between two positions, and whether HEAD moved in any other way. */
function reflogBetween(from: GitPosition, to: GitPosition): { made: string[]; hasMoved: boolean } {
  const { reflogSize: start = 0 } = from;
  const { reflogSize: end = 0 } = to;
  // Without a reflog there is no telling, so the new HEAD may be both.
  if (end <= start) return { made: ["HEAD"], hasMoved: true };
  const added = readFileSync(reflogOf(to.repository)).toString("utf8", start, end);
  const entries = [...added.matchAll(/^\w+ (\w+) .*?\t(.*)$/gm)].map(([, commit = "", action = ""]) => {
    return { commit, isMove: MOVING_ACTION.test(action) };
  });
  return {
    made: entries.filter(({ isMove }) => !isMove).map(({ commit }) => commit),
    hasMoved: entries.some(({ isMove }) => isMove),
  };
}
