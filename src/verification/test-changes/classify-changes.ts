// Sorts a change into code, new tests, and what must be put back to get the original tests.
import { posix, relative } from "node:path";
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import { type IgnoredFiles, sortIgnored } from "../ignored-files/for-scratch-copy.ts";
import type { ResolvedRequest } from "../request.ts";
import { isManifest, isMixed, withOriginalParts } from "./mixed-files.ts";
import { countTests, isCode, type Role, reachesOutOfItsFolder, roleFinder, TEST_RUNNER } from "./roles.ts";
import { filesNamedBy } from "./runner-files.ts";
import { lostModules } from "./rust-tests.ts";

export interface ClassifiedChanges extends IgnoredFiles {
  roleOf(path: string): Role | undefined;
  changes: Change[];
  /** Restores the original tests and definitions, and takes out added definitions. */
  putBack: TreeEdit[];
  /** Files that were added among the tests. One of them can switch the others off, with `.only` or an exit. */
  added: string[];
  /** Files that hold more tests than before. */
  newTests: Change[];
}

export type TestScope = Pick<ResolvedRequest, "trees" | "cwd" | "checks" | "testFiles">;

export async function classifyChanges(work: ResolvedRequest, tree: string): Promise<ClassifiedChanges> {
  const { trees, base } = work;
  const changes = await trees.changes(base, tree);
  const { roleOf, named, folder, originals } = await rolesAt(work, base, changes);
  const relevant = changes.filter(({ path }) => roleOf(path) || isMixed(path));
  // With no test to begin with there is none to weaken, and the first ones may bring their runner's configuration.
  const hadTests = originals.some((path) => /case|support/.test(roleOf(path) ?? ""));
  const free = hadTests || !changes.some(({ path }) => roleOf(path) === "case") ? undefined : TEST_RUNNER;
  const isOld = (home: string) =>
    home === "." || home === folder || originals.some((one) => one.startsWith(`${home}/`));
  const governsOriginals = (path: string) =>
    (isOld(posix.dirname(path)) || reachesOutOfItsFolder(path) || named.includes(path)) &&
    !free?.test(posix.basename(path));
  // A new package keeps its own test script, which needs its tests.
  const newPackages = relevant
    .filter(({ path }) => isManifest(path) && !roleOf(path) && !isOld(posix.dirname(path)))
    .map(({ path }) => `${posix.dirname(path)}/`);
  const isNeeded = (path: string) => named.includes(path) || newPackages.some((home) => path.startsWith(home));

  const found: Pick<ClassifiedChanges, "putBack" | "added" | "newTests"> = { putBack: [], added: [], newTests: [] };
  for (const change of relevant) {
    const { path, before, after } = change;
    const role = roleOf(path);
    const isNewCase = role === "case" && !before;
    const isText =
      role !== "definition" && !change.binary && !isNewCase && (isMixed(path) || role === "case" || isCode(path));
    const [old = "", current = ""] = await Promise.all([
      isText && before ? trees.read(base, path) : "",
      isText && after ? trees.read(tree, path) : "",
    ]);
    if (countTests(current) > countTests(old) || isNewCase) found.newTests.push(change);

    if (before && (role || !after)) {
      if (role || isManifest(path) || countTests(old) > 0) found.putBack.push(before);
    } else if (role === "definition") {
      if (governsOriginals(path)) found.putBack.push({ path });
    } else if (after && (before || (isManifest(path) && governsOriginals(path)))) {
      const restored = await withTestedModules(work, path, old, withOriginalParts(path, old, current, free));
      if (restored !== current) found.putBack.push({ ...after, id: await trees.store(restored) });
    } else if (role && hadTests && !isNeeded(path)) found.added.push(path);
  }

  const restored = found.putBack.map(({ path }) => path);
  return {
    ...found,
    roleOf,
    changes,
    ...(await sortIgnored(work, { roleOf, originals, restored, added: found.added })),
  };
}

/** Rust compiles a file, and so its tests, only while another file declares it. */
async function withTestedModules({ trees, base }: ResolvedRequest, path: string, original: string, current: string) {
  let restored = current;
  for (const { line, paths } of path.endsWith(".rs") ? lostModules(path, original, current) : []) {
    const texts = await Promise.all(paths.map((one) => trees.read(base, one)));
    if (texts.some((text) => countTests(text) > 0)) restored += `\n${line}\n`;
  }
  return restored;
}

/** Whether any test or definition may differ between two trees. */
export async function touchesTests(work: TestScope, from: string, to: string): Promise<boolean> {
  const changes = await work.trees.changes(from, to);
  const { roleOf } = await rolesAt(work, from, changes);
  return changes.some(({ path }) => roleOf(path) || isMixed(path));
}

async function rolesAt({ trees, cwd, checks, testFiles = [] }: TestScope, base: string, changes: readonly Change[]) {
  const folder = relative(trees.root, cwd) || ".";
  const originals = (await trees.files(base)).map(({ path }) => path);
  const files = new Set(originals);
  const texts = new Map<string, Promise<string | undefined>>();
  const read = async (path: string) => {
    if (files.has(path) && !texts.has(path)) texts.set(path, trees.read(base, path));
    return texts.get(path);
  };
  // A Set's loop also visits the parents that are added on the way.
  const packages = new Set(changes.map(({ path }) => posix.dirname(path)));
  for (const inner of packages) packages.add(posix.dirname(inner));
  const commands = checks.map((check) => check.command);
  const { runners, named } = await filesNamedBy(commands, { folder, packages: [...packages], files, read });
  return { folder, named, originals, roleOf: roleFinder(testFiles, runners) };
}
