// Gives a worktree its own copy of the packages that are installed in the checkout. A scratch copy gets by with links,
// since only checks run there. In a worktree an agent may run anything, and a link would lead it to the user's files.
import { mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf, isFolder, isInsideAny, removeTree } from "../../platform/files/files.ts";
import { isCacheAmongPackages } from "../../platform/files/tool-folders.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { inventoryOf } from "../ignored-files/inventory.ts";
import { copyEntry, repoint } from "./copy-entry.ts";
import { PATH_VARIABLES } from "./installed.ts";
import { pythonPathIn } from "./scratch-copy.ts";

export interface OwnPackages {
  /** From the top of the checkout. */
  folders: string[];
  /** Copies the folders that the worktree lacks. If that fails, it leaves no part of one, and throws. */
  copy(signal?: AbortSignal): Promise<void>;
  /** Points an environment at the worktree, such as one in which the checkout's `.venv` is active. */
  moveEnv(env: Environment, cwd: string): Environment;
  /** The same, for a script that sets variables. */
  moveScript(script: string): string;
}

/** `copy` is the top of the worktree. */
export async function packagesFor(trees: Trees, copy: string): Promise<OwnPackages> {
  const { root } = trees;
  const folders = inventoryOf(root, await trees.ignored()).packages.filter((folder) => isFolder(join(root, folder)));
  const originals = folders.map((folder) => join(root, folder));

  async function copyFolder(folder: string, signal: AbortSignal | undefined): Promise<void> {
    const copying = { root, copy, signal, sourceOf: (path: string) => path, isComplete: true };
    try {
      // The folder itself may be a link to packages that several checkouts share.
      mkdirSync(join(copy, folder), { recursive: true });
      for (const { name } of entriesOf(join(root, folder))) {
        if (!isCacheAmongPackages(name)) await copyEntry(copying, join(folder, name));
      }
    } catch (error) {
      removeTree(join(copy, folder));
      throw new Error(`${folder} could not be copied to ${copy}: ${messageOf(error)}`);
    }
  }

  /** A folder that the worktree will not have, such as an ignored `bin/`, is still used from the checkout. */
  function movePath(path: string): string {
    const moved = repoint(path, root, copy);
    return isInsideAny(originals, path) || statAt(moved) ? moved : path;
  }

  return {
    folders,
    async copy(signal) {
      for (const folder of folders) if (!statAt(join(copy, folder))) await copyFolder(folder, signal);
    },
    moveEnv(env, cwd) {
      const moved = { ...env };
      for (const name of PATH_VARIABLES) {
        if (env[name]) moved[name] = env[name].split(delimiter).map(movePath).join(delimiter);
      }
      const PYTHONPATH = pythonPathIn(cwd, moved);
      return { ...moved, ...(PYTHONPATH && { PYTHONPATH }), ...(env.PWD && { PWD: cwd }) };
    },
    moveScript: (script) => folders.reduce((text, one) => repoint(text, join(root, one), join(copy, one)), script),
  };
}
