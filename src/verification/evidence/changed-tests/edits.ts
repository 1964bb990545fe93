// Finds the edits of test files for which fewer original tests need to run, or none.
import { outcomesOf } from "../../checks/outcomes.ts";
import { MAX_FILE_CHARS } from "../../gaming/targets.ts";
import { languageOf, parse } from "../../gaming/tokens.ts";
import type { TestResult } from "../../runners/adapter.ts";
import { onlyAppendsTests } from "../../test-changes/appended-tests.ts";
import { staysInItsTests } from "../../test-changes/go-tests.ts";
import type { Suite, Trial } from "../../trials.ts";
import type { Comparison } from "../collector.ts";

export interface Edit {
  path: string;
  /** It is a Go file, and the edit does not concern the tests in the other files of its package. */
  isContained: boolean;
  /** It only adds tests after the last one. */
  isAppended: boolean;
}

/** These report a file's tests in the order in which they ran. */
const REPORTS_IN_ORDER = ["node-test", "mocha", "pytest", "unittest", "go"];

/** One for each file that is put back. */
export async function editsOf({ request: { trees, base }, tree, classified }: Comparison): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const { path } of classified.putBack) {
    const isGo = path.endsWith("_test.go");
    const isWorthReading = isGo || (classified.putBack.length === 1 && languageOf(path) !== "go");
    const texts = isWorthReading ? await Promise.all([trees.read(base, path), trees.read(tree, path)]) : [];
    const [old, current] = texts.map((text) => (text && text.length <= MAX_FILE_CHARS ? parse(path, text) : undefined));
    if (!old || !current || classified.roleOf(path) !== "case") {
      edits.push({ path, isContained: false, isAppended: false });
      continue;
    }
    const isContained = isGo && staysInItsTests(old, current);
    edits.push({ path, isContained, isAppended: (isContained || !isGo) && onlyAppendsTests(old, current) });
  }
  return edits;
}

/** Whether the run on the work has shown that the original tests pass: they had ended before any new test code ran. */
export function passedBeforeNewTests(edits: readonly Edit[], start: Trial, { work }: Suite): boolean {
  const [edit] = edits;
  const wasGreen = start.passed && start.tests.every(({ outcome }) => outcome !== "failed");
  if (!edit?.isAppended || edits.length > 1 || !wasGreen) return false;
  const isInFile = ({ file }: TestResult) => file === edit.path;
  const originals = start.tests.filter((test) => isInFile(test) && test.outcome === "passed");
  const ran = work.tests.filter(isInFile);
  const firstNew = ran.findIndex((test) => !start.outcomeOf(test));
  const atEnd = outcomesOf(ran);
  return (
    ran.every(({ runner }) => REPORTS_IN_ORDER.includes(runner)) &&
    firstNew > ran.findLastIndex((test) => start.outcomeOf(test)) &&
    originals.every((test) => atEnd(test) === "passed")
  );
}
