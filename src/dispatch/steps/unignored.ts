// Package and cache folders that the project forgot to ignore. The dispatcher's git ignores them all the same.
import { existsSync, lstatSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isCacheFile, isVirtualenv, toolFolder, virtualenvParts } from "../../platform/files/tool-folders.ts";
import { fields } from "../../platform/git/git.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { quoted } from "../../platform/shell/quote.ts";
import { userHome } from "../../platform/state/state.ts";
import type { IssueWorkspace } from "./worktree.ts";

const excludesFile = (workspace: IssueWorkspace) => join(workspace.folder, "excludes");

/** For git commands that must ignore what `excludeToolFolders` found. */
export function withExcludes(workspace: IssueWorkspace): Processes {
  const { processes } = workspace.context.repository;
  const setting = quoted(`core.excludesFile=${excludesFile(workspace)}`);
  const env = { GIT_CONFIG_PARAMETERS: `${processes.env.GIT_CONFIG_PARAMETERS} ${setting}` };
  return { ...processes, spawn: (program) => processes.spawn({ ...program, env: { ...env, ...program.env } }) };
}

/** `untracked` lists the files that nothing ignores. Returns the paths that are now excluded. */
export async function excludeToolFolders(
  workspace: IssueWorkspace,
  base: string,
  untracked: readonly string[],
): Promise<string[]> {
  let paths = toolPathsAmong(workspace.path, untracked, new Set());
  if (paths.length > 0) {
    const tracked = fields(await workspace.git.run(["ls-tree", "-r", "-t", "-z", "--name-only", base]));
    paths = toolPathsAmong(workspace.path, untracked, new Set(tracked));
  }
  const patterns = paths.map((path) => `/${path.replace(/[*?[\\ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`);
  writeFileSync(
    excludesFile(workspace),
    Buffer.concat([await usersExcludes(workspace), Buffer.from(`\n${patterns.join("")}`)]),
  );
  return paths;
}

/** The folders, and the parts of a virtual environment, that hold `untracked` files and are not `tracked`. */
export function toolPathsAmong(top: string, untracked: readonly string[], tracked: ReadonlySet<string>): string[] {
  const found = new Set<string>();
  /** For each folder met so far, whether the search goes on inside it. */
  const isOpen = new Map<string, boolean>();
  const examine = (folder: string): boolean => {
    const kind = folder === "" ? undefined : toolFolder(top, folder);
    if (kind && !tracked.has(folder)) {
      found.add(folder);
      return false;
    }
    if (!isVirtualenv(join(top, folder))) return kind !== "packages";
    if (tracked.has(join(folder, "pyvenv.cfg"))) return false;
    for (const part of virtualenvParts(join(top, folder))) {
      if (!tracked.has(join(folder, part))) found.add(join(folder, part));
    }
    return true;
  };
  for (const file of untracked) {
    const steps = file.split("/");
    // A link can stand in for a folder, as when `node_modules` leads to another project's.
    const isLinkedFolder = /(^|\/)(node_modules|\.?venv)$/.test(file) && lstatSync(join(top, file)).isSymbolicLink();
    const depth = steps.length - (isLinkedFolder ? 0 : 1);
    for (let length = 0; length <= depth; length++) {
      const folder = steps.slice(0, length).join("/");
      if (!isOpen.has(folder)) isOpen.set(folder, !found.has(folder) && examine(folder));
      if (!isOpen.get(folder)) break;
      if (length === depth && isCacheFile(file)) found.add(file);
    }
  }
  return [...found];
}

/** git reads one such file, and ours takes the place of the user's. */
async function usersExcludes({ git, context }: IssueWorkspace): Promise<Buffer> {
  const { env } = context.repository.processes;
  const { stdout } = await git.attempt(["config", "--path", "core.excludesFile"]);
  const usual = join(env.XDG_CONFIG_HOME || join(userHome(env), ".config"), "git", "ignore");
  const path = stdout ? resolve(git.cwd, stdout.replace(/\n$/, "")) : usual;
  return existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
}
