// The worktrees that `gaffer --worktree` makes: where they are, and when one holds no work and may go.
import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import { bytesAt, type FileState, isFolderVersion, statAt } from "../checkpoints/file-state.ts";
import { inSlices, walk } from "../checkpoints/listing.ts";
import { readableName } from "../files/file-names.ts";
import { readText } from "../files/files.ts";
import { tryLock } from "../files/lock.ts";
import { realPath } from "../files/real-path.ts";
import { isCacheFile, isCacheName, isDependency, toolFolder } from "../files/tool-folders.ts";
import type { Environment, Processes } from "../process/spawn.ts";
import { gafferHome, SESSION_WORKTREES, workspaceHome } from "../state/state.ts";
import { hasOpenSessionInside } from "../state/workspaces.ts";
import { commitOf, type Git, gitIn, namesFrom } from "./git.ts";
import { layoutOf, mainCheckoutAt } from "./layout.ts";
import { deleteWorktree, mainCheckout, reasonToKeep } from "./worktree.ts";

/**
 * In the worktree's git folder. It is written when the worktree is complete, so any newer file is someone's work. It
 * lists the older files that are work too.
 */
const READY_FILE = "gaffer-ready";
/** The first entry of a branch's reflog. Gaffer deletes no branch that lacks it. */
const BRANCH_MADE = "gaffer: made for a session's worktree";
const MAX_NAMED = 3;
const SUBMODULE_MODE = "160000";

export const branchFor = (name: string) => `worktree-${name}`;
export const folderFor = (name: string) => name.replaceAll("/", "+");
export const nameOf = (path: string) => basename(path).replaceAll("+", "/");

/** The folder of a repository's session worktrees, by its real path. `main` is the top of its main checkout. */
export function worktreesOf(env: Environment, main: string): string {
  return realPath(join(workspaceHome(env, main), SESSION_WORKTREES));
}

/** Held for as long as a session uses the worktree. git allows no branch, and so no worktree, whose name ends so. */
export const tryWorktreeLock = (path: string) => tryLock(`${path}.lock`);

export const inGitFolder = (path: string, name: string) => join(layoutOf(path)?.own ?? join(path, ".git"), name);

const readyFileOf = (path: string) => inGitFolder(path, READY_FILE);
export const isReady = (path: string) => existsSync(readyFileOf(path));
export const markReady = (path: string, work: string[]) => writeFileSync(readyFileOf(path), JSON.stringify(work));

/**
 * Gives a test of whether a file is as the worktree's set-up left it. `mark` is the file that was written when the
 * set-up ended. A file that is older than the worktree fails the test too: it came in a folder that was moved there.
 */
export function setUpBefore(path: string, mark: string): (file: FileState) => boolean {
  // git writes `commondir` once, as it makes the worktree. A chmod of the repository would move the `changedAt` of both.
  const from = statAt(inGitFolder(path, "commondir"))?.modifiedAt ?? Number.POSITIVE_INFINITY;
  const to = statAt(inGitFolder(path, mark))?.modifiedAt ?? 0;
  return ({ changedAt }) => from <= changedAt && changedAt <= to;
}

export async function makeBranch(git: Git, branch: string, commit: string): Promise<void> {
  await git.run(["update-ref", "--create-reflog", "-m", BRANCH_MADE, `refs/heads/${branch}`, commit, ""]);
}

/** The branch that a worktree is on. Undefined if its HEAD is detached. */
export async function branchAt(git: Git): Promise<string | undefined> {
  return (await git.run(["branch", "--show-current"])) || undefined;
}

/** Why the worktree must stay. Undefined if it holds no work. The caller has its lock. */
export async function workIn(processes: Processes, path: string): Promise<string | undefined> {
  try {
    const main = mainCheckoutAt(path);
    if (!main || !existsSync(main)) return "its repository is gone";
    if (hasOpenSessionInside(processes.env, path)) return "a session is open there";
    const git = gitIn(processes, path);
    const branch = branchFor(nameOf(path));
    if (await git.run(["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=none"])) {
      return "it has uncommitted changes";
    }
    const files = await newFilesIn(processes, path, main);
    if (files.length > 0) return `it has files that no commit holds: ${listOf(files.map(readableName), MAX_NAMED)}`;
    if ((await branchAt(git)) !== branch) return `it has left the branch ${branch}`;
    const elsewhere = [`--exclude=${branch}`, "--branches", (await commitOf(gitIn(processes, main), "HEAD")) ?? []];
    const unmerged = await git.run(["rev-list", "-1", "HEAD", "--not", ...elsewhere.flat()]);
    return unmerged ? "it has commits that no other branch has" : await reasonToKeep(git, path, true);
  } catch (error) {
    return messageOf(error);
  }
}

/** Removes a worktree in which `workIn` found nothing, with its branch. */
export async function removeSessionWorktree(processes: Processes, path: string): Promise<void> {
  const git = gitIn(processes, mainCheckoutAt(path) ?? path);
  const branch = branchFor(nameOf(path));
  const repository = mainCheckout(git, gafferHome(processes.env));
  const tip = await commitOf(gitIn(processes, path), "HEAD");
  await deleteWorktree(repository, path);
  const { stdout } = await git.attempt(["reflog", "show", "--format=%gs", `refs/heads/${branch}`, "--"]);
  // With the commit given, git refuses if the branch has moved meanwhile.
  if (tip && stdout.endsWith(`${BRANCH_MADE}\n`)) await git.attempt(["update-ref", "-d", `refs/heads/${branch}`, tip]);
}

/** Untracked and ignored files that the worktree's set-up did not write, and that `main` has no copy of. */
export async function newFilesIn(processes: Processes, top: string, main: string): Promise<string[]> {
  const nameIn = (path: string) => path.slice(top.length + 1);
  const isFromSetUp = setUpBefore(top, READY_FILE);
  const olderWork = new Set<string>(JSON.parse(readText(readyFileOf(top), Number.POSITIVE_INFINITY) || "[]"));
  const isCache = (folder: string) =>
    isDependency(nameIn(dirname(folder))) ? isCacheName(basename(folder)) : toolFolder(top, nameIn(folder)) === "cache";
  const found: string[] = [];
  for (const entry of await untrackedIn(processes, top)) {
    for await (const path of inSlices(isFolderVersion(statAt(entry)) ? walk(entry, isCache) : [entry])) {
      const name = nameIn(path);
      const state = statAt(path);
      if (!state || (isFromSetUp(state) && !olderWork.has(name)) || isCacheFile(name)) continue;
      const original = statAt(`${main}/${name}`);
      const originalBytes = original?.size === state.size ? bytesAt(`${main}/${name}`, original) : undefined;
      if (!originalBytes || !bytesAt(path, state)?.equals(originalBytes)) found.push(name);
    }
  }
  return found;
}

/** The files and folders that git does not track. git lists none inside a submodule, whether it is filled or empty. */
async function untrackedIn(processes: Processes, top: string): Promise<string[]> {
  const git = gitIn(processes, top);
  const names = await namesFrom(git, ["ls-files", "-z", "--others", "--directory"]);
  const paths = names.map((name) => `${top}/${name.replace(/\/$/, "")}`);
  for (const entry of await namesFrom(git, ["ls-files", "-z", "--stage"])) {
    if (!entry.startsWith(SUBMODULE_MODE)) continue;
    const submodule = `${top}/${entry.slice(entry.indexOf("\t") + 1)}`;
    paths.push(...(existsSync(join(submodule, ".git")) ? await untrackedIn(processes, submodule) : [submodule]));
  }
  return paths;
}
