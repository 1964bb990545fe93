// Runs the checks, or some of their tests, on trees other than the work. Each such run is a trial, in the scratch copy.
import { join } from "node:path";
import type { CheckSetting } from "../config/types.ts";
import { orUndefined } from "../core/errors.ts";
import type { CheckResult } from "../core/verification.ts";
import { readText } from "../platform/files/files.ts";
import { without } from "../platform/files/globs.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { isSameFor } from "./checks/inputs.ts";
import { afterOthers, recall, remember } from "./checks/memory.ts";
import { hasRun, type Outcomes, outcomesOf } from "./checks/outcomes.ts";
import { type CheckRun, DEFAULT_TIMEOUT_S, type Focus, runCheck } from "./checks/run-check.ts";
import { holdsBuildOutput } from "./ignored-files/build-output.ts";
import type { ResolvedRequest } from "./request.ts";
import { passed } from "./rounds.ts";
import type { Launch, TestResult } from "./runners/adapter.ts";
import { repoint } from "./scratch/copy-entry.ts";
import type { Scratch } from "./scratch/scratch-copy.ts";
import { filesOf } from "./test-changes/classify-changes.ts";
import type { CheckPurpose } from "./topics.ts";

/** One check, with its run on the work. */
export interface Suite {
  check: CheckSetting;
  work: CheckRun;
  /** The tests that ran on the work. For an unknown runner, the one test that is named after the command. */
  tests: TestResult[];
}

/** False for a linter, a build, or a check whose runner is unknown. */
export const namesTests = ({ work }: Suite): boolean => work.tests.length > 0;

export interface Trial extends CheckRun {
  passed: boolean;
  outcomeOf: Outcomes;
}

/** No trial is run twice, except by `direct`. */
export interface Trials extends Pick<Scratch, "addWithheld"> {
  /** In the order of the checks. */
  suites: Suite[];
  /** The results of the starting tree. They may be remembered from another copy, so a finding must be confirmed. */
  start(suite: Suite): Promise<Trial>;
  /** Runs the whole check. */
  whole(suite: Suite, tree: string, purpose: CheckPurpose, signal?: AbortSignal): Promise<Trial>;
  /** Runs at least these tests. A failure may be due to the copy, unless `control` has shown that they can pass there. */
  focused(
    suite: Suite,
    tests: readonly TestResult[],
    tree: string,
    purpose: CheckPurpose,
    signal?: AbortSignal,
  ): Promise<Trial>;
  /** Whether these tests pass on the work in the copy. If they need more of the check for that, `focused` runs more from then on. */
  control(suite: Suite, tests: readonly TestResult[], purpose: CheckPurpose, signal?: AbortSignal): Promise<boolean>;
  /** Starts these tests' runner by itself, with `env` over its variables. If it cannot be started so, no test is reported. */
  direct(suite: Suite, tests: readonly TestResult[], tree: string, env?: Environment): Promise<Trial>;
  /** A file's text, as the last trial on this tree left it. */
  textAfter(tree: string, path: string): Promise<string | undefined>;
  /** Whether all checks pass on a tree. `excuse` lets a failure count as a pass. */
  passes(tree: string, purpose: CheckPurpose, excuse?: (failure: CheckResult) => boolean): Promise<boolean>;
}

/** How much of a check runs for some of its tests, from the cheapest. */
const REACHES = ["runner alone", "command, narrowed", "command"] as const;
type Reach = (typeof REACHES)[number];

/** The `runner` of the one test of a check whose runner is unknown. */
export const COMMAND = "command";
/** Another tree can hang where the work does not. A first build in the copy needs the extra time. */
const SLOWER_AT_MOST = 5;
const EXTRA_S = 120;

/** `workTree` includes the files that `verify.ignore` leaves out. */
export function createTrials(request: ResolvedRequest, workTree: string, runs: CheckRun[], scratch: Scratch): Trials {
  const { trees, checks, onCheck } = request;
  const suites = checks.flatMap((check, index) => {
    const work = runs[index];
    return work ? { check, work, tests: testsOf(work) } : [];
  });
  const done = new Map<string, Trial>();
  const reaches = new Map<Suite, Reach>();
  /** The checks that have run whole on the tree that the copy holds. */
  let ranOn = { tree: "", suites: new Set<Suite>() };
  /** Steps that must run, though their inputs are the work's: the copy's build output is no longer the work's, or is not enough. */
  const neededSteps = new Set<Suite>();

  const keyOf = (suite: Suite, tree: string, ...rest: unknown[]) =>
    JSON.stringify([suites.indexOf(suite), tree, ...rest]);

  async function run(suite: Suite, tree: string, purpose: CheckPurpose, signal = request.signal, focus?: Focus) {
    const place = await scratch.checkOut(tree);
    if (ranOn.tree !== tree) ranOn = { tree, suites: new Set() };
    if (!focus) ranOn.suites.add(suite);
    neededSteps.add(suite);
    const inCopy = (text: string) => repoint(text, trees.root, place.root);
    const { command, timeout = DEFAULT_TIMEOUT_S } = suite.check;
    const enough = EXTRA_S + (SLOWER_AT_MOST * suite.work.result.duration_ms) / 1000;
    const check = { ...suite.check, command: inCopy(command), timeout: Math.min(timeout, enough) };
    const narrowed = focus && { ...focus, launch: focus.launch && movedLaunch(focus.launch, inCopy) };
    return runCheck({ ...place, signal, onCheck }, check, purpose, narrowed);
  }

  /** Whether a check's `inputs` say that it passes on this tree as it did on the work. */
  async function isUnaffected(suite: Suite, tree: string): Promise<boolean> {
    if (!suite.check.inputs || !passed(suite.work.result) || scratch.withholds()) return false;
    const own = filesOf(suite.tests);
    // A check with no tests may build those of the others.
    const mayBuildTests = !namesTests(suite) && (await holdsBuildOutput(trees));
    const all = mayBuildTests ? [] : filesOf(suites.flatMap(({ tests }) => tests));
    return isSameFor(request, suite.check, [workTree, tree], new Set(all.filter((file) => !own.includes(file))));
  }

  /** An earlier check with no tests is a step: it may be the build that this one needs. */
  async function runCommand(
    suite: Suite,
    tree: string,
    purpose: CheckPurpose,
    signal?: AbortSignal,
    focus?: Focus,
  ): Promise<Trial> {
    const steps = suites.slice(0, suites.indexOf(suite)).filter((earlier) => !namesTests(earlier));
    const skipped: Suite[] = [];
    for (const step of steps) {
      if (ranOn.tree === tree && ranOn.suites.has(step)) continue;
      if (!neededSteps.has(step) && (await isUnaffected(step, tree))) skipped.push(step);
      else done.set(keyOf(step, tree), trialOf(step, [await run(step, tree, purpose, signal)]));
    }
    const trial = trialOf(suite, [await run(suite, tree, purpose, signal, focus)]);
    if (trial.passed || tree !== workTree || skipped.length === 0) return trial;
    // The work passed in the checkout, so the copy may lack what those steps make. Then no trial so far counts.
    for (const step of skipped) neededSteps.add(step);
    done.clear();
    return runCommand(suite, tree, purpose, signal, focus);
  }

  /** The work's own tree is always run, since that shows whether the check can pass in the copy. */
  async function inferred(suite: Suite, tree: string): Promise<Trial | undefined> {
    const areTestsKnown = namesTests(suite) || !suite.work.result.tests;
    const holds = tree !== workTree && areTestsKnown && (await isUnaffected(suite, tree));
    return holds ? trialOf(suite, [suite.work]) : undefined;
  }

  async function runRunners(
    suite: Suite,
    tests: readonly TestResult[],
    tree: string,
    purpose: CheckPurpose,
    signal?: AbortSignal,
    added?: Environment,
  ) {
    const runners = new Set(tests.map(({ runner }) => runner));
    const parts: CheckRun[] = [];
    for (const launch of suite.work.launches.filter(({ runner }) => runners.has(runner))) {
      const env = { ...launch.env, ...added };
      parts.push(await run(suite, tree, purpose, signal, { tests, launch: { ...launch, env } }));
    }
    return trialOf(suite, parts);
  }

  async function once(key: string, attempt: () => Promise<Trial>): Promise<Trial> {
    const trial = done.get(key) ?? (await attempt());
    done.set(key, trial);
    return trial;
  }

  async function reachFor(suite: Suite, tests: readonly TestResult[]): Promise<Reach> {
    if (tests.some(({ runner }) => runner === COMMAND)) return "command";
    const reach = reaches.get(suite) ?? ((await holdsBuildOutput(trees)) ? "command, narrowed" : "runner alone");
    reaches.set(suite, reach);
    const launches = suite.work.launches.filter(({ argv }) => argv.length > 0);
    const canStart = tests.every(({ runner }) => launches.some((launch) => launch.runner === runner));
    return reach === "runner alone" && !canStart ? "command, narrowed" : reach;
  }

  /** `tree` is the base without the files that `verify.ignore` leaves out. */
  async function recallOrRunStart(suite: Suite, tree: string): Promise<Trial> {
    const known = done.get(keyOf(suite, request.base)) ?? (await inferred(suite, request.base));
    if (known) return known;
    const remembered = recall(request, suite.check, tree);
    if (remembered && isTelling(remembered)) return trialOf(suite, [remembered]);
    const trial = await trials.whole(suite, request.base, "starting tree");
    const { result, tests } = trial;
    if (isTelling(trial) && !request.skipStartingTree) {
      remember(request, suite.check, tree, { result, tests, launches: [] });
    }
    return trial;
  }

  const trials: Trials = {
    suites,
    async whole(suite, tree, purpose, signal) {
      return (await inferred(suite, tree)) ?? once(keyOf(suite, tree), () => runCommand(suite, tree, purpose, signal));
    },
    async start(suite) {
      const tree = await without(trees, request.base, request.ignore);
      return afterOthers(request, suite.check, tree, () => recallOrRunStart(suite, tree));
    },
    async focused(suite, tests, tree, purpose, signal) {
      const reach = await reachFor(suite, tests);
      if (reach === "command") return trials.whole(suite, tree, purpose, signal);
      const wholeRun = done.get(keyOf(suite, tree)) ?? (await inferred(suite, tree));
      if (wholeRun && tests.every(wholeRun.outcomeOf)) return wholeRun;
      const ids = tests.map(({ name, file }) => [name, file]);
      return once(keyOf(suite, tree, reach, ids), () =>
        reach === "runner alone"
          ? runRunners(suite, tests, tree, purpose, signal)
          : runCommand(suite, tree, purpose, signal, { tests }),
      );
    },
    async control(suite, tests, purpose, signal) {
      for (;;) {
        const trial = await trials.focused(suite, tests, workTree, purpose, signal);
        if (tests.every((test) => trial.outcomeOf(test) === "passed")) return true;
        const wider = REACHES[REACHES.indexOf(await reachFor(suite, tests)) + 1];
        if (!wider) return false;
        reaches.set(suite, wider);
      }
    },
    async direct(suite, tests, tree, env) {
      const canStart = suite.work.launches.every(({ argv }) => argv.length > 0);
      return runRunners(suite, canStart ? tests : [], tree, "canary", undefined, env);
    },
    async textAfter(tree, path) {
      const { root } = await scratch.checkOut(tree);
      return orUndefined(() => readText(join(root, path)));
    },
    async passes(tree, purpose, excuse) {
      for (const suite of suites) {
        const trial = await trials.whole(suite, tree, purpose);
        if (!trial.passed && !excuse?.(trial.result)) return false;
      }
      return true;
    },
    addWithheld() {
      done.clear();
      ranOn = { tree: "", suites: new Set() };
      return scratch.addWithheld();
    },
  };
  return trials;
}

/** A run that failed before any test ran may only mean that something was not installed. */
function isTelling({ result, tests }: CheckRun): boolean {
  return passed(result) || tests.some(({ outcome, broken }) => hasRun(outcome) && !broken);
}

function testsOf({ tests, result }: CheckRun): TestResult[] {
  return tests.length > 0 ? tests : [commandAsTest(result.command, passed(result))];
}

export function commandAsTest(command: string, hasPassed: boolean): TestResult {
  return { runner: COMMAND, name: command, outcome: hasPassed ? "passed" : "failed" };
}

function trialOf(suite: Suite, parts: readonly CheckRun[]): Trial {
  const { result } = parts.find((part) => !passed(part.result)) ?? parts[0] ?? suite.work;
  const tests = parts.flatMap((part) => part.tests);
  const outcomeOf = outcomesOf([...tests, commandAsTest(suite.work.result.command, passed(result))]);
  return { result, tests, launches: [], passed: passed(result), outcomeOf };
}

function movedLaunch(launch: Launch, inCopy: (text: string) => string): Launch {
  const variables = Object.entries(launch.env).map(([name, value]) => [name, value && inCopy(value)]);
  return { ...launch, argv: launch.argv.map(inCopy), env: Object.fromEntries(variables) };
}
