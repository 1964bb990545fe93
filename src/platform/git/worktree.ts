// Linked git worktrees, for subagents, sessions and the dispatcher. Each of them decides what goes in one and when it may go.
import { cpSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { hashOf } from "../../core/util/hash.ts";
import { createMutex, type Mutex } from "../../core/util/mutex.ts";
import { withLock } from "../files/lock.ts";
import { makePrivateDir } from "../state/state.ts";
import { fields, type Git, joined } from "./git.ts";

export interface MainCheckout {
  git: Git;
  /** The repository's lock. Take it for any command that lists worktrees, as git fails on one that is half made. */
  withLock: Mutex;
}

export const INCLUDE_FILE = ".worktreeinclude";

/** The dispatcher holds the lock while it fetches. */
const LOCK_WAIT_MS = 3_600_000;

/** All processes that have the same `home` share one lock for each repository. */
export function mainCheckout(git: Git, home: string): MainCheckout {
  const inThisProcess = createMutex();
  let commonDir: string | undefined;
  async function lockPath(): Promise<string> {
    commonDir ??= realpathSync(resolve(git.cwd, await git.run(["rev-parse", "--git-common-dir"])));
    return join(makePrivateDir(join(home, "locks")), hashOf(commonDir));
  }
  return { git, withLock: (work) => inThisProcess(async () => withLock(await lockPath(), work, LOCK_WAIT_MS)) };
}

/** Makes a worktree at the commit `start`, with HEAD detached, and returns its real path. */
export async function addWorktree(main: MainCheckout, path: string, start: string, { checkout = true } = {}) {
  makePrivateDir(dirname(path));
  // With --force twice, it replaces git's record of an earlier worktree at this path whose folder was deleted.
  const flags = ["--quiet", "--force", "--force", "--detach", checkout ? "--checkout" : "--no-checkout"];
  await main.withLock(() => main.git.run(["worktree", "add", ...flags, "--", path, start]));
  return realpathSync(path);
}

/** Deletes a worktree with whatever it holds, and git's record of it. */
export async function deleteWorktree(main: MainCheckout, path: string): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  // `git worktree prune` would drop the records of the user's own worktrees too.
  await main.withLock(() => main.git.attempt(["worktree", "remove", "--force", "--force", "--", path]));
}

/**
 * Deletes a worktree unless that could lose work, and returns why it was kept, if it was.
 * `filesAreSaved` says that the caller has a copy of its files, so that only commits count.
 */
export async function deleteWorktreeIfSafe(main: MainCheckout, path: string, { filesAreSaved = false } = {}) {
  try {
    const reason = existsSync(path) ? await reasonToKeep(main.git, path, filesAreSaved) : undefined;
    if (!reason) await deleteWorktree(main, path);
    return reason;
  } catch (error) {
    return messageOf(error);
  }
}

/** The untracked files that the `.worktreeinclude` in `folder` lists, such as `.env`. `git` is at the checkout's top. */
export async function includedFiles(git: Git, folder = git.cwd): Promise<string[]> {
  const list = join(folder, INCLUDE_FILE);
  if (!existsSync(list)) return [];
  return fields(await git.run(["ls-files", "-z", "--others", "--ignored", `--exclude-from=${list}`]));
}

/** Copies those of the included files that git ignores into the worktree at `path`, apart from those at or below `spared`. */
export async function copyIgnoredIncludes(git: Git, path: string, spared: readonly string[] = []): Promise<void> {
  const isSpared = (name: string) => spared.some((one) => `${name}/`.startsWith(`${one}/`));
  const input = joined((await includedFiles(git)).filter((name) => !isSpared(name)));
  if (!input) return;
  const { stdout } = await git.attempt(["check-ignore", "-z", "--stdin"], { input });
  for (const name of fields(stdout)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    cpSync(join(git.cwd, name), join(path, name), { recursive: true, verbatimSymlinks: true });
    git.redactor.learnFile(join(git.cwd, name));
  }
}

/** The work that deleting the worktree at `path` could lose. */
export async function reasonToKeep(git: Git, path: string, filesAreSaved: boolean): Promise<string | undefined> {
  const inside = (...args: string[]) => git.run(["-C", path, "-c", "core.fsmonitor=false", ...args]);
  if (existsSync(resolve(path, await inside("rev-parse", "--git-path", "locked")))) return "it is locked";
  const status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
  if (!filesAreSaved && (await inside(...status))) return "it has uncommitted changes";
  // A commit that HEAD has moved away from is only in the worktree's reflog, which is deleted with the worktree.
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
