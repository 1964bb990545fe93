// Finds git repositories and their internal files on disk, without running git.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isInside } from "../../../platform/files/files.ts";
import type { Locations } from "../policy.ts";
import type { Target } from "../rules/path-rules.ts";

/**
 * git treats any folder with a HEAD file as a repository and obeys its config, which ordinary edits could have written.
 */
export function inBareRepository(folder: string): boolean {
  if (existsSync(join(folder, ".git", "HEAD"))) return false;
  return existsSync(join(folder, "HEAD")) || (folder !== dirname(folder) && inBareRepository(dirname(folder)));
}

/** Whether the path is part of a repository's own records, which no checkpoint can bring back. */
export function inGitFolder({ named, real }: Target, { cwd, checkouts }: Locations): boolean {
  const { gitFolder, own } = checkouts();
  return [named, real].some((path) => {
    // Some tools keep worktrees inside the git folder.
    const isOwn = isInside(own, path) && gitFolder !== undefined && isInside(gitFolder, own) && isInside(own, cwd);
    if (gitFolder !== undefined && isInside(gitFolder, path) && !isOwn) return true;
    return /(^|\/)\.git(\/|$)/i.test(isOwn ? path.slice(own.length) : path);
  });
}
