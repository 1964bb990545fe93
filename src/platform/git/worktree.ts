// Linked git worktrees: making one, and removing it only when that loses nothing. `git` is in the main checkout.
import { cpSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { hashOf } from "../../core/util/hash.ts";
import { withLock } from "../lock.ts";
import { makePrivateDir } from "../state.ts";
import type { Git } from "./git.ts";

export interface WorktreePlan {
  /** A folder that does not exist yet, in a private folder of ours. */
  path: string;
  /** The commit to start from, with HEAD detached. */
  start: string;
}

/** Returns its real path, and what the user should know about it. */
export async function addWorktree(git: Git, plan: WorktreePlan): Promise<{ path: string; warnings: string[] }> {
  await inTurn(git, plan.path, async () => {
    await forgetIfGone(git, plan.path);
    await git.run(["worktree", "add", "--quiet", "--detach", "--", plan.path, plan.start]);
  });
  const path = realpathSync(plan.path);
  await copyIncluded(git, path);
  const warning = `The submodules in ${path} are empty. "git submodule update --init" there fills them.`;
  return { path, warnings: existsSync(join(path, ".gitmodules")) ? [warning] : [] };
}

/**
 * Removes a worktree, or keeps it and returns why. `filesAreSaved` says that the
 * caller holds its files elsewhere, so that only commits count. A check that fails keeps it too.
 */
export async function removeWorktree(git: Git, path: string, { filesAreSaved = false } = {}) {
  try {
    const work = existsSync(path) ? await workIn(git, path, filesAreSaved) : undefined;
    if (work) return work;
    await inTurn(git, path, async () => {
      // Without --force, git refuses any worktree that has a submodule.
      if (existsSync(path)) await git.run(["worktree", "remove", "--force", "--", path]);
      else await forgetIfGone(git, path);
    });
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

async function workIn(git: Git, path: string, filesAreSaved: boolean): Promise<string | undefined> {
  const inside = (...args: string[]) => git.run(["-C", path, "-c", "core.fsmonitor=false", ...args]);
  const status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
  if (!filesAreSaved && (await inside(...status))) return "it has uncommitted changes";
  // A commit that HEAD has left behind is known only to the worktree's reflog, which goes with it.
  const visited = (await inside("rev-list", "--walk-reflogs", "HEAD")).split("\n").filter(Boolean);
  if (await inside("rev-list", "-1", "HEAD", ...new Set(visited), "--not", "--branches", "--tags", "--remotes")) {
    return "it has commits that are on no branch";
  }
  const ownCommits = "git rev-list -1 HEAD --branches --not --remotes --tags";
  const hasSubmodules = existsSync(join(path, ".gitmodules"));
  if (hasSubmodules && (await inside("submodule", "--quiet", "foreach", "--recursive", ownCommits))) {
    return "a submodule in it has commits that were not pushed";
  }
  return undefined;
}

/** Drops git's record of a worktree whose folder was deleted. `prune` would drop the user's records as well. */
async function forgetIfGone(git: Git, path: string): Promise<void> {
  if (!existsSync(path)) await git.attempt(["worktree", "remove", "--", path]);
}

/** Ignored files that `.worktreeinclude` lists, such as `.env`. */
async function copyIncluded(git: Git, path: string): Promise<void> {
  const root = await git.run(["rev-parse", "--show-toplevel"]);
  if (!existsSync(join(root, ".worktreeinclude"))) return;
  const input = await git.run(["-C", root, "ls-files", "-z", "-o", "-i", "--exclude-from=.worktreeinclude"]);
  const { stdout } = await git.attempt(["-C", root, "check-ignore", "-z", "--stdin"], { input });
  for (const name of stdout.split("\0").filter(Boolean)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    cpSync(join(root, name), join(path, name), { recursive: true, verbatimSymlinks: true });
    git.redactor.learnFile(join(root, name));
  }
}

/** One `git worktree` command can trip over the half-written record of another. */
async function inTurn(git: Git, path: string, work: () => Promise<void>): Promise<void> {
  const repository = resolve(git.cwd, await git.run(["rev-parse", "--git-common-dir"]));
  await withLock(join(makePrivateDir(dirname(path)), `.${hashOf(repository)}.lock`), work, 600_000);
}
