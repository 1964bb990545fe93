// Lets `gaffer --resume <id>` find a session that ran in one of the repository's worktrees.
import { join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { isInside } from "../../platform/files/files.ts";
import { gitTopOf, mainCheckoutAt } from "../../platform/git/layout.ts";
import { nameOf, worktreesOf } from "../../platform/git/session-worktree.ts";
import { findSession } from "../../platform/state/sessions.ts";
import { folderOf, workspacesIn } from "../../platform/state/workspaces.ts";
import { workspaceAt } from "../../sdk/resolve-options.ts";
import type { WorktreeRequest } from "./index.ts";

/** Undefined if the current folder has such a session, or no worktree has. `id` is whatever --resume takes. */
export function worktreeOfSession(id: string): WorktreeRequest | undefined {
  const { env } = process;
  const hasSession = (folder: string) => orUndefined(() => findSession(env, folder, id)) !== undefined;
  const cwd = workspaceAt(process.cwd());
  const top = gitTopOf(cwd);
  const main = top && mainCheckoutAt(top);
  if (!main || hasSession(cwd)) return undefined;

  const worktrees = worktreesOf(env, main);
  const folders = workspacesIn(env).flatMap((workspace) => folderOf(workspace) ?? []);
  const found = folders.find((folder) => isInside(worktrees, folder) && hasSession(folder));
  if (!found) return undefined;
  const [worktree = "", ...below] = relative(worktrees, found).split("/");
  return { name: nameOf(worktree), subfolder: join(...below) };
}
