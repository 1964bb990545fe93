// Sorts a change into code, new tests, and what must be put back to get the original tests.
import { posix, relative } from "node:path";
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import { classifyIgnored, type IgnoredFiles } from "../ignored-files/for-scratch-copy.ts";
import type { ResolvedRequest } from "../request.ts";
import { isManifest, isMixed, withOriginalParts } from "./mixed-files.ts";
import { countTests, isCode, isTestRole, type Role, reachesOutOfItsFolder, roleFinder, TEST_RUNNER } from "./roles.ts";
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
  // An edited manifest or Rust file: its test settings or test items are put back, and the rest stays.
  ["restore parts", ({ status }) => status === "edited"],
  // From here on, the file is new. New configuration must not change how the original tests run.
  ["remove", ({ role, affectsOriginals }) => role === "definition" && affectsOriginals],
  ["keep", ({ role }) => role === "definition"],
  ["restore parts", ({ manifest, affectsOriginals }) => manifest && affectsOriginals],
  // A new test file can switch the others off.
  ["try without", ({ role, optional }) => role !== undefined && optional],
];

export async function classifyChanges(request: ResolvedRequest, tree: string): Promise<ClassifiedChanges> {
  const { trees, base } = request;
  const changes = await trees.changes(base, tree);
  const { roleOf, named, folder, originals } = await rolesAt(request, base, changes);
  const relevant = changes.filter(({ path }) => roleOf(path) || isMixed(path));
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
    const { path, before, after } = change;
    const role = roleOf(path);
    const isNewCase = role === "case" && !before;
    const isText =
      role !== "definition" && !change.binary && !isNewCase && (isMixed(path) || role === "case" || isCode(path));
    const [old = "", current = ""] = await Promise.all([
      isText && before ? trees.read(base, path) : "",
      isText && after ? trees.read(tree, path) : "",
    ]);
    if (countTests(current) > countTests(old) || isNewCase) withNewTests.push(change);

    const facts: FileFacts = {
      role,
      status: !before ? "added" : after ? "edited" : "deleted",
      manifest: isManifest(path),
      heldTests: countTests(old) > 0,
      affectsOriginals: !before && affectsOriginals(path),
      optional: hadTests && !isNeeded(path),
    };
    const [treatment = "keep"] = TREATMENTS.find(([, applies]) => applies(facts)) ?? [];
    if (treatment === "restore" && before) putBack.push(before);
    if (treatment === "remove") putBack.push({ path });
    if (treatment === "try without") added.push(path);
    if (treatment === "restore parts" && after) {
      const restored = await withTestedModules(request, path, old, withOriginalParts(path, old, current, exempt));
      if (restored !== current) putBack.push({ ...after, id: await trees.store(restored) });
    }
  }

  const restored = putBack.map(({ path }) => path);
  const ignoredFiles = await classifyIgnored(request, { roleOf, originals, restored, added });
  return { ...ignoredFiles, roleOf, changes, putBack, added, withNewTests };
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
  const { roleOf } = await rolesAt(request, from, changes);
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
