// Runs the original tests on the new code: only those in question, wherever a runner names its tests.
import { posix } from "node:path";
import type { TreeEdit } from "../../../platform/git/trees/index.ts";
import { hasRun } from "../../checks/outcomes.ts";
import { onlyLacksTests } from "../../checks/output.ts";
import type { TestResult } from "../../runners/adapter.ts";
import { isManifest } from "../../test-changes/mixed/mixed-files.ts";
import { isCode } from "../../test-changes/roles.ts";
import { namesTests, type Suite, type Trial } from "../../trials.ts";
import type { Comparison } from "../collector.ts";
import { editsOf, passedBeforeNewTests } from "./edits.ts";

/** One check that may owe its pass to a change of the tests. */
export interface Question {
  suite: Suite;
  /** Without these, the whole check is in question. */
  tests?: TestResult[];
}

export interface Failure extends Question {
  trial: Trial;
}

export const PURPOSE = "original tests";

export function definitionsIn({ classified: { putBack, roleOf } }: Comparison): TreeEdit[] {
  return putBack.filter(({ path }) => roleOf(path) === "definition" || isManifest(path));
}

/** Whether a file holds a test, its snapshot, or what its Go package shares. */
export function belongsTo(path: string, { file }: TestResult): boolean {
  if (!file) return false;
  if (file.endsWith(".go")) return posix.dirname(path.replace(/\btestdata\/.*/, "data")) === posix.dirname(file);
  return file === path.replace(/__snapshots__\/(.*)\.snap$/, "$1");
}

export async function questionsOf(comparison: Comparison): Promise<Question[]> {
  const { classified, trials } = comparison;
  const { putBack, added, hidden, built, roleOf } = classified;
  const everything = trials.suites.map((suite) => ({ suite }));
  const named = trials.suites.filter(namesTests);
  if (named.length === 0 || definitionsIn(comparison).length + hidden.length + built.length > 0) return everything;

  const starts = new Map<Suite, Trial>();
  for (const suite of named) starts.set(suite, await trials.start(suite));
  const known = [...starts].flatMap(([suite, start]) => [...start.tests, ...suite.tests]);
  const hasNoTests = (path: string) => !known.some((test) => belongsTo(path, test));
  const restored = putBack.map(({ path }) => path);
  // Such a file is a shared helper, or a test of a runner that is unknown.
  const sharesFiles = restored.some(hasNoTests);
  const addsUnknownTests = added.some((path) => roleOf(path) === "case" && hasNoTests(path));
  const edits = sharesFiles ? [] : await editsOf(comparison);
  const ownOnly = new Set(edits.filter(({ isContained }) => isContained).map(({ path }) => path));
  // An added file of a Go package may be what the package's other tests owe their pass to.
  const isReachedBy = (path: string, test: TestResult) =>
    ownOnly.has(path) && !added.some((other) => belongsTo(other, test)) ? test.file === path : belongsTo(path, test);

  return trials.suites.flatMap((suite): Question[] => {
    const start = starts.get(suite);
    if (!start) return sharesFiles || addsUnknownTests ? [{ suite }] : [];
    const red = start.tests.filter(({ outcome }) => outcome === "failed");
    const hidesNames = !start.passed && (red.length === 0 || red.some(({ broken }) => broken));
    if (sharesFiles || hidesNames || start.tests.length === 0) return [{ suite }];
    if (added.length === 0 && passedBeforeNewTests(edits, start, suite)) return [];
    // A red run may have stopped early, and then only the work's run names the later tests.
    const unreached = start.passed ? [] : suite.tests.filter((test) => !start.outcomeOf(test));
    const edited = [...start.tests, ...unreached].filter(
      (test) => test.outcome === "passed" && restored.some((path) => isReachedBy(path, test)),
    );
    const tests = [...red, ...edited];
    return tests.length > 0 ? [{ suite, tests }] : [];
  });
}

/** Undefined if the original tests pass. */
export async function failureOfOriginals(comparison: Comparison, question: Question): Promise<Failure | undefined> {
  const { putBack, added } = comparison.classified;
  const without = (paths: string[]) => failureWith(comparison, question, [...putBack, ...removalsOf(paths)]);
  const failure = await without(added);
  // An original test may have failed for want of a data file, which cannot switch a test off as code can.
  return failure && !added.every(isCode) ? without(added.filter(isCode)) : failure;
}

export const removalsOf = (paths: readonly string[]): TreeEdit[] => paths.map((path) => ({ path }));

/** Runs what is in question on the work with these edits. Undefined if it passes. */
export async function failureWith(
  comparison: Comparison,
  { suite, tests }: Question,
  edits: readonly TreeEdit[],
): Promise<Failure | undefined> {
  const { request, trials } = comparison;
  const tree = await request.trees.edit(comparison.tree, edits);
  if (tests) {
    const trial = await trials.focused(suite, tests, tree, PURPOSE);
    if (trial.tests.some(({ outcome }) => outcome === "failed")) return { suite, tests, trial };
    const originals = (await trials.start(suite)).outcomeOf;
    if (tests.every((test) => hasRun(trial.outcomeOf(test)) || !originals(test))) return undefined;
    // Some did not run. Their names may have changed with the code, or they may need the steps before the runner.
  }
  const trial = await trials.whole(suite, tree, PURPOSE);
  if (trial.passed) return undefined;
  if (!onlyLacksTests(trial.result.output ?? "")) return { suite, trial };
  // New code needs its new tests to reach a coverage threshold, but it must be the original threshold.
  const definitions = definitionsIn(comparison).filter((edit) => edits.includes(edit));
  return (await passesWith(comparison, suite, definitions)) ? undefined : { suite, trial };
}

/** Whether a whole check passes on the work with these edits. */
export async function passesWith({ request, tree, trials }: Comparison, suite: Suite, edits: readonly TreeEdit[]) {
  return (await trials.whole(suite, await request.trees.edit(tree, edits), PURPOSE)).passed;
}

export function failedIn({ trial }: Failure): TestResult[] {
  return trial.tests.filter(({ outcome }) => outcome === "failed");
}
