// The set-up of a new worktree, before any worker has been in it.
import { fields, joined } from "../../platform/git/git.ts";
import { commitIn, contentOf } from "./content.ts";
import { restoreProtected } from "./protection.ts";
import { describePrepared } from "./rebuild.ts";
import { throwIfLoginIsNeeded, withholdsLogins } from "./registry-logins.ts";
import { runPreparation, setUpOf, writtenSince } from "./set-up.ts";
import { type IssueWorkspace, resetGitFiles, saveIndex, type Worktree } from "./worktree.ts";

export async function setUp(workspace: IssueWorkspace, worktree: Worktree, signal: AbortSignal): Promise<void> {
  const preparation = setUpOf(workspace);
  if (!preparation) return;
  workspace.context.onActivity(worktree.id, `set-up: ${preparation.command}`);
  const { head, fetched = head } = worktree;
  // A set-up gets registry logins only without a worker's files, so earlier work is taken out while it runs. The gate
  // runs it again if that work needs it.
  const takenOut = withholdsLogins(workspace) ? await removableWork(workspace, fetched, head) : [];
  await restoreFiles(workspace, worktree, fetched, takenOut);
  const content = await contentOf(workspace, worktree);
  const before = await content.snapshot();
  const registries = head === fetched || takenOut.length > 0;
  const failure = await runPreparation(workspace, preparation, { signal, registries });
  if (failure && !registries) throwIfLoginIsNeeded(workspace, failure);
  if (failure && !commitIn(worktree)) throw new Error(failure);
  worktree.generated = await writtenSince(workspace, content, before);
  await content.snapshot();
  // If there is earlier work, it may be the cause, so the worker is told and can fix it.
  if (failure) worktree.setUpFailure = failure;
  else worktree.prepared = await describePrepared(workspace, worktree, content);
  await restoreFiles(workspace, worktree, head, takenOut);
  if (takenOut.length > 0) await restoreProtected(workspace, worktree);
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
