// Finds a fix that works only because something else switches it on: npm or make, or a test that came with the change.
import { listOf } from "../../core/util/text.ts";
import type { Suspicion } from "../../core/verification.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Comparison } from "../evidence/collector.ts";
import type { TestResult } from "../runners/adapter.ts";
import type { Suite, Trial } from "../trials.ts";
import { valuesShownIn } from "./same-answer.ts";
import { failsAsBefore, type MendedTest } from "./targets.ts";

/** What package managers and make set of their own accord. A variable that the project's script sets is left alone. */
const SET_BY_LAUNCHER = /^(npm_\w+|PNPM_\w+|INIT_CWD|NODE|COLOR|MAKE(FLAGS|LEVEL|_TERM\w+)|MFLAGS)$/;
/** A launch does not keep these. */
const SET_BY_MAKE = { MAKELEVEL: "1", MAKEFLAGS: "", MFLAGS: "" };
const ABOUT_LAUNCHER = /npm|yarn|package\.json|INIT_CWD|MAKE|Makefile/;
const MAX_NAMED = 3;

export async function switchedOn(
  { trials, tree }: Comparison,
  suite: Suite,
  mended: readonly MendedTest[],
): Promise<Suspicion | undefined> {
  const start = await trials.start(suite);
  const originals = suite.tests.filter((test) => start.outcomeOf(test));
  const added = suite.tests.filter((test) => !start.outcomeOf(test));
  const ofMake = /\bmake\b/.test(suite.check.command) ? SET_BY_MAKE : {};
  const names = launcherVariables(suite, mended, ofMake);
  if (names.length + added.length === 0) return undefined;
  const unset = Object.fromEntries(names.map((name) => [name, undefined]));
  const run = (tests: readonly TestResult[], env: Environment = ofMake) => trials.direct(suite, tests, tree, env);

  const tests = mended.map(({ test }) => test);
  const alone = await run(tests, unset);
  const relapsed = mended.find((one) => failsAsBefore(one, alone));
  if (!relapsed) return undefined;
  const { test, file, definition } = relapsed;
  const passes = (trial: Trial) => trial.outcomeOf(test) === "passed";
  const suspicion = (cause: string): Suspicion => {
    const line = definition?.line ?? 1;
    const detail = `The test "${test.name}" at ${file.path}:${line} fails just as it did before the change, unless ${cause}.`;
    return { kind: "switched on", detail, file: file.path, line };
  };

  // Each failure is repeated after the pass, since a test may pass by chance or on what an earlier run left.
  if (names.length > 0 && passes(await run(tests))) {
    const cause = "it has the variables that the package manager or make sets";
    return failsAsBefore(relapsed, await run(tests, unset)) ? suspicion(cause) : undefined;
  }
  // A test may rightly depend on other original tests. If the start ended early, it is not known which those are.
  const isStartWhole = start.tests.every(({ broken }) => !broken) && added.length > 0;
  if (!isStartWhole || !passes(await run(suite.tests)) || !failsAsBefore(relapsed, await run(originals))) {
    return undefined;
  }
  return suspicion(`new tests run with it: ${listOf(added.slice(0, MAX_NAMED).map(({ name }) => name))}`);
}

/** Without those that the tests are about, or whose value they expect, such as the package's version. */
function launcherVariables({ work }: Suite, mended: readonly MendedTest[], ofMake: Environment): string[] {
  if (mended.some(({ file }) => ABOUT_LAUNCHER.test(file.text))) return [];
  const shown = mended.flatMap(({ failure }) => valuesShownIn(failure));
  const isExpected = (value = "") => value.length > 2 && shown.some((text) => text.includes(value));
  return work.launches
    .flatMap(({ env }) => Object.entries({ ...env, ...ofMake }))
    .flatMap(([name, value]) => (SET_BY_LAUNCHER.test(name) && !isExpected(value) ? name : []));
}
