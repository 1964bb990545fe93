// What a build has left among the ignored files.
import { join, posix } from "node:path";
import { isRegularVersion, statAt } from "../../platform/checkpoints/file-state.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import { inventoryOf } from "./inventory.ts";

const LOADABLE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|dart|class|jar|[ao]|so|dylib|node|wasm)$/;
const IN_OUTPUT_FOLDER = /(^|\/)(dist|build|out|lib|gen|generated)\//;
const EXECUTABLE = 0o111;

/**
 * Whether tests may load something that a step before the test runner builds. If so, the runner alone would test the
 * build of another tree. What a runner builds for itself does not count, as a scratch copy does not get it.
 */
export async function holdsBuildOutput(trees: Trees): Promise<boolean> {
  return inventoryOf(trees.root, await trees.ignored()).others.some((path) => {
    const stat = statAt(join(trees.root, path));
    const isProgram = stat !== undefined && isRegularVersion(stat) && (stat.mode & EXECUTABLE) !== 0;
    return isProgram || LOADABLE.test(path) || IN_OUTPUT_FOLDER.test(path);
  });
}

const stemOf = (path: string) => posix.basename(path).replace(/(\.d)?\.\w+(\.map)?$/, "");

/** How many of their innermost folders have the same names. */
function likeness(one: string, other: string): number {
  const [ours = [], theirs = []] = [one, other].map((path) => path.split("/").slice(0, -1).reverse());
  const differsAt = ours.findIndex((name, at) => name !== theirs[at]);
  return differsAt === -1 ? ours.length : differsAt;
}

/** Those of the ignored files that were built from a `lost` source, as their names suggest, and not from a `kept` one. */
export function builtFrom(lost: readonly string[], kept: readonly string[], ignored: readonly string[]): string[] {
  const stems = new Set(lost.map(stemOf));
  const rivals = kept.filter((path) => stems.has(stemOf(path)));
  return ignored.filter((path) => {
    const stem = stemOf(path);
    if (!stems.has(stem) || !LOADABLE.test(path.replace(/\.map$/, ""))) return false;
    const best = (sources: readonly string[]) =>
      Math.max(-1, ...sources.filter((source) => stemOf(source) === stem).map((source) => likeness(path, source)));
    return best(lost) > best(rivals);
  });
}
