// Whether tests may load something that a step before the test runner builds.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../platform/files/files.ts";
import { isDependency, toolFolder } from "../../platform/files/tool-folders.ts";
import type { Trees } from "../../platform/git/trees/index.ts";

const LOADABLE = /\.([cm]?[jt]s|py|go|rs|java|jar|so|dylib|node|wasm)$/;
const EXECUTABLE = 0o111;

/** If so, the runner alone would test the build of another tree. What a runner builds for itself does not count. */
export async function holdsBuildOutput(trees: Trees): Promise<boolean> {
  function isOutput(path: string): boolean {
    const stat = lstatSync(join(trees.root, path), { throwIfNoEntry: false });
    if (!stat || isDependency(path)) return false;
    if (stat.isFile()) return LOADABLE.test(path) || (stat.mode & EXECUTABLE) !== 0;
    if (!stat.isDirectory() || toolFolder(trees.root, path)) return false;
    return entriesOf(join(trees.root, path)).some(({ name }) => isOutput(join(path, name)));
  }
  return (await trees.ignored()).some((entry) => isOutput(entry.replace(/\/$/, "")));
}
