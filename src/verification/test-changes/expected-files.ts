// Finds data that is part of a test though its name does not say so.
import { posix } from "node:path";
import type { Change, Trees } from "../../platform/git/trees/index.ts";
import { isManifest } from "./mixed/mixed-files.ts";
import { isCode } from "./roles.ts";

const EXPECTED = "([eE]xpected|EXPECTED|[wW]ant|[gG]olden|GOLDEN)";
const MAX_FILES = 50;

/** Of `changes`, the files that one of the original `tests` names as what it expects, as in `want = read("out.txt")`. */
export async function expectedFiles(trees: Trees, base: string, tests: readonly string[], changes: readonly Change[]) {
  const data = changes.filter(({ path, before }) => before && !isCode(path) && !isManifest(path)).slice(0, MAX_FILES);
  if (data.length === 0 || tests.length === 0) return [];
  const pattern = (paths: string[]) => {
    const names = paths.map((path) => posix.basename(path).replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
    return `${EXPECTED}[A-Za-z_, ]*:?=.*["'/](${names.join("|")})["']`;
  };
  const paths = data.map(({ path }) => path);
  // git searches the lines that differ between two trees, so one of them lacks the tests.
  const removals = tests.map((path) => ({ path }));
  const readers = await trees.changes(await trees.edit(base, removals), base, pattern(paths));
  const texts = await Promise.all(readers.map(({ path }) => trees.read(base, path)));
  return paths.filter((path) => texts.some((text = "") => new RegExp(pattern([path])).test(text)));
}
