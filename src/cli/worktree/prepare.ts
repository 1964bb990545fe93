// Makes a session's worktree, or finds the one that an earlier session kept.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import { removeTree } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { commitOf, type Git, gitIn } from "../../platform/git/git.ts";
import { layoutOf } from "../../platform/git/layout.ts";
import { branchFor, isReady, makeBranch, markReady, newFilesIn } from "../../platform/git/session-worktree.ts";
import { openTrees } from "../../platform/git/trees/index.ts";
import { addWorktree, copyIgnoredIncludes, deleteWorktree, mainCheckout } from "../../platform/git/worktree.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { gafferHome, temporaryState } from "../../platform/state/state.ts";
import { type OwnPackages, packagesFor } from "../../verification/index.ts";
import { inform, warn } from "../output.ts";

interface Place {
  /** The top of the checkout in which the user started. */
  top: string;
  path: string;
  name: string;
}

export async function prepareWorktree(processes: Processes, place: Place): Promise<OwnPackages> {
  const { top, path, name } = place;
  const git = gitIn(processes, top);
  const isNew = !existsSync(path);
  if (isNew) await checkOut(processes, git, place);
  else if (layoutOf(path)?.shared !== layoutOf(top)?.shared || !existsSync(layoutOf(path)?.own ?? "")) {
    throw new UsageError(`${path} is no longer a worktree of this repository. Move it away, or choose another name.`);
  }
  inform(`Working in the worktree ${name}: ${path}`);

  const state = temporaryState(processes.env);
  const trees = await openTrees(processes, top, state, async () => false);
  const packages = await packagesFor(trees, path).finally(state.close);
  if (isReady(path) || top === path) return packages;
  // A start that was cut off may have left a part of a folder, and someone may have worked there since.
  for (const folder of isNew ? [] : packages.folders) {
    // A link on the way could lead to the checkout's own packages.
    if (realPath(join(path, folder)) === join(realPath(path), folder)) removeTree(join(path, folder));
  }
  const work = isNew ? [] : await newFilesIn(processes, path, top);
  if (packages.folders.length > 0) inform(`Copying ${listOf(packages.folders)}…`);
  await packages.copy().catch((error) => warn(messageOf(error)));
  await copyIgnoredIncludes(git, path, [...packages.folders, ...work]);
  markReady(path, work);
  return packages;
}

/** A branch of that name is used as it is. Otherwise it starts at the checkout's HEAD. */
async function checkOut(processes: Processes, git: Git, { top, path, name }: Place): Promise<void> {
  const branch = branchFor(name);
  const existing = await commitOf(git, `refs/heads/${branch}`);
  const start = existing ?? (await commitOf(git, "HEAD"));
  if (!start) throw new UsageError(`--worktree needs a commit to start from, and ${top} has none. Commit first.`);
  const repository = mainCheckout(git, gafferHome(processes.env));
  try {
    await addWorktree(repository, path, start);
    if (!existing) await makeBranch(git, branch, start);
    await repository.withLock(() => gitIn(processes, path).run(["switch", "--quiet", "--no-guess", branch]));
  } catch (error) {
    await deleteWorktree(repository, path);
    throw new UsageError(`The worktree ${name} could not be made. ${messageOf(error)}`);
  }
  if (existing) inform(`The branch ${branch} exists, so the work goes on from it.`);
  else if (await git.run(["status", "--porcelain", "--untracked-files=no"])) {
    warn("The worktree starts at your last commit, without your uncommitted changes.");
  }
  if (existsSync(join(path, ".gitmodules")))
    warn('Its submodules are empty. "git submodule update --init" fills them.');
}
