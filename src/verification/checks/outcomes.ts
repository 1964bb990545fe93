// Finding one test in the results of another run.
import type { TestId } from "../../core/verification.ts";
import type { Report, TestOutcome, TestResult } from "../runners/adapter.ts";

export type Outcomes = (test: TestId) => TestOutcome | undefined;

const keyOf = ({ file = "", name }: TestId) => `${file}\0${name}`;

/** Several tests can share a name. A failure among them outweighs a pass, and a pass outweighs a skip. */
const WEIGHT: Record<TestOutcome, number> = { skipped: 0, passed: 1, failed: 2 };

export function outcomesOf(tests: readonly TestResult[]): Outcomes {
  const lightestFirst = tests.toSorted((a, b) => WEIGHT[a.outcome] - WEIGHT[b.outcome]);
  const byKey = new Map(lightestFirst.map((test) => [keyOf(test), test.outcome]));
  return (test) => byKey.get(keyOf(test));
}

export function isAmong(tests: readonly TestId[]): (test: TestId) => boolean {
  const keys = new Set(tests.map(keyOf));
  return (test) => keys.has(keyOf(test));
}

export const hasRun = (outcome: TestOutcome | undefined): boolean => outcome === "passed" || outcome === "failed";

/** A check such as `pytest || pytest --last-failed` starts its runner again. A failure that then passes does not count. */
export function withoutRetriedFailures({ tests, launches }: Report): TestResult[] {
  const wasStartedAgain = (runner: string) => launches.filter((launch) => launch.runner === runner).length > 1;
  const passing = new Set(tests.filter(({ outcome }) => outcome === "passed").map(keyOf));
  return tests.filter(
    (test) => test.outcome !== "failed" || !wasStartedAgain(test.runner) || !passing.has(keyOf(test)),
  );
}

/** Each test once, as a verification names it. */
export function idsOf(tests: readonly TestId[]): TestId[] {
  const byKey = new Map(tests.map((test) => [keyOf(test), test]));
  return [...byKey.values()].map(({ name, file }) => ({ name, ...(file && { file }) }));
}
