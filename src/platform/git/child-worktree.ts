// What can be told of a child's worktree from the disk alone, once its session has ended or was killed.
import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { messageOf, orUndefined } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import { bytesAt, CLOCK_LAG_MS, type FileState, isRegularVersion, statAt } from "../checkpoints/file-state.ts";
import { inSlices, walk } from "../checkpoints/listing.ts";
import { readableName } from "../files/file-names.ts";
import { isInside, isInsideAny, readText } from "../files/files.ts";
import { realPath } from "../files/real-path.ts";
import { isCacheAmongPackages } from "../files/tool-folders.ts";
import type { Processes } from "../process/spawn.ts";
import { type Git, gitIn, namesFrom } from "./git.ts";
import { mainCheckoutAt } from "./layout.ts";
import { inGitFolder, newFilesIn, setUpBefore } from "./session-worktree.ts";
import { reasonToKeep } from "./worktree.ts";

/** In a session's state: the folder of its children's worktrees. */
export const CHILD_WORKTREES = "worktrees";

/** In the worktree's git folder. It lists the folders of packages, and is written when their copy is complete. */
const PACKAGES_FILE = "gaffer-packages";
const MAX_NAMED = 3;
const OWNER_MAY_RUN = 0o100;

/** `folders` are from the top of the worktree. */
export async function markPackagesCopied(path: string, folders: readonly string[]): Promise<void> {
  writeFileSync(inGitFolder(path, PACKAGES_FILE), JSON.stringify({ version: 1, folders }));
  // A write in the same tick of the file system's clock would pass for a part of the copy.
  await setTimeout(CLOCK_LAG_MS);
}

/** The copied folders of packages in which nothing but caches has been written since. */
export async function untouchedPackages(path: string): Promise<string[]> {
  const file = inGitFolder(path, PACKAGES_FILE);
  if (existsSync(inGitFolder(path, "locked"))) return [];
  const isCopied = setUpBefore(path, PACKAGES_FILE);
  const names: string[] = orUndefined(() => JSON.parse(readText(file, Number.POSITIVE_INFINITY) ?? "").folders) ?? [];
  const untouched: string[] = [];
  for (const folder of names.map((name) => join(path, name))) {
    // The child may have put a link in the way, which could lead to the checkout's own packages.
    const isOwn = existsSync(folder) && realPath(folder) === folder && isInside(path, folder);
    if (isOwn && (await holdsOnly(folder, isCopied))) untouched.push(folder);
  }
  return untouched;
}

async function holdsOnly(folder: string, isCopied: (file: FileState) => boolean): Promise<boolean> {
  for await (const file of inSlices(walk(folder, (inner) => isCacheAmongPackages(basename(inner))))) {
    const state = statAt(file);
    if (state && !isCopied(state)) return false;
  }
  return true;
}

/** Why the worktree must stay. Undefined if it holds no work. `packages` are its untouched ones. */
export async function workInChildWorktree(processes: Processes, path: string, packages: readonly string[]) {
  try {
    const main = mainCheckoutAt(path);
    if (!main || !existsSync(main)) return "its repository is gone";
    const git = gitIn(processes, path);
    const differing = (...against: string[]) =>
      namesFrom(git, ["diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", ...against, "--"]);
    const [staged, unstaged] = [await differing("--cached"), await differing()];
    if (staged.some((name) => unstaged.includes(name))) return "it has staged changes that its files lack";
    const untracked = (await newFilesIn(processes, path, main)).filter(
      (name) => !isInsideAny(packages, join(path, name)),
    );
    const work: string[] = [];
    for (const name of new Set([...staged, ...unstaged, ...untracked])) {
      if (!isSameFile(join(path, name), join(main, name)) && !(await isCommittedSince(git, name))) work.push(name);
      if (work.length === MAX_NAMED) break;
    }
    if (work.length > 0) return `it has changes that were not applied, as in ${listOf(work.map(readableName))}`;
    return await reasonToKeep(git, path, true);
  } catch (error) {
    return messageOf(error);
  }
}

/** Also true if neither exists. */
function isSameFile(one: string, other: string): boolean {
  const [first, second] = [statAt(one), statAt(other)];
  if (!first || !second) return first === second;
  const [bytes, otherBytes] = [bytesAt(one, first), bytesAt(other, second)];
  const isSameKind = isRegularVersion(first) === isRegularVersion(second);
  const isSameMode = (first.mode & OWNER_MAY_RUN) === (second.mode & OWNER_MAY_RUN);
  return isSameKind && isSameMode && otherBytes !== undefined && bytes?.equals(otherBytes) === true;
}

/** Whether a branch has gained this very file. An earlier commit does not count: to go back to it may be the work. */
async function isCommittedSince(git: Git, name: string): Promise<boolean> {
  const state = statAt(join(git.cwd, name));
  if (!state || !isRegularVersion(state)) return false;
  const mode = state.mode & OWNER_MAY_RUN ? "100755" : "100644";
  const blob = await git.run(["hash-object", "--", name]);
  const listing = ["log", "--format=", "--raw", "--no-abbrev", "--no-renames", "--full-history"];
  const changes = await git.run([...listing, "--branches", "--not", "HEAD", "--", `:(literal)${name}`]);
  return new RegExp(`^:\\d+ ${mode} \\w+ ${blob} `, "m").test(changes);
}
