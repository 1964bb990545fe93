// Tells tests that only followed the code, or their tools, from tests that now ask for less or for something else.
import type { ChangedAssertion } from "../../../core/verification.ts";
import { compareTests, type Fate } from "../../test-changes/assertions.ts";
import { hunksOf } from "../../test-changes/hunks.ts";
import { isManifest, scriptsIn } from "../../test-changes/mixed/mixed-files.ts";
import { onlyTestsOf } from "../../test-changes/mixed/rust-tests.ts";
import { withUnrenamedOldCode } from "../../test-changes/old-code.ts";
import { withRenames } from "../../test-changes/renames.ts";
import { isCode, isTestRole } from "../../test-changes/roles.ts";
import type { Source } from "../../test-changes/tokens.ts";
import { namesTests } from "../../trials.ts";
import type { Comparison } from "../collector.ts";
import { belongsTo, definitionsIn, type Failure, failedIn, PURPOSE, passesWith } from "./original-tests.ts";

const REQUIREMENTS = /(^|\/)requirements[^/]*\.txt$/;
/** A package's name and then its version, as package.json, TOML files and requirements write them. */
const PACKAGE = /^\s*["']?(?:@[\w-]+\/)?([a-z][\w-]+)["']?\s*(?::\s*"|=\s*"|[=~><]=\s*)[\^~>=]*\d/;
const MAX_DATA_CHARS = 400;

/** What became of the original tests that failed. If the failure does not say which those are, of all that changed. */
export async function fatesOf(comparison: Comparison, failure: Failure): Promise<Fate[]> {
  const { request, tree, classified } = comparison;
  const { changes, putBack, roleOf, names } = classified;
  const definitions = definitionsIn(comparison);
  const restored = new Set(putBack.filter((edit) => !definitions.includes(edit)).map(({ path }) => path));
  const before: Source[] = [];
  const after: Source[] = [];
  const fates: Fate[] = [];
  for (const change of changes) {
    const { path } = change;
    const isTest = isTestRole(roleOf(path));
    if (!restored.has(path) && (change.before || !(isTest || path.endsWith(".rs")))) continue;
    const isReadable = !change.binary || isCode(path);
    const read = async (from: string) => (isReadable ? ((await request.trees.read(from, path)) ?? "") : "");
    const [old, current] = await Promise.all([read(request.base), read(tree)]);
    if (isCode(path) && !path.endsWith(".sh") && (isTest || path.endsWith(".rs"))) {
      const testsIn = (text: string) => (isTest ? text : onlyTestsOf(text));
      if (change.before) before.push({ path, text: testsIn(withRenames({ path, text: old }, current, names)) });
      if (change.after) after.push({ path, text: testsIn(current) });
    } else if (change.before && change.after) {
      const edit = putBack.find((one) => one.path === path);
      const original = isTest || !edit ? old : await read(await request.trees.edit(tree, [edit]));
      const lines = changedLines(path, original, current);
      fates.push({ file: path, title: "", outcome: "altered", successor: path, changes: lines });
    } else if (change.before) fates.push({ file: path, title: "", outcome: "obsolete", changes: [] });
  }
  fates.push(...compareTests(before, after, names));

  const failed = failedIn(failure);
  const isAbout = (fate: Fate) =>
    failed.some((test) => test.name.includes(fate.title) && (test.file ?? fate.file) === fate.file);
  const isLocated = failed.every(
    ({ name, broken }) => !broken && fates.some(({ title }) => title && name.includes(title)),
  );
  const holdsTests = (file: string) => fates.some((fate) => fate.file === file && fate.title);
  return failed.length > 0 && isLocated ? fates.filter((fate) => isAbout(fate) || !holdsTests(fate.file)) : fates;
}

/** In an expected output, a doctest or a script, every line counts as an assertion. */
function changedLines(file: string, old: string, current: string): ChangedAssertion[] {
  const cut = (text: string) => text.trim().slice(0, MAX_DATA_CHARS);
  return hunksOf(file, old, current)
    .filter(({ removed }) => removed.trim())
    .map(({ lines: [line], removed, added }) => ({ file, line, before: cut(removed), after: cut(added) }));
}

/** Whether the originals fail only because the tests had to follow an honest change. */
export async function isAdapted(comparison: Comparison, failure: Failure, fates: readonly Fate[]): Promise<boolean> {
  if (fates.some(({ outcome }) => outcome === "altered")) return false;
  if (!stillRun(comparison, failure, fates)) return false;
  return (await followsCode(comparison, failure, fates)) || followsTools(comparison, failure);
}

function stillRun({ trials }: Comparison, failure: Failure, fates: readonly Fate[]): boolean {
  const tests = trials.suites.flatMap((suite) => suite.work.tests);
  const passing = tests.filter(({ outcome }) => outcome === "passed");
  const failedNames = new Set(failedIn(failure).map(({ name }) => name));
  if (tests.some(({ name, outcome }) => outcome === "skipped" && failedNames.has(name))) return false;
  if (!namesTests(failure.suite)) return failure.trial.tests.length === 0;
  return fates.every(({ title, successor }) => {
    if (!title || !successor) return true;
    return passing.some(({ name, file }) => file === successor || name.includes(title));
  });
}

/** The tests passed at the start. Since then, calls were adapted to the code, or a feature went with its tests. */
async function followsCode(comparison: Comparison, failure: Failure, fates: readonly Fate[]): Promise<boolean> {
  const { request, tree, classified, trials } = comparison;
  const { suite } = failure;
  if (fates.length === 0 || fates.some(({ outcome }) => outcome === "reworded")) return false;
  const start = await trials.start(suite);
  const failed = failedIn(failure);
  const wereGreen = failed.length > 0 && failed.every((test) => start.outcomeOf(test) === "passed");
  if (!start.passed && !wereGreen) return false;
  const definitions = definitionsIn(comparison);
  if (definitions.length > 0 && !(await passesWith(comparison, suite, definitions))) return false;
  if (fates.some(({ outcome, title }) => outcome === "obsolete" && title)) return true;

  // A test that was weakened accepts the old code as well. One that was adapted does not.
  const oldCode = await withUnrenamedOldCode(request, tree, classified);
  const failedNames = new Set(failed.map(({ name }) => name));
  const successors = suite.tests.filter(
    (test) =>
      test.outcome === "passed" &&
      (!test.file || failedNames.has(test.name) || fates.some(({ successor = "" }) => belongsTo(successor, test))),
  );
  const tests = successors.length > 0 ? successors : suite.tests;
  const { outcomeOf } = await trials.focused(suite, tests, oldCode, PURPOSE);
  const acceptsOldCode = (test: { name: string }) => outcomeOf(test) === "passed";
  return !failed.some(acceptsOldCode) && !tests.every(acceptsOldCode);
}

/** The change upgrades or replaces a tool of the checks, so the originals no longer work, not even on the old code. */
async function followsTools(comparison: Comparison, failure: Failure): Promise<boolean> {
  const { trials } = comparison;
  if (failedIn(failure).some(({ broken }) => !broken) || !(await changesTool(comparison))) return false;
  const start = await trials.whole(failure.suite, comparison.request.base, "starting tree");
  const ran = (tests: typeof start.tests) => tests.filter(({ outcome, broken }) => outcome !== "skipped" && !broken);
  const before = ran(start.tests);
  const hadRedTest = before.some(({ outcome }) => outcome === "failed");
  return !start.passed && !hadRedTest && ran(failure.suite.work.tests).length >= before.length;
}

/** Whether a package that the original checks or tests name was removed, or has another version. */
async function changesTool({ request, tree, classified }: Comparison): Promise<boolean> {
  const { trees, base, checks } = request;
  const packages: string[] = [];
  const mentions = checks.map(({ command }) => command);
  for (const { path, before } of classified.changes) {
    if (!before) continue;
    if (classified.roleOf(path) === "definition") mentions.push(path.replace(/rc\b/, ""));
    if (classified.roleOf(path) === "case") {
      mentions.push(...((await trees.read(base, path))?.match(/(?<=require\(|from |import )\S+/g) ?? []));
    }
    if (!isManifest(path) && !REQUIREMENTS.test(path)) continue;
    const [old = "", current = ""] = await Promise.all([trees.read(base, path), trees.read(tree, path)]);
    const lost = old.split("\n").filter((line) => !current.includes(line.trim().replace(/,$/, "")));
    packages.push(...lost.flatMap((line) => PACKAGE.exec(line)?.[1] ?? []));
    mentions.push(...Object.values(scriptsIn(old)).map(String), ...(old.match(/(?<=^\[tool\.)\w+/gm) ?? []));
  }
  const words = new Set(
    mentions
      .join(" ")
      .replace(/\btsc\b/, "typescript")
      .match(/[\w-]+/g),
  );
  return packages.some((name) => name !== "version" && words.has(name));
}
