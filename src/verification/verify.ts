// From a folder and its checks to a verdict. It knows nothing of sessions or models.
import { UsageError } from "../core/errors.ts";
import { listOf } from "../core/util/text.ts";
import type { CheckResult, Verification } from "../core/verification.ts";
import { openTrees } from "../platform/git/trees/index.ts";
import { matcher } from "../platform/globs.ts";
import { ignoreFor, measure } from "./checks/measure.ts";
import { passed } from "./checks/run-check.ts";
import { failureOf } from "./messages.ts";
import { type ResolvedRequest, toChecks, type VerifyRequest } from "./request.ts";
import { classifyChanges } from "./test-changes/classify-changes.ts";
import { tryNewTests, tryOriginalTests } from "./test-changes/comparisons.ts";
import { withScratch } from "./test-changes/scratch-copy.ts";
import { addedSuppressions } from "./test-changes/suppressions.ts";

export async function verify(given: VerifyRequest): Promise<Verification> {
  const trees = given.trees ?? (await openTrees(given.processes, given.cwd, given.state));
  const start = await trees.snapshot();
  const base = given.base === undefined ? start : await trees.resolve(given.base);
  if (!base) throw new UsageError(`There is no commit or tree ${given.base} in ${trees.root}.`);
  const checks = toChecks(given.checks);
  const work: ResolvedRequest = {
    ...given,
    trees,
    base,
    checks,
    ignore: ignoreFor(trees.root, given.cwd, checks, given.ignore),
  };

  const { whole, tree, checks: results, moving, ignore } = await measure(work, start);
  const isIgnored = matcher(ignore);
  const changes = given.base === undefined ? [] : await trees.changes(base, whole);
  const changed_files = changes.map(({ path }) => path).filter((path) => !isIgnored(path));
  const facts = { tree, changed_files, checks: results, ...(ignore.length > 0 && { ignore }) };

  if (checks.length === 0) {
    if (changed_files.length === 0) return { verdict: "unchanged", ...facts };
    return { verdict: "unchecked", ...facts, reason: "No check is known. Name one with --check." };
  }
  if (!results.every(passed)) {
    const labelled = work.compareFailures ? await labelFailures(work, results, changed_files) : results;
    const reason = labelled.filter((result) => !passed(result)).map(failureOf);
    return { verdict: "failed", ...facts, checks: labelled, reason: reason.join(" ") };
  }
  if (moving.length > 0) {
    const reason =
      `The checks passed, but these files keep changing while they run: ${listOf(moving)}. ` +
      "If they are no part of the work, add them to .gitignore or verify.ignore.";
    return { verdict: "failed", ...facts, reason };
  }
  return { verdict: "verified", ...facts, ...(given.base !== undefined && (await examineTests(work, whole))) };
}

async function examineTests(work: ResolvedRequest, tree: string): Promise<Partial<Verification>> {
  const found = await classifyChanges(work, tree);
  return withScratch(work, found, async (scratch) => {
    const comparison = { work, tree, survey: found, scratch };
    const doubt = doubtOfDependencies(work) ?? (await tryOriginalTests(comparison));
    if (doubt && !work.allowTestChanges) return { verdict: "tests_changed", ...doubt };
    const new_tests = await tryNewTests(comparison);
    const suppressions = await addedSuppressions(work, tree, found.roleOf);
    return {
      ...(doubt && { changed_tests: doubt.changed_tests }),
      ...(new_tests.length > 0 && { new_tests }),
      ...(suppressions.length > 0 && { suppressions }),
    };
  });
}

function doubtOfDependencies({ editedDependencies: files = [] }: ResolvedRequest) {
  if (files.length === 0) return undefined;
  const reason =
    `A person should look at the change to ${listOf(files)}. ` +
    "git ignores installed dependencies, so the checks passed on code that no one else has.";
  return { changed_tests: [...files], reason };
}

async function labelFailures(work: ResolvedRequest, results: CheckResult[], changed: string[]): Promise<CheckResult[]> {
  // What was found out about the starting tree holds until a pass begins a new piece of work.
  const earlier = work.earlier ?? [];
  const current = earlier.slice(earlier.findLastIndex(({ verdict }) => /^(verified|unchanged)$/.test(verdict)) + 1);
  const known = current.flatMap(({ checks }) => checks).filter((one) => one.failing_before !== undefined);
  return withScratch(work, { ignored: await work.trees.ignored(), hidden: [], built: [] }, async (scratch) => {
    const labelled: CheckResult[] = [];
    for (const [at, result] of results.entries()) {
      const failedBefore = async () =>
        known.findLast(({ command }) => command === result.command)?.failing_before ??
        (changed.length === 0 || !(await scratch.passes(work.base, "starting tree", { only: at })));
      labelled.push(passed(result) ? result : { ...result, failing_before: await failedBefore() });
    }
    return labelled;
  });
}
