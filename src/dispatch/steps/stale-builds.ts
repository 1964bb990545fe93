// Python and Cargo tell by a file's time whether what they compiled from it is current. A worker that puts a backup
// in a file's place brings back its old time too, and the checks would then test code that the commit lacks.
import { lstatSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../platform/files/real-path.ts";
import { fields } from "../../platform/git/git.ts";
import type { WorktreeContent } from "./content.ts";
import { discard } from "./inventory.ts";
import type { IssueWorkspace, Worktree } from "./worktree.ts";

const BYTECODE = /(^|\/)__pycache__\/([^/]+\.pyc)?$/;

/** Call it when git's index lists the work. */
export async function outdateStaleBuilds(
  workspace: IssueWorkspace,
  worktree: Worktree,
  content: WorktreeContent,
): Promise<void> {
  const extras = await content.extras();
  discard(
    workspace,
    extras.filter((path) => BYTECODE.test(path)),
  );
  const stamped = { ...worktree.installed, ...worktree.generated };
  for (const name of fields(await workspace.git.run(["ls-files", "-z"]))) {
    const path = join(workspace.path, name);
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (!stat?.isFile() || stat.ctimeMs <= worktree.readyAt || stat.mtimeMs >= stat.ctimeMs) continue;
    if (!Object.hasOwn(stamped, name) && realPath(path) === path) utimesSync(path, stat.atime, stat.ctime);
  }
}
