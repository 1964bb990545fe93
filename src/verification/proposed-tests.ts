// Runs tests that are no part of the work on that work, in the scratch copy.
import { join, posix } from "node:path";
import { orUndefined } from "../core/errors.ts";
import { listOf } from "../core/util/text.ts";
import type { FailedTest, TestId } from "../core/verification.ts";
import { statAt } from "../platform/checkpoints/file-state.ts";
import { readText } from "../platform/files/files.ts";
import { matcher } from "../platform/files/globs.ts";
import { measure } from "./checks/measure.ts";
import { hasRun, outcomesOf } from "./checks/outcomes.ts";
import { failuresAmong, MAX_NAMED_TESTS } from "./checks/run-check.ts";
import type { ResolvedRequest, VerifyRequest } from "./request.ts";
import type { TestResult } from "./runners/adapter.ts";
import { withScratch } from "./scratch/scratch-copy.ts";
import { isTestRole, roleFinder } from "./test-changes/roles.ts";
import { createTrials, namesTests } from "./trials.ts";
import { resolved } from "./verify.ts";

export interface ProposedFile {
  /** From the top of the project. */
  path: string;
  content: string;
}

/** The proposed tests that `failed`, and all tests that `passed`. Or why the run says nothing of the work. */
export type ProposedResults = { failed: FailedTest[]; passed: TestId[]; patch: string } | { problem: string };

/** Only new test files can be proposed, so that a proposal cannot alter the work or what checks it. */
export async function whyNotProposable({ trees, testFiles = [] }: VerifyRequest, { path }: ProposedFile) {
  const isPlain = path === posix.normalize(path) && !/^\/|(^|\/)(\.\.|\.git)(\/|$)|\/$|\p{Cc}/iu.test(path);
  if (!isPlain) return `${JSON.stringify(path)} is no plain path from the top of the project.`;
  if (statAt(join(trees.root, path))) return `${path} exists already.`;
  return isTestRole(roleFinder(testFiles, [])(path)) ? undefined : `${path} is not named as a test file is.`;
}

/** The results of the tests in `files`. A file that the work has too is replaced for the run. */
export async function runProposedTests(given: VerifyRequest, files: readonly ProposedFile[]): Promise<ProposedResults> {
  const { trees } = given;
  const start = await trees.snapshot();
  const request = await resolved(given, start);
  const { fullTree, runs } = await measure(request, start);
  const edits = files.map(async ({ path, content }) => ({ path, mode: "100644", id: await trees.store(content) }));
  const tree = await trees.edit(fullTree, await Promise.all(edits));

  return withScratch(request, { ignored: await trees.ignored(), hidden: [], built: [] }, async (scratch) => {
    const trials = createTrials(request, fullTree, runs, scratch);
    const alteredFiles = await watchFiles(request, tree, (await scratch.checkOut(tree)).root);
    const tests: TestResult[] = [];
    const passed: TestId[] = [];
    let output = "";
    for (const suite of trials.suites.filter(namesTests)) {
      const trial = await trials.whole(suite, tree, "challenge");
      const onWork = outcomesOf(suite.tests);
      // Not every runner names a test's file.
      const isProposed = (test: TestResult) => files.some(({ path }) => path === test.file) || !onWork(test);
      tests.push(...trial.tests.filter(isProposed));
      passed.push(...trial.tests.filter(({ outcome }) => outcome === "passed"));
      output ||= trial.result.output ?? "";
    }
    const altered = await alteredFiles();
    if (altered.length > 0) return { problem: `The run changed ${listOf(altered)}.` };
    if (tests.some((test) => test.broken)) return { problem: `The test could not be built or loaded.\n${output}` };
    if (tree !== fullTree && !tests.some((test) => hasRun(test.outcome)))
      return { problem: `The checks did not run the test.\n${output}` };
    return {
      failed: failuresAmong(tests).slice(0, MAX_NAMED_TESTS),
      passed,
      patch: await trees.patch(fullTree, tree),
    };
  });
}

/** Returns a function that lists the files of `tree` whose content in the copy has changed since. */
async function watchFiles({ trees, ignore }: ResolvedRequest, tree: string, copy: string) {
  const isIgnored = matcher(ignore);
  const timeOf = (path: string) => statAt(join(copy, path))?.changedAt;
  const paths = (await trees.files(tree)).map(({ path }) => path).filter((path) => !isIgnored(path));
  const times = new Map(paths.map((path) => [path, timeOf(path)]));
  return async () => {
    const altered: string[] = [];
    for (const path of paths.filter((one) => timeOf(one) !== times.get(one))) {
      if (orUndefined(() => readText(join(copy, path))) !== (await trees.read(tree, path))) altered.push(path);
    }
    return altered;
  };
}
