// Lets `gaffer --resume <id>` find a session that ran in one of the repository's worktrees.
import { join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isInside, readStart } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { gitTopOf, mainCheckoutAt } from "../../platform/git/layout.ts";
import { nameOf } from "../../platform/git/session-worktree.ts";
import { parseLog } from "../../platform/state/log-file.ts";
import { findSession } from "../../platform/state/sessions.ts";
import { gafferHome, SESSION_WORKTREES, workspaceHome } from "../../platform/state/state.ts";
import { workspaceAt } from "../../sdk/resolve-options.ts";
import type { WorktreeRequest } from "./index.ts";

const HEADER_BYTES = 64 * 1024;

/** Undefined if the current folder has such a session, or no worktree has. `id` is whatever --resume takes. */
export function worktreeOfSession(id: string): WorktreeRequest | undefined {
  const { env } = process;
  const hasSession = (folder: string) => orUndefined(() => findSession(env, folder, id)) !== undefined;
  const cwd = workspaceAt(process.cwd());
  const top = gitTopOf(cwd);
  const main = top && mainCheckoutAt(top);
  if (!main || hasSession(cwd)) return undefined;

  const worktrees = realPath(join(workspaceHome(env, main), SESSION_WORKTREES));
  const folders = pathsIn(join(gafferHome(env), "workspaces")).flatMap((workspace) => folderOf(workspace) ?? []);
  const found = folders.find((folder) => isInside(worktrees, folder) && hasSession(folder));
  if (!found) return undefined;
  const [worktree = "", ...below] = relative(worktrees, found).split("/");
  return { name: nameOf(worktree), subfolder: join(...below) };
}

const pathsIn = (folder: string) => entriesOf(folder).map(({ name }) => join(folder, name));

/** A worktree may have been removed since, so only a log's header says where its sessions ran. */
function folderOf(workspace: string): string | undefined {
  for (const session of pathsIn(join(workspace, "sessions"))) {
    const log = join(session, "log.jsonl");
    const header = orUndefined(() => parseLog(readStart(log, HEADER_BYTES), log)[0]);
    if (header?.type === "session") return header.cwd;
  }
  return undefined;
}
