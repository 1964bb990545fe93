// Finds data that is part of a test though its name does not say so.
import { posix } from "node:path";
import type { Change, Trees } from "../../platform/git/trees/index.ts";
import { isManifest } from "./mixed/mixed-files.ts";
import { isCode } from "./roles.ts";

const AS_EXPECTED = "([eE]xpected|EXPECTED|[wW]ant|[gG]olden|GOLDEN)[A-Za-z_, ]*:?=.*";
const MAX_FILES = 50;

/**
 * Of `changes`, the data files that one of the original `tests` names, and that hold what it expects. Either the test
 * says so, as in `want = read("out.txt")`, or nothing else names the file and the work is in the code. A data file that
 * changes alone may be the very thing under test.
 */
export async function expectedFiles(trees: Trees, base: string, tests: readonly string[], changes: readonly Change[]) {
  const data = changes.filter(({ path, before }) => before && !isCode(path) && !isManifest(path)).slice(0, MAX_FILES);
  if (data.length === 0 || tests.length === 0) return [];
  const paths = data.map(({ path }) => path);
  const quoted = (named: string[]) => {
    const names = named.map((path) => posix.basename(path).replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
    return `["'/](${names.join("|")})["']`;
  };
  async function textsThatName(among: readonly string[]): Promise<string[]> {
    // git searches the lines that differ between two trees, so one of them lacks the files.
    const removals = among.map((path) => ({ path }));
    const readers = await trees.changes(await trees.edit(base, removals), base, quoted(paths));
    return Promise.all(readers.map(async ({ path }) => (await trees.read(base, path)) ?? ""));
  }
  const matches = (texts: string[], pattern: string) => texts.some((text) => new RegExp(pattern).test(text));

  const inTests = await textsThatName(tests);
  const named = paths.filter((path) => matches(inTests, quoted([path])));
  const isExpected = (path: string) => matches(inTests, AS_EXPECTED + quoted([path]));
  if (named.every(isExpected) || !changes.some(({ path }) => isCode(path))) return named.filter(isExpected);

  const isTest = new Set(tests);
  const others = (await trees.files(base)).map(({ path }) => path).filter((path) => !isTest.has(path));
  const elsewhere = await textsThatName(others.filter((path) => isCode(path) || isManifest(path)));
  return named.filter((path) => isExpected(path) || !matches(elsewhere, quoted([path])));
}
