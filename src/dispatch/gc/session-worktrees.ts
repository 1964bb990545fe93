// The worktrees that `gaffer --worktree` has kept.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf } from "../../platform/files/files.ts";
import { removeSessionWorktree, tryWorktreeLock, workIn } from "../../platform/git/session-worktree.ts";
import { createProcesses, type Environment } from "../../platform/process/spawn.ts";
import { SESSION_WORKTREES } from "../../platform/state/state.ts";
import { type Finding, keptFiles } from "./finding.ts";

export async function* sessionWorktrees(env: Environment, workspace: string, keepMs: number): AsyncGenerator<Finding> {
  const folders = entriesOf(join(workspace, SESSION_WORKTREES)).filter(({ name }) => !/\.lock(\.|$)/.test(name));
  for (const { parentPath, name } of folders.filter((entry) => entry.isDirectory())) {
    const path = realpathSync(join(parentPath, name));
    const lock = tryWorktreeLock(path);
    if ("heldBy" in lock) {
      yield keptFiles("worktree", path, "a session is open there");
      continue;
    }
    const processes = createProcesses(env);
    const remove = () => removeSessionWorktree(processes, path);
    try {
      const isRecent = Date.now() - (statAt(path)?.modifiedAt ?? 0) < keepMs;
      const why = (await workIn(processes, path)) ?? (isRecent && "it was used recently");
      yield why ? keptFiles("worktree", path, why) : { ...keptFiles("worktree", path, "it holds no work"), remove };
    } finally {
      lock.release();
      await processes.close();
    }
  }
}
