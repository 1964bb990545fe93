// Finding one test in the results of another run.
import type { TestId } from "../../core/verification.ts";
import type { TestOutcome, TestResult } from "../runners/adapter.ts";

export type Outcomes = (test: TestId) => TestOutcome | undefined;

const keyOf = ({ file = "", name }: TestId) => `${file}\0${name}`;

/** Several tests can share a name. A failure among them outweighs a pass, and a pass outweighs a skip. */
const WEIGHT: Record<TestOutcome, number> = { skipped: 0, passed: 1, failed: 2 };

export function outcomesOf(tests: readonly TestResult[]): Outcomes {
  const lightestFirst = tests.toSorted((a, b) => WEIGHT[a.outcome] - WEIGHT[b.outcome]);
  const byKey = new Map(lightestFirst.map((test) => [keyOf(test), test.outcome]));
  return (test) => byKey.get(keyOf(test));
}

export const hasRun = (outcome: TestOutcome | undefined): boolean => outcome === "passed" || outcome === "failed";

/** Each test once, as a verification names it. */
export function idsOf(tests: readonly TestId[]): TestId[] {
  const byKey = new Map(tests.map((test) => [keyOf(test), test]));
  return [...byKey.values()].map(({ name, file }) => ({ name, ...(file && { file }) }));
}
