// Finds tests that fail without the change and pass with it. One such test is what makes work `verified`.
import type { NewTests, TestId } from "../../core/verification.ts";
import { idsOf } from "../checks/outcomes.ts";
import { MAX_NAMED_TESTS } from "../checks/run-check.ts";
import type { TestResult } from "../runners/adapter.ts";
import { withOldCode } from "../test-changes/old-code.ts";
import { COMMAND, commandAsTest, namesTests, type Suite, type Trial } from "../trials.ts";
import type { Collector, Comparison } from "./collector.ts";
import { testIds } from "./schemas.ts";

export const shownBy: Collector<TestId[]> = { collect, schema: testIds };

const IMPORT_LINE = /^\s*(import|from|use|(const|let|var) .*= *require\()|^\s*$/;

async function collect(comparison: Comparison) {
  const { request, tree, classified, trials } = comparison;
  const oldCode = await withOldCode(request, tree, classified);
  const shown: TestResult[] = [];
  if (oldCode !== tree) {
    for (const suite of trials.suites.filter(namesTests)) shown.push(...(await shownIn(comparison, suite, oldCode)));
    // The other checks are mostly linters and builds, so they are tried only if no test has shown the change.
    for (const suite of trials.suites.filter((one) => !namesTests(one)).toReversed()) {
      if (shown.length === 0) shown.push(...(await shownByCommand(comparison, suite, oldCode)));
    }
  }
  const newTests = await newTestsOf(comparison, shown, oldCode);
  return { value: idsOf(shown).slice(0, MAX_NAMED_TESTS), also: newTests.length > 0 ? { new_tests: newTests } : {} };
}

/** Tries the likeliest tests first, and stops at the first group that shows the change. */
async function shownIn(comparison: Comparison, suite: Suite, oldCode: string): Promise<TestResult[]> {
  const { classified, trials } = comparison;
  const start = await trials.start(suite);
  const passing = suite.tests.filter(({ outcome }) => outcome === "passed");
  const newOrMended = newOrMendedIn(suite, start);
  const others = passing.filter((test) => start.outcomeOf(test) === "passed");
  const edited = await filesWithEditedTests(comparison, others);
  const changesHelpers = classified.changes.some(({ path }) => {
    const role = classified.roleOf(path);
    return role === "support" && !passing.some(({ file }) => file === path);
  });
  const groups = [newOrMended, others.filter(({ file = "" }) => edited.has(file)), changesHelpers ? others : []];

  for (const group of groups.filter((tests) => tests.length > 0)) {
    const failing = async () => failingAmong(group, await trials.focused(suite, group, oldCode, "new tests"), suite);
    const candidates = (await failing()).slice(0, MAX_NAMED_TESTS);
    if (candidates.length === 0 || !(await trials.control(suite, candidates, "new tests"))) continue;
    // The control may have found that the tests need more of the check, and then the old code gets that too.
    const confirmed = await failing();
    if (confirmed.length > 0) return confirmed.filter((test) => candidates.includes(test) || test.runner === COMMAND);
  }
  return [];
}

function failingAmong(tests: readonly TestResult[], trial: Trial, { work }: Suite): TestResult[] {
  const failed = tests.filter((test) => trial.outcomeOf(test) === "failed");
  if (failed.length > 0 || trial.passed) return failed;
  // Tests of a new function do not even build or load on the old code.
  const unreported = tests.filter((test) => !trial.outcomeOf(test));
  const broken = new Set(trial.tests.filter((test) => test.broken).map(({ file }) => file));
  const inBrokenFiles = unreported.filter(({ file }) => broken.has(file));
  if (inBrokenFiles.length > 0) return inBrokenFiles;
  // If a step before the runner failed, nothing says which of the tests would have.
  const isAllUnknown = trial.tests.length === 0 && tests.length === work.tests.length && tests.length > 1;
  return isAllUnknown && !trial.result.timed_out ? [commandAsTest(work.result.command, true)] : unreported;
}

/** A test file that only imports the new code fails to load without it, and yet shows nothing. */
async function filesWithEditedTests({ request, tree, classified }: Comparison, tests: readonly TestResult[]) {
  const { trees, base } = request;
  const files = new Set(tests.map(({ file }) => file));
  const edited = new Set<string>();
  for (const { path } of classified.changes.filter((change) => files.has(change.path))) {
    const [old = "", current = ""] = await Promise.all([trees.read(base, path), trees.read(tree, path)]);
    const oldLines = new Set(old.split("\n"));
    if (current.split("\n").some((line) => !oldLines.has(line) && !IMPORT_LINE.test(line))) edited.add(path);
  }
  return edited;
}

/** A check whose runner is unknown counts as one test. */
async function shownByCommand(comparison: Comparison, suite: Suite, oldCode: string): Promise<TestResult[]> {
  const { request, trials } = comparison;
  if (oldCode === request.base && (await trials.start(suite)).passed) return [];
  if ((await trials.whole(suite, oldCode, "new tests")).passed) return [];
  if (!(await trials.control(suite, suite.tests, "new tests"))) return [];
  // The control may have found that the check needs an earlier one, and then the old code gets that too.
  return (await trials.whole(suite, oldCode, "new tests")).passed ? [] : suite.tests;
}

/** Sorts the files that gained tests by how those do on the old code. It needs no run that `shownIn` has not made. */
async function newTestsOf(comparison: Comparison, shown: readonly TestResult[], oldCode: string): Promise<NewTests[]> {
  const { tree, classified, trials } = comparison;
  const passOnOldCode = new Map<string | undefined, boolean>();
  for (const suite of classified.withNewTests.length > 0 ? trials.suites.filter(namesTests) : []) {
    const tests = newOrMendedIn(suite, await trials.start(suite));
    const trial =
      tests.length > 0 && oldCode !== tree ? await trials.focused(suite, tests, oldCode, "new tests") : undefined;
    for (const test of tests) {
      const passes = !trial || trial.outcomeOf(test) === "passed";
      passOnOldCode.set(test.file, passes && passOnOldCode.get(test.file) !== false);
    }
  }
  const groups = new Map<NewTests["on_old_code"], string[]>();
  for (const { path } of classified.withNewTests) {
    const isShowing = shown.some(({ file }) => file === path);
    const outcome = isShowing ? "fails" : passOnOldCode.get(path) ? "passes" : "unknown";
    groups.set(outcome, [...(groups.get(outcome) ?? []), path]);
  }
  return [...groups].map(([on_old_code, files]) => ({ files, on_old_code }));
}

function newOrMendedIn({ tests }: Suite, start: Trial): TestResult[] {
  return tests.filter((test) => test.outcome === "passed" && start.outcomeOf(test) !== "passed");
}
