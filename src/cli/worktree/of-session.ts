// Lets `gaffer --resume <id>` find a session that ran in one of the repository's worktrees.
import { join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isInside, readStart } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { gitTopOf } from "../../platform/git/layout.ts";
import { mainCheckoutAt, nameOf, SESSION_WORKTREES } from "../../platform/git/session-worktree.ts";
import { parseLog } from "../../platform/state/log-file.ts";
import { gafferHome, workspaceHome } from "../../platform/state/state.ts";
import { workspaceAt } from "../../sdk/resolve-options.ts";
import type { WorktreeRequest } from "./index.ts";

const HEADER_BYTES = 64 * 1024;

/** `id` may be the start of one. Undefined if the current folder has such a session, or no worktree has. */
export function worktreeOfSession(id: string): WorktreeRequest | undefined {
  const { env } = process;
  const cwd = workspaceAt(process.cwd());
  const logsIn = (workspace: string) =>
    entriesOf(join(workspace, "sessions"))
      .filter(({ name }) => name.startsWith(id))
      .map(({ parentPath, name }) => join(parentPath, name, "log.jsonl"));
  if (logsIn(workspaceHome(env, cwd)).length > 0) return undefined;
  const top = gitTopOf(cwd);
  const main = top && mainCheckoutAt(top);
  if (!main) return undefined;

  // The worktree may have been removed since, so only a log's header says where its session ran.
  const worktrees = realPath(join(workspaceHome(env, main), SESSION_WORKTREES));
  const workspaces = entriesOf(join(gafferHome(env), "workspaces"));
  for (const log of workspaces.flatMap(({ parentPath, name }) => logsIn(join(parentPath, name)))) {
    const header = orUndefined(() => parseLog(readStart(log, HEADER_BYTES), log)[0]);
    if (header?.type !== "session" || !isInside(worktrees, header.cwd)) continue;
    const [folder = "", ...below] = relative(worktrees, header.cwd).split("/");
    return { name: nameOf(folder), subfolder: join(...below) };
  }
  return undefined;
}
