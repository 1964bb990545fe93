// The worktrees that `gaffer --worktree` has kept.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf } from "../../platform/files/files.ts";
import { removeSessionWorktree, tryWorktreeLock, workIn } from "../../platform/git/session-worktree.ts";
import { createProcesses, type Environment } from "../../platform/process/spawn.ts";
import { guardedIfNeeded } from "../../platform/sandbox/sandboxed-folders.ts";
import { SESSION_WORKTREES } from "../../platform/state/state.ts";
import { type Finding, keptFiles } from "./finding.ts";

export const NO_SANDBOX = "sandboxed commands have run there, and there is no sandbox in which to look at it";

export async function* sessionWorktrees(env: Environment, workspace: string, keepMs: number): AsyncGenerator<Finding> {
  const folders = entriesOf(join(workspace, SESSION_WORKTREES)).filter(({ name }) => !/\.lock(\.|$)/.test(name));
  for (const { parentPath, name } of folders.filter((entry) => entry.isDirectory())) {
    const path = realpathSync(join(parentPath, name));
    const lock = tryWorktreeLock(path);
    if ("heldBy" in lock) {
      yield keptFiles("worktree", path, "a session is open there");
      continue;
    }
    const plain = createProcesses(env);
    try {
      let unguarded: string | undefined;
      const processes = await guardedIfNeeded(plain, { cwd: path, warn: () => (unguarded = NO_SANDBOX) });
      const remove = () => removeSessionWorktree(processes, path);
      const isRecent = Date.now() - (statAt(path)?.modifiedAt ?? 0) < keepMs;
      const why = unguarded ?? (await workIn(processes, path)) ?? (isRecent && "it was used recently");
      yield why ? keptFiles("worktree", path, why) : { ...keptFiles("worktree", path, "it holds no work"), remove };
    } finally {
      lock.release();
      await plain.close();
    }
  }
}
