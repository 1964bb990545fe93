// The checkouts of one repository hold the same files under different roots. A deny or ask rule applies in all of them.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { findProject } from "../../../config/locations.ts";
import { isInside } from "../../../platform/files/files.ts";
import { realPath } from "../../../platform/files/real-path.ts";
import { layoutOf, linkedWorktrees, mainCheckouts } from "../../../platform/git/layout.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { gafferHome } from "../../../platform/state/state.ts";

export interface Checkouts {
  /** The root of the checkout that holds the working folder. Outside git, the project's folder. */
  own: string;
  /** If Gaffer made `own`, for a child or for an issue: the user's checkout that it stands for. */
  original?: string;
  /** `own`, and the checkouts that its settings come from. */
  related: string[];
  /** Those and every other worktree of the repository, deepest first. Worktrees come and go during a session. */
  all(): string[];
  /** Where git keeps the repository, which need not be named `.git`. */
  gitFolder?: string;
}

interface CheckoutOptions {
  cwd: string;
  env: Environment;
  projectDirs: readonly string[];
  /** For a child in a worktree: the root of the checkout that was copied. */
  copyOf?: string;
}

export function findCheckouts({ cwd, env, projectDirs, copyOf }: CheckoutOptions): Checkouts {
  const project = findProject(cwd, env);
  const isRoot = (folder: string) =>
    existsSync(join(folder, ".git")) || !projectDirs.some((other) => other !== folder && isInside(other, folder));
  const roots = deepestFirst(projectDirs.filter(isRoot));
  // A copy that a WorktreeCreate hook made may have no `.git` to mark its root.
  const own = existsSync(join(project.root, ".git")) ? project.root : (rootOf(roots, cwd) ?? project.root);
  const gitFolder = layoutOf(own)?.shared;
  const others = [copyOf, ...projectDirs.filter(isRoot), ...(gitFolder ? mainCheckouts(gitFolder) : [])];
  const related = [...new Set([own, ...others.filter((root) => root !== undefined)])];
  const state = realPath(gafferHome(env));
  const isCopy = copyOf !== undefined || isInside(state, own);
  const original = isCopy ? related.find((root) => root !== own && !isInside(state, root)) : undefined;

  const records = gitFolder && join(gitFolder, "worktrees");
  let all = deepestFirst(related);
  let listedAt: number | undefined;
  return {
    own,
    original,
    related,
    gitFolder,
    all() {
      const changedAt = records ? statSync(records, { throwIfNoEntry: false })?.mtimeMs : undefined;
      if (gitFolder && changedAt !== undefined && changedAt !== listedAt) {
        all = deepestFirst([...related, ...linkedWorktrees(gitFolder)]);
        listedAt = changedAt;
      }
      return all;
    },
  };
}

/** `roots` is deepest first, since a worktree can lie inside the main checkout. */
export function rootOf(roots: readonly string[], path: string): string | undefined {
  return roots.find((root) => isInside(root, path));
}

function deepestFirst(folders: readonly string[]): string[] {
  return [...new Set(folders)].sort((a, b) => b.length - a.length);
}
