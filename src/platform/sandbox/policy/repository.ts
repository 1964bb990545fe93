// Finds the parts of a git repository that the sandbox protects. It reads git's files, and never runs git.
import { existsSync, readdirSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { pathsIn } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import { foldersIn, type GitLayout, linkedWorktrees, mainCheckouts } from "../../git/layout.ts";
import { type AccessRule, rulesOf } from "./access-rules.ts";

export function repositoryRules({ top, own, shared, standIns }: GitLayout): AccessRule[] {
  const guarded = [standIns, ...pathsIn(shared, ["hooks", "config", "config.worktree", "worktrees"])];
  const elsewhere = shared === join(top, ".git") ? [] : [join(top, ".git"), shared];
  const ofSubmodules = submoduleRecords(own).flatMap((record) => [join(record, "hooks"), join(record, "config")]);
  const rules = rulesOf("read", [
    ...guarded,
    ...ofSubmodules,
    ...elsewhere,
    ...(own === shared ? [] : [join(own, "HEAD")]),
  ]);
  return rules.map((rule) => ({ ...rule, source: "its guard on the repository, which only --sandbox off lifts" }));
}

/** The top folders of the repository's other checkouts: the main one, and linked worktrees. */
export function otherCheckouts({ top, shared }: GitLayout): string[] {
  return [...mainCheckouts(shared), ...linkedWorktrees(shared)].filter((path) => path !== realPath(top));
}

/** The git folders of the submodules, at any depth. A submodule's name may have slashes. */
export function submoduleRecords(gitFolder: string): string[] {
  const search = (folder: string): string[] =>
    existsSync(join(folder, "HEAD")) ? [folder, ...submoduleRecords(folder)] : foldersIn(folder).flatMap(search);
  return foldersIn(join(gitFolder, "modules")).flatMap(search);
}

/** git follows links among its own files, so one left by a command would send a later write anywhere. */
export function removeLinks({ own, standIns }: Pick<GitLayout, "own" | "standIns">, folder = own): void {
  for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) unlinkSync(path);
    else if (entry.isDirectory() && path !== standIns) removeLinks({ own, standIns }, path);
  }
}
