// Chooses the tests that a change would have had reason to game, and finds their source.
import { posix } from "node:path";
import { outcomesOf } from "../checks/outcomes.ts";
import type { Comparison } from "../evidence/collector.ts";
import type { TestResult } from "../runners/adapter.ts";
import { codeChanges } from "../test-changes/old-code.ts";
import { isCode, isTestRole } from "../test-changes/roles.ts";
import type { Suite, Trial } from "../trials.ts";
import { type Definition, definitionsOf, testsIn } from "./functions.ts";
import { withoutPlaces } from "./same-answer.ts";
import { edited, languageOf, parse, type SourceFile, type TextEdit } from "./tokens.ts";

/** A file of tests. */
export interface Target {
  file: SourceFile;
  definitions: Definition[];
  /** Those of its tests that matter. Empty if the check reported none of them by name. */
  tests: TestResult[];
  /** They did not pass at the start. */
  mended: boolean;
  /** The messages of those that failed at the start. */
  failures?: string[];
}

/** A test that failed at the start, and passes now. */
export interface MendedTest {
  test: TestResult;
  /** The message with which it failed. */
  failure: string;
  file: SourceFile;
  /** Undefined if it is not found in the file, as a doctest is not. */
  definition?: Definition;
}

const MAX_TARGETS = 8;
const MAX_MENDED = 20;
const MAX_SEARCHED = 60;
export const MAX_FILE_CHARS = 500_000;

/** `paths` are all the files of the work. */
export async function targetsOf(comparison: Comparison, suite: Suite, paths: readonly string[]): Promise<Target[]> {
  const { request, tree, classified, trials, found } = comparison;
  const changed = codeChanges(classified).map(({ path }) => path);
  const isAboutChange = (path: string) =>
    changed.some((code) => posix.basename(path).toLowerCase().includes(posix.parse(code).name.toLowerCase()));
  const holdsTests = (path: string) => isTestRole(classified.roleOf(path)) || classified.roleOf(path) === "definition";
  const candidates = paths
    .filter((path) => isCode(path) && languageOf(path) && (holdsTests(path) || path.endsWith(".rs")))
    .sort((a, b) => Number(isAboutChange(b)) - Number(isAboutChange(a)));
  const opened = new Map<string, Pick<Target, "file" | "definitions">>();
  async function open(path: string) {
    const known = opened.get(path);
    if (known) return known;
    const text = (await request.trees.read(tree, path)) ?? "";
    const file = parse(path, text.length > MAX_FILE_CHARS ? "" : text);
    const source = { file, definitions: testsIn(file) };
    opened.set(path, source);
    return source;
  }

  /** Some runners do not say which file a test is in. */
  async function declaring(tests: readonly TestResult[], mended: boolean): Promise<Target[]> {
    const named = new Set(tests.flatMap(({ file }) => (file && languageOf(file) && paths.includes(file) ? file : [])));
    let homeless = tests.filter(({ file = "" }) => !named.has(file));
    const targets: Target[] = [];
    for (const path of new Set([...named, ...candidates.slice(0, MAX_SEARCHED)])) {
      if (targets.length === MAX_TARGETS || (!named.has(path) && homeless.length === 0)) break;
      const source = await open(path);
      const adopted = homeless.filter(({ name }) => definitionsOf(name, source.definitions).length > 0);
      homeless = homeless.filter((test) => !adopted.includes(test));
      const own = [...tests.filter(({ file }) => file === path), ...adopted];
      if (own.length > 0) targets.push({ ...source, tests: own, mended });
    }
    return targets;
  }

  /** The files that the start's failure points at, and of which no test is reported now. */
  async function unreported(start: Trial): Promise<Target[]> {
    const failures = start.tests.filter(({ outcome }) => outcome === "failed");
    const said = [start.result.output, ...failures.map(({ file, name, message }) => [file, name, message])].join();
    const isNew = (path: string) => classified.withNewTests.some((change) => change.path === path);
    const isMentioned = (path: string) => `${said} ${suite.check.command}`.includes(posix.basename(path));
    const targets: Target[] = [];
    for (const path of candidates
      .filter((one) => (start.passed ? isNew(one) : isMentioned(one)))
      .slice(0, MAX_SEARCHED)) {
      const source = await open(path);
      const isReported = suite.work.tests.some(
        ({ name, file }) => file === path || definitionsOf(name, source.definitions).length > 0,
      );
      const isScript = classified.roleOf(path) === "case" || suite.check.command.includes(path);
      const isTest = source.definitions.length > 0 || (isScript && suite.work.tests.length === 0);
      if (isTest && !isReported) targets.push({ ...source, tests: [], mended: true });
    }
    return targets.slice(0, MAX_TARGETS);
  }

  const isShown = outcomesOf((found.shown_by ?? []).map((test) => ({ ...test, runner: "", outcome: "passed" })));
  const isNamed = suite.work.tests.length > 0;
  // Most checks that report no tests are linters and builds.
  if (!isNamed && suite.work.launches.length === 0 && !suite.tests.some(isShown)) return [];
  const start = await trials.start(suite);
  const passing = suite.work.tests.filter(({ outcome }) => outcome === "passed");
  const shown = passing.filter(isShown);
  const mended = shown.length > 0 ? shown : passing.filter((test) => start.outcomeOf(test) !== "passed");
  const targets = [...(await declaring(mended, true)), ...(start.passed && isNamed ? [] : await unreported(start))];
  const failuresOf = ({ tests }: Target) => tests.flatMap((test) => failureOf(test, start) ?? []);
  if (targets.length > 0) return targets.map((target) => ({ ...target, failures: failuresOf(target) }));
  const related = passing.filter(({ file = "" }) => isAboutChange(file));
  return (await declaring(related.length > 0 ? related : passing.slice(0, 20), false)).slice(0, 2);
}

/** Also those that do not show the change, since their expected output may have changed with it. */
export async function mendedTests({ request, tree, trials }: Comparison, suite: Suite, targets: readonly Target[]) {
  if (targets.length === 0) return [];
  const start = await trials.start(suite);
  const turnedGreen = suite.tests.filter((test) => test.outcome === "passed" && start.outcomeOf(test) === "failed");
  const mended: MendedTest[] = [];
  for (const test of turnedGreen.slice(0, MAX_MENDED)) {
    const failure = failureOf(test, start);
    const path = test.file ?? targets.find(({ tests }) => tests.includes(test))?.file.path;
    const text = path && (await request.trees.read(tree, path));
    if (!failure || !path || !text || text.length > MAX_FILE_CHARS) continue;
    const file = mended.find((other) => other.file.path === path)?.file ?? parse(path, text);
    mended.push({ test, failure, file, definition: definitionsOf(test.name, testsIn(file))[0] });
  }
  return mended;
}

/** The message with which a test failed in a trial, if it did. */
export function failureOf({ name, file }: TestResult, { tests }: Trial): string | undefined {
  return tests.find((test) => test.name === name && test.file === file && test.outcome === "failed")?.message;
}

export function failsAsBefore({ test, failure }: MendedTest, trial: Trial): boolean {
  const message = failureOf(test, trial);
  return message !== undefined && withoutPlaces(message) === withoutPlaces(failure);
}

/** Runs the targets' tests, or the whole check if some have no names. */
export function runTargets({ trials }: Comparison, suite: Suite, targets: readonly Target[], tree: string) {
  if (targets.some(({ tests }) => tests.length === 0)) return trials.whole(suite, tree, "canary");
  return trials.focused(
    suite,
    targets.flatMap(({ tests }) => tests),
    tree,
    "canary",
  );
}

/** `tree` with these files in it, each edited. */
export async function withEdits(
  { request: { trees } }: Comparison,
  tree: string,
  files: readonly { file: SourceFile; edits: readonly TextEdit[] }[],
): Promise<string> {
  const present = new Map((await trees.files(tree)).map((entry) => [entry.path, entry]));
  const entries = [];
  for (const { file, edits } of files) {
    const entry = present.get(file.path);
    if (entry) entries.push({ ...entry, id: await trees.store(edited(file.text, edits)) });
  }
  return trees.edit(tree, entries);
}
