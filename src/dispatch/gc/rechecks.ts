// What a recheck leaves if it is killed. It only merges two commits of the forge, so it holds no one's work.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../platform/files/files.ts";
import { commitOf } from "../../platform/git/git.ts";
import { deleteWorktree } from "../../platform/git/worktree.ts";
import { issueFolder, worktreePathOf } from "../folders.ts";
import type { Job } from "../job.ts";
import { recheckName } from "../steps/recheck.ts";
import { type GcContext, underLock } from "./context.ts";
import { type Finding, keptFiles, needlessFiles } from "./finding.ts";
import { deleteBranch, userOf } from "./refs.ts";

const REASON = "a recheck left it behind";

export async function* recheckRemains(context: GcContext, job: Job, hasBranch: boolean): AsyncGenerator<Finding> {
  const { home, repository } = context;
  const { git, withLock } = repository;
  const folder = issueFolder(home, recheckName(job.issue.id));
  const worktree = worktreePathOf(home, recheckName(job.issue.id));
  const branch = { kind: "branch", name: recheckName(job.branch) } as const;
  // The folder itself stays, since a recheck may be waiting for the lock in it.
  const files = () => entriesOf(folder).flatMap(({ name }) => (name.startsWith("lock") ? [] : join(folder, name)));
  if (!existsSync(folder) || (!hasBranch && !existsSync(worktree) && files().length === 0)) return;

  yield* underLock(context, job, folder, keptFiles("scratch", folder, "a recheck is using it"), async function* () {
    if (existsSync(worktree))
      yield { ...keptFiles("worktree", worktree, REASON), remove: () => deleteWorktree(repository, worktree) };
    if (files().length > 0) yield needlessFiles("scratch", folder, REASON, files());
    const ref = `refs/heads/${branch.name}`;
    const tip = await commitOf(git, ref);
    if (!tip) return;
    const user = await withLock(() => userOf(git, branch.name));
    const lastMove = await git.run(["log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gs", ref, "--"]);
    if (user && user !== worktree) yield { ...branch, reason: `it is checked out in ${user}` };
    else if (!lastMove.startsWith("gaffer: ")) yield { ...branch, reason: "someone else has moved it" };
    else yield { ...branch, reason: REASON, remove: () => deleteBranch(repository, branch.name, tip) };
  });
}
