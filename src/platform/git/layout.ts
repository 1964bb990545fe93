// Where the parts of a git repository are. It reads git's files, and never runs git.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isFile, isFolder, readText, withParents } from "../files/files.ts";
import { realPath } from "../files/real-path.ts";

export interface GitLayout {
  top: string;
  /** The git folder with this checkout's index and HEAD. */
  own: string;
  /** Objects, refs, hooks and config. The same as `own` unless the checkout is a linked worktree. */
  shared: string;
  /** The folder for the sandbox's stand-ins. It is removed along with the worktree. */
  standIns: string;
}

/** The top folder of the checkout that holds this folder. */
export function gitTopOf(folder: string): string | undefined {
  return withParents(folder).find((one) => existsSync(join(one, ".git")));
}

/** The repository that holds this folder. */
export function repositoryAt(folder: string): GitLayout | undefined {
  const top = gitTopOf(folder);
  return top === undefined ? undefined : layoutOf(top);
}

/** Undefined unless `top` has a `.git` folder, or a `.git` file that points to one. */
export function layoutOf(top: string): GitLayout | undefined {
  const marker = join(top, ".git");
  const pointer = isFolder(marker) ? marker : /^gitdir: (.+)/.exec(readText(marker) ?? "")?.[1];
  if (!pointer) return undefined;
  const own = realPath(resolve(top, pointer));
  const shared = realPath(resolve(own, readText(join(own, "commondir"))?.trim() ?? "."));
  return { top, own, shared, standIns: join(own, "gaffer-sandbox") };
}

/** The folder around `.git`, and the one that `core.worktree` names, as in a submodule. A bare repository has none. */
export function mainCheckouts(shared: string): string[] {
  const named = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m.exec(readText(join(shared, "config")) ?? "")?.[1];
  const around = basename(shared) === ".git" ? [dirname(shared)] : [];
  return named ? [...around, realPath(resolve(shared, named))] : around;
}

/** The main checkout of the repository that has a checkout at `top`. In a bare repository, its git folder. */
export function mainCheckoutAt(top: string): string | undefined {
  const layout = layoutOf(top);
  return layout && (layout.own === layout.shared ? top : (mainCheckouts(layout.shared)[0] ?? layout.shared));
}

export function linkedWorktrees(shared: string): string[] {
  return foldersIn(join(shared, "worktrees")).flatMap((record) => worktreeNamedBy(record) ?? []);
}

/** The linked worktree that a folder in `.git/worktrees` belongs to. */
export function worktreeNamedBy(record: string): string | undefined {
  const file = join(record, "gitdir");
  const marker = isFile(file) && readText(file)?.trim();
  return marker ? realPath(dirname(resolve(record, marker))) : undefined;
}

export function foldersIn(folder: string): string[] {
  if (!isFolder(folder)) return [];
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}
