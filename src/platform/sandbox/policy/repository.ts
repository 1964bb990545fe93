// Finds the parts of a git repository that the sandbox protects. It reads git's files, and never runs git.
import { existsSync, readdirSync, statSync, unlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isFolder, pathsIn, readText } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import { type AccessRule, rulesOf } from "./access-rules.ts";

export interface GitLayout {
  top: string;
  /** The git folder with this checkout's index and HEAD. */
  own: string;
  /** Objects, refs, hooks and config. The same as `own` unless the checkout is a linked worktree. */
  shared: string;
  /** The folder for the sandbox's stand-ins. It is removed along with the worktree. */
  standIns: string;
}

export function repositoryAt(folder: string): GitLayout | undefined {
  const marker = join(folder, ".git");
  const stat = statSync(marker, { throwIfNoEntry: false });
  if (!stat) return folder === dirname(folder) ? undefined : repositoryAt(dirname(folder));
  const pointer = stat.isDirectory() ? marker : /^gitdir: (.+)/.exec(readText(marker) ?? "")?.[1];
  if (!pointer) return undefined;
  const own = realPath(resolve(folder, pointer));
  const shared = realPath(resolve(own, readText(join(own, "commondir"))?.trim() ?? "."));
  return { top: folder, own, shared, standIns: join(own, "gaffer-sandbox") };
}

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
  // A submodule's git folder lies in its parent repository, and names the checkout in `core.worktree`.
  const named = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m.exec(readText(join(shared, "config")) ?? "")?.[1];
  const aroundGitFolder = basename(shared) === ".git" ? [dirname(shared)] : [];
  const main = named ? [resolve(shared, named)] : aroundGitFolder;
  const linked = foldersIn(join(shared, "worktrees")).flatMap((record) => {
    const marker = readText(join(record, "gitdir"))?.trim();
    return marker ? [dirname(resolve(record, marker))] : [];
  });
  return [...main, ...linked].map((path) => realPath(path)).filter((path) => path !== realPath(top));
}

/** The git folders of the submodules, at any depth. A submodule's name may have slashes. */
export function submoduleRecords(gitFolder: string): string[] {
  const search = (folder: string): string[] =>
    existsSync(join(folder, "HEAD")) ? [folder, ...submoduleRecords(folder)] : foldersIn(folder).flatMap(search);
  return foldersIn(join(gitFolder, "modules")).flatMap(search);
}

export function foldersIn(folder: string): string[] {
  if (!isFolder(folder)) return [];
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

/** git follows links among its own files, so one left by a command would send a later write anywhere. */
export function removeLinks({ own, standIns }: Pick<GitLayout, "own" | "standIns">, folder = own): void {
  for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) unlinkSync(path);
    else if (entry.isDirectory() && path !== standIns) removeLinks({ own, standIns }, path);
  }
}
