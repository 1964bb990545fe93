// Sorts what git ignores into installed packages, caches and the rest.
import { basename, join } from "node:path";
import { isFolderVersion, statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf } from "../../platform/files/files.ts";
import { isCacheFile, isDependency, isVirtualenv, toolFolder } from "../../platform/files/tool-folders.ts";

/** Paths are relative to the top of the repository. */
export interface Inventory {
  /** Folders of installed packages. */
  packages: string[];
  /** The files and links that are neither packages nor caches, such as build output and .env. The shallowest are first. */
  others: string[];
}

/** No check reads these, or their tool makes them again. */
const LEFT_BEHIND = /^(\.git|\.gaffer|\.claude|\.idea|\.husky|\.tox|\.nox|\.pnpm-store)$/;
/** Tests import the code that these frameworks generate. */
const GENERATED_CODE = /^\.(svelte-kit|nuxt)$/;
const MAX_OTHER_BYTES = 256 * 2 ** 20;
const MAX_OTHER_ENTRIES = 20_000;

/** Caches are left out, since they hold results for the checkout's code. `ignored` is what git ignores. */
export function inventoryOf(root: string, ignored: readonly string[]): Inventory {
  const inventory: Inventory = { packages: [], others: [] };
  const paths = ignored.map((entry) => entry.replace(/\/$/, ""));
  const seen = new Set<string>();
  let bytes = 0;
  // The loop also visits the paths that are added on the way.
  for (const path of paths) {
    const name = basename(path);
    const stat = statAt(join(root, path));
    if (!stat || seen.has(path) || LEFT_BEHIND.test(name) || isCacheFile(path)) continue;
    seen.add(path);
    if (inventory.packages.some((folder) => path.startsWith(`${folder}/`))) continue;
    const isFolder = isFolderVersion(stat);
    if (name === "node_modules" || (isFolder && (isDependency(path) || isVirtualenv(join(root, path))))) {
      inventory.packages.push(path);
    } else if (isFolder) {
      const isCache = toolFolder(root, path) === "cache" && !GENERATED_CODE.test(name);
      if (isCache || paths.length > MAX_OTHER_ENTRIES) continue;
      for (const entry of entriesOf(join(root, path)).slice(0, MAX_OTHER_ENTRIES)) paths.push(join(path, entry.name));
    } else if (bytes + stat.size <= MAX_OTHER_BYTES) {
      bytes += stat.size;
      inventory.others.push(path);
    }
  }
  return inventory;
}
