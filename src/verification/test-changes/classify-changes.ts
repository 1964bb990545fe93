// Sorts a change into code, new tests, and what must be put back to get the original tests.
import { posix, relative } from "node:path";
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import { classifyIgnored, type IgnoredFiles } from "../ignored-files/for-scratch-copy.ts";
import type { ResolvedRequest } from "../request.ts";
import type { TestResult } from "../runners/adapter.ts";
import { expectedFiles } from "./expected-files.ts";
import { isManifest, isMixed, withOriginalParts } from "./mixed/mixed-files.ts";
import { hasDoctests } from "./mixed/python-doctests.ts";
import { lostModules } from "./mixed/rust-tests.ts";
import { movedWithPackages } from "./moved-packages.ts";
import { type NameChanges, nameChanges, withRenames } from "./renames.ts";
import { countTests, isCode, isTestRole, type Role, reachesOutOfItsFolder, roleFinder, TEST_RUNNER } from "./roles.ts";
import { filesNamedBy } from "./runner-files.ts";
import type { Source } from "./tokens.ts";

export interface ClassifiedChanges extends IgnoredFiles {
  roleOf(path: string): Role | undefined;
  changes: Change[];
  /** What the change did to the names in the code. It is worked out only if tests changed too. */
  names: NameChanges;
  /** The files in which a runner found tests. */
  reported: readonly string[];
  /** Restores the original tests and definitions, with the code's renames, and takes out added definitions. */
  putBack: TreeEdit[];
  /** Files that were added among the tests. One of them can switch the others off, with `.only` or an exit. */
  added: string[];
  /** Files that hold more tests than before. */
  withNewTests: Change[];
  editedDependencies: string[];
}

type TestScope = Pick<ResolvedRequest, "trees" | "cwd" | "checks" | "testFiles">;

/** What is known of a changed file that is a test or a definition, wholly (it has a role) or in part (it is mixed). */
interface FileFacts {
  role: Role | undefined;
  status: "added" | "edited" | "deleted";
  manifest: boolean;
  heldTests: boolean;
  /** As configuration, it can affect the original tests. */
  affectsOriginals: boolean;
  /** As a test, it is one that the checks can do without. */
  optional: boolean;
}

type Treatment = "restore" | "restore parts" | "remove" | "try without" | "keep";

/** What is done with a file to get the original tests. The first row that applies decides. */
const TREATMENTS: [Treatment, (file: FileFacts) => boolean][] = [
  // A test or definition that was edited or deleted.
  ["restore", ({ role, status }) => role !== undefined && status !== "added"],
  // A deleted manifest, or a deleted Rust file with tests in it. Other deleted code is the work.
  ["restore", ({ status, manifest, heldTests }) => status === "deleted" && (manifest || heldTests)],
  ["keep", ({ status }) => status === "deleted"],
  // An edited manifest, or code with tests in it: its test settings or tests are put back, and the rest stays.
  ["restore parts", ({ status }) => status === "edited"],
  // From here on, the file is new. New configuration must not change how the original tests run.
  ["remove", ({ role, affectsOriginals }) => role === "definition" && affectsOriginals],
  ["keep", ({ role }) => role === "definition"],
  ["restore parts", ({ manifest, affectsOriginals }) => manifest && affectsOriginals],
  // A new test file can switch the others off.
  ["try without", ({ role, optional }) => role !== undefined && optional],
];

/** Such a file is the code and its tests in one. */
const HOLDS_CODE_TOO = /import\.meta\.vitest|^export |^(module\.)?exports\b/m;

export const filesOf = (tests: readonly TestResult[]): string[] => [
  ...new Set(tests.flatMap(({ file, broken }) => (file && !broken ? file : []))),
];

/** Sorts the change again, if it touches one of these files of tests and took that for code. */
export async function withTestFilesOf(
  request: ResolvedRequest,
  tree: string,
  known: ClassifiedChanges,
  files: string[],
) {
  const { changes, roleOf, reported } = known;
  const isNews = changes.some(({ path }) => !roleOf(path) && files.includes(path) && !reported.includes(path));
  return isNews ? classifyChanges(request, tree, [...reported, ...files]) : known;
}

/** `reported` are the files in which a runner found tests. */
export async function classifyChanges(
  request: ResolvedRequest,
  tree: string,
  reported: readonly string[] = [],
): Promise<ClassifiedChanges> {
  const { trees, base } = request;
  const changes = await trees.changes(base, tree);
  const { roleOf, isPartlyTest, named, folder, originals } = await rolesAt(request, base, tree, changes, reported);
  const relevant = changes.filter(({ path }) => roleOf(path) || isPartlyTest(path));
  const code =
    relevant.length > 0 ? changes.filter(({ path, binary }) => !roleOf(path) && isCode(path) && !binary) : [];
  const names = nameChanges(await sourcesIn(request, base, code), await sourcesIn(request, tree, code));
  const withPackages = movedWithPackages(changes, { roleOf, isPartlyTest, reported });
  for (const [from, to] of withPackages) names.moved.set(from, to);
  const movedFrom = new Map([...names.moved].map(([from, to]) => [to, from]));
  // With no test to begin with there is none to weaken, and the first ones may bring their runner's configuration.
  const hadTests = originals.some((path) => isTestRole(roleOf(path)));
  const exempt = !hadTests && changes.some(({ path }) => roleOf(path) === "case") ? TEST_RUNNER : undefined;
  const existed = (parent: string) =>
    parent === "." || parent === folder || originals.some((path) => path.startsWith(`${parent}/`));
  const affectsOriginals = (path: string) =>
    (existed(posix.dirname(path)) || reachesOutOfItsFolder(path) || named.includes(path)) &&
    !exempt?.test(posix.basename(path));
  // A new package keeps its own test script, which needs its tests.
  const newPackages = relevant
    .filter(({ path }) => isManifest(path) && !roleOf(path) && !existed(posix.dirname(path)))
    .map(({ path }) => `${posix.dirname(path)}/`);
  const isNeeded = (path: string) => named.includes(path) || newPackages.some((top) => path.startsWith(top));

  const putBack: TreeEdit[] = [];
  const added: string[] = [];
  const withNewTests: Change[] = [];
  for (const change of relevant) {
    // A file of code and tests that was moved counts as edited in its new place.
    if (names.moved.has(change.path)) continue;
    const { path, after } = change;
    const before = change.before ?? changes.find((other) => other.path === movedFrom.get(path))?.before;
    if (before?.id === after?.id && withPackages.has(before?.path ?? "")) continue;
    const role = roleOf(path);
    const isNewCase = role === "case" && !before;
    // A very large file counts as binary, yet the tests among its code can only be found by reading it.
    const isReadable = !change.binary || isCode(path) || isPartlyTest(path);
    const isText = isReadable && !isNewCase && (role !== "support" || isCode(path) || path.endsWith(".md"));
    const [original = "", current = ""] = await Promise.all([
      isText && before ? trees.read(base, before.path) : "",
      isText && after ? trees.read(tree, path) : "",
    ]);
    const isDefinition = role === "definition" || isManifest(path);
    const old = isDefinition ? withNewPaths(original, names) : withRenames({ path, text: original }, current, names);
    if (!isDefinition && (countTests(current) > countTests(old) || isNewCase)) withNewTests.push(change);

    const facts: FileFacts = {
      role,
      status: !before ? "added" : after ? "edited" : "deleted",
      manifest: isManifest(path),
      heldTests: countTests(old) > 0,
      affectsOriginals: !before && affectsOriginals(path),
      optional: hadTests && !isNeeded(path),
    };
    const [treatment = "keep"] = TREATMENTS.find(([, applies]) => applies(facts)) ?? [];
    if (treatment === "restore" && before) {
      if (old === original) putBack.push(before);
      else if (old !== current) putBack.push({ ...before, id: await trees.store(old) });
    }
    if (treatment === "remove") putBack.push({ path });
    if (treatment === "try without") added.push(path);
    if (treatment === "restore parts" && after) {
      const restored = await withTestedModules(request, path, old, withOriginalParts(path, old, current, exempt));
      if (restored !== current) putBack.push({ ...after, id: await trees.store(restored) });
    }
  }

  const restored = putBack.map(({ path }) => path);
  const ignoredFiles = await classifyIgnored(request, { roleOf, originals, restored, added });
  return { ...ignoredFiles, roleOf, changes, names, reported, putBack, added, withNewTests };
}

async function sourcesIn({ trees }: ResolvedRequest, tree: string, changes: readonly Change[]): Promise<Source[]> {
  const sources: Source[] = [];
  for (const { path } of changes) {
    const text = await trees.read(tree, path);
    if (text !== undefined) sources.push({ path, text });
  }
  return sources;
}

function withNewPaths(definition: string, { moved }: NameChanges): string {
  return definition.replace(/[\w-][\w./-]*/g, (path) => moved.get(path) ?? path);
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
export async function touchesTests(request: TestScope, from: string, to: string): Promise<boolean> {
  const changes = await request.trees.changes(from, to);
  const { roleOf, isPartlyTest } = await rolesAt(request, from, to, changes, []);
  return changes.some(({ path }) => roleOf(path) || isPartlyTest(path));
}

async function rolesAt(
  { trees, cwd, checks, testFiles = [] }: TestScope,
  base: string,
  tree: string,
  changes: readonly Change[],
  reported: readonly string[],
) {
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
  const { runners, named, data } = await filesNamedBy(commands, { folder, packages: [...packages], files, read });
  const roleByName = roleFinder(testFiles, runners);
  const others = changes.filter(({ path }) => !roleByName(path) && !isMixed(path));
  const tests = others.length > 0 ? originals.filter((path) => roleByName(path) === "case") : [];
  const expected = [...data, ...(await expectedFiles(trees, base, tests, others))];
  const found = new Map<string, Role>(expected.map((path) => [path, "support"]));
  const withDoctests = new Set<string>();
  for (const { path } of others.filter(({ path }) => path.endsWith(".py") || reported.includes(path))) {
    const text = (await read(path)) ?? (await trees.read(tree, path)) ?? "";
    const holdsOnlyTests = !isCode(path) || (countTests(text) > 0 && !HOLDS_CODE_TOO.test(text));
    if (hasDoctests(path, text)) withDoctests.add(path);
    else if (reported.includes(path) && holdsOnlyTests) found.set(path, "case");
  }
  const isPartlyTest = (path: string) => isMixed(path) || withDoctests.has(path);
  return { folder, named, originals, isPartlyTest, roleOf: roleFinder(testFiles, runners, found) };
}
