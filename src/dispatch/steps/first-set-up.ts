// The set-up of a new worktree, before any worker has been in it.
import { fields, joined } from "../../platform/git/git.ts";
import { commitIn, contentOf } from "./content.ts";
import { BoardFault } from "./context.ts";
import { couldChangeHooks, keepHooks, usersHooks } from "./hook-files.ts";
import { isManifest } from "./installers/index.ts";
import { withPrivateGit } from "./private-git.ts";
import { restoreProtected } from "./protection.ts";
import { describePrepared } from "./rebuild.ts";
import { throwIfLoginIsNeeded, withholdsLogins } from "./registry-logins.ts";
import { type Preparing, runSetUp, type SetUp, setUpOf, writtenSince } from "./set-up.ts";
import { type IssueWorkspace, resetGitFiles, saveIndex, type Worktree } from "./worktree.ts";

/** It also finds the hooks that a commit runs, since the set-up may be what installs them. */
export async function setUp(workspace: IssueWorkspace, worktree: Worktree, signal: AbortSignal): Promise<void> {
  const { head, fetched = head } = worktree;
  const hooks = await usersHooks(workspace);
  const work = head === fetched ? [] : await removableWork(workspace, fetched, head);
  if (!hooks && !(await setUpOf(workspace)) && !work.some(isManifest)) return;
  // A set-up gets registry logins only without a worker's files, and the hooks must be the base's. So earlier work is
  // taken out while it runs. The gate runs it again if that work needs it.
  const isInTheWay = withholdsLogins(workspace) || (await couldChangeHooks(workspace, fetched, work, hooks));
  const takenOut = isInTheWay ? work : [];
  await restoreFiles(workspace, worktree, fetched, takenOut);
  const planned = await setUpOf(workspace);
  if (planned) {
    const preparing = { workspace, worktree, content: await contentOf(workspace, worktree), signal };
    const registries = head === fetched || takenOut.length > 0;
    await runFirst(preparing, planned, isInTheWay ? [] : work, registries);
  } else if (hooks) {
    await withPrivateGit(workspace, worktree, () => keepHooks(workspace, worktree));
  }
  await restoreFiles(workspace, worktree, head, takenOut);
  if (takenOut.length > 0) await restoreProtected(workspace, worktree);
}

/** `work` are the paths of earlier work that is in the worktree, and can be taken out. */
async function runFirst(preparing: Preparing, planned: SetUp, work: string[], registries: boolean): Promise<void> {
  const { workspace, worktree, content } = preparing;
  const before = await content.snapshot();
  const afterwards = () => keepHooks(workspace, worktree);
  const failure = await runSetUp(preparing, planned, { registries, afterwards });
  if (failure && registries) throw faultOf(planned, failure);
  if (failure) {
    throwIfLoginIsNeeded(workspace, failure);
    if (work.length > 0) await throwIfBaseFails(preparing, work);
    // The work of this issue's blockers is the cause, and other issues do not have that.
    if (!commitIn(worktree)) throw new Error(failure);
  }
  // `content` holds this very object, and leaves these files out from now on.
  Object.assign(worktree.generated, await writtenSince(workspace, content, before));
  await content.snapshot();
  // If there is earlier work, it may be the cause, so the worker is told and can fix it.
  if (failure) worktree.setUpFailure = failure;
  else worktree.prepared = await describePrepared(workspace, worktree, content);
}

/** Otherwise a registry's outage would send a worker to every open pull request. */
async function throwIfBaseFails(preparing: Preparing, work: string[]): Promise<void> {
  const { workspace, worktree } = preparing;
  await restoreFiles(workspace, worktree, worktree.fetched ?? worktree.base, work);
  const planned = await setUpOf(workspace);
  const failure = planned && (await runSetUp(preparing, planned));
  if (failure) throw faultOf(planned, failure);
  await restoreFiles(workspace, worktree, worktree.head, work);
  await restoreProtected(workspace, worktree);
}

function faultOf({ isDetected }: SetUp, failure: string): BoardFault {
  const way = isDetected
    ? "Mend that, or give your own command with --setup, or install nothing with --setup none."
    : "Mend that, or change the command in --setup or dispatch.setup.";
  return new BoardFault(`The set-up fails on the base, before any work. ${way}\n${failure}`);
}

/** The paths in which two commits differ. None if one is a submodule, whose files `git restore` would leave. */
async function removableWork({ git }: IssueWorkspace, fetched: string, head: string): Promise<string[]> {
  const entries = fields(await git.run(["diff-tree", "-r", "-z", "--no-renames", fetched, head]));
  if (entries.some((entry) => /^:(\d+ )?160000 /.test(entry))) return [];
  return entries.filter((_, at) => at % 2 === 1);
}

async function restoreFiles(
  workspace: IssueWorkspace,
  worktree: Worktree,
  commit: string,
  paths: string[],
): Promise<void> {
  if (paths.length === 0) return;
  resetGitFiles(workspace, worktree);
  const where = ["--staged", "--worktree", "--ignore-skip-worktree-bits"];
  await workspace.git.run(
    ["restore", `--source=${commit}`, ...where, "--pathspec-from-file=-", "--pathspec-file-nul"],
    {
      input: joined(paths.map((path) => `:(literal)${path}`)),
    },
  );
  saveIndex(workspace, worktree);
}
