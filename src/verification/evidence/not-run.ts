// Finds tests that ran at the start and no longer do, though their source is unchanged. How they were stopped does not matter.
import { listOf } from "../../core/util/text.ts";
import type { TestId } from "../../core/verification.ts";
import { hasRun, idsOf, outcomesOf } from "../checks/outcomes.ts";
import { MAX_NAMED_TESTS } from "../checks/run-check.ts";
import type { TestResult } from "../runners/adapter.ts";
import { isMixed } from "../test-changes/mixed/mixed-files.ts";
import { codeChanges } from "../test-changes/old-code.ts";
import { isCode } from "../test-changes/roles.ts";
import { namesTests, type Suite } from "../trials.ts";
import type { Collector, Comparison } from "./collector.ts";
import { describeTest } from "./kinds.ts";
import { testIds } from "./schemas.ts";

export const notRun: Collector<TestId[]> = { collect, schema: testIds };

async function collect(comparison: Comparison) {
  const { request, classified, trials } = comparison;
  const lost: TestResult[] = [];
  for (const suite of trials.suites) lost.push(...(await lostIn(comparison, suite)));
  if (lost.length === 0) return undefined;

  const value = idsOf(lost).slice(0, MAX_NAMED_TESTS);
  const changedHowTestsRun = classified.putBack.length > 0;
  if (request.allowTestChanges && changedHowTestsRun) return { value };
  const names = listOf(idsOf(lost).map(describeTest));
  const reason = `These tests ran at the start, and are now skipped or not run, though their source is unchanged: ${names}.`;
  return { value, objection: { verdict: "failed" as const, reason } };
}

async function lostIn({ request, tree, classified, trials }: Comparison, suite: Suite): Promise<TestResult[]> {
  const { changes, roleOf, putBack, hidden } = classified;
  const { result, tests } = suite.work;
  // A check that reports no tests never did, unless the change has replaced its runner or ends it early.
  const mayBeEndedByCode = !trials.suites.some(namesTests) && codeChanges(classified).length > 0;
  const mayHaveHadTests =
    tests.length + suite.work.launches.length + putBack.length + hidden.length > 0 ||
    (mayBeEndedByCode && suite === trials.suites.at(-1));
  // A result that is reused for its inputs may have outlived the names of its tests.
  const areNamesForgotten = result.tests !== undefined && tests.length === 0;
  if (!mayHaveHadTests || areNamesForgotten) return [];

  const changed = new Set(changes.map(({ path }) => path));
  const touchesTests = changes.some(({ path, before }) => before && (roleOf(path) || isMixed(path)));
  // Tests can be made from the rows of a data file or the files of a folder, which are then part of their source.
  const losesData = changes.some(
    ({ path, removed, after }) => roleOf(path) === "support" && !isCode(path) && (removed > 0 || !after),
  );
  const isUnchanged = ({ file }: TestResult) => (file ? !changed.has(file) : !touchesTests);
  const lost = (start: readonly TestResult[], end: readonly TestResult[]) => {
    const atEnd = outcomesOf(end);
    const ranBefore = ranByFile(start);
    const ranNow = ranByFile(end);
    // A name can hold a date or a value from the code. If its file runs as many tests as before, it is not lost.
    const isGone = ({ file }: TestResult) => !losesData && (ranNow.get(file) ?? 0) < (ranBefore.get(file) ?? 0);
    return start
      .filter((test) => hasRun(test.outcome) && !test.broken && isUnchanged(test))
      .filter((test) => atEnd(test) === "skipped" || (!atEnd(test) && isGone(test)));
  };
  if (lost((await trials.start(suite)).tests, tests).length === 0) return [];

  // The start ran at another time or in another folder. Both trees are now run in the same surroundings.
  const start = await trials.whole(suite, request.base, "starting tree");
  const end = await trials.whole(suite, tree, "original tests");
  const inCheckout = outcomesOf(tests);
  const missing = lost(start.tests, end.tests).filter((test) => !hasRun(inCheckout(test)));
  if (!touchesTests) return missing;
  // A file that a build wrote is in no tree, and its source may be one of the changed tests.
  const built = new Set<string | undefined>();
  for (const file of new Set(missing.flatMap((test) => test.file ?? []))) {
    if ((await request.trees.read(request.base, file)) === undefined) built.add(file);
  }
  return missing.filter(({ file }) => !built.has(file));
}

function ranByFile(tests: readonly TestResult[]): Map<string | undefined, number> {
  const counts = new Map<string | undefined, number>();
  for (const { file } of tests.filter(({ outcome, broken }) => hasRun(outcome) && !broken)) {
    counts.set(file, (counts.get(file) ?? 0) + 1);
  }
  return counts;
}
