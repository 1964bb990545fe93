// Symbolic links that work in this worktree and in no other checkout of its commit.
import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isInside, isInsideAny } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import { temporaryFolders } from "../../platform/sandbox/policy/writable-folders.ts";
import type { IssueWorkspace } from "./worktree.ts";

/** Those that name the worktree by its full path, or lead to something in a temporary folder. */
export function localLinksAmong(workspace: IssueWorkspace, changes: readonly Change[]): string[] {
  const temporary = temporaryFolders(workspace.context.env).map(realPath);
  const isLocal = (path: string) => {
    const link = join(workspace.path, path);
    if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
    const written = readlinkSync(link);
    const target = resolve(dirname(link), written);
    if (isInside(workspace.path, target)) return isAbsolute(written);
    return existsSync(target) && isInsideAny(temporary, realPath(dirname(target)));
  };
  return changes.filter(({ path, after }) => after && isLocal(path)).map(({ path }) => path);
}
