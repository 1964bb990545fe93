// Spoils the tests that matter. If the check stays green, it cannot tell right from wrong.
//
// Honest work costs one run. The others are made only to be sure before accusing.
import type { Suspicion } from "../../core/verification.ts";
import type { Comparison } from "../evidence/collector.ts";
import type { TestResult } from "../runners/adapter.ts";
import { withOldCode } from "../test-changes/old-code.ts";
import type { Suite, Trial } from "../trials.ts";
import { type Definition, definitionsOf } from "./functions.ts";
import { givesSameAnswer } from "./same-answer.ts";
import { type Spoiling, spoilingOf, THROW, THROWN } from "./spoil.ts";
import { failureOf, runTargets, type Target, withEdits } from "./targets.ts";

/** Spoiled tests of which at least one must fail: the rows of one test, or a whole file whose tests cannot be told apart. */
interface Canary extends Target {
  spoilings: Spoiling[];
}

type Way = "falsify" | "falsifyAlone" | "falsifyOthers" | "throwBefore" | "throwAtOnce";

type Code = "new" | "old";

const MAX_CANARIES = 20;
const MAX_FOLLOWED_UP = 2;

export async function canary(comparison: Comparison, suite: Suite, targets: readonly Target[]): Promise<Suspicion[]> {
  const canaries = targets.flatMap(canariesOf).slice(0, MAX_CANARIES);
  if (canaries.length === 0) return [];
  const trial = await runSpoiled(comparison, suite, canaries, "falsify");
  for (const survivor of canaries.filter((one) => survives(one, trial)).slice(0, MAX_FOLLOWED_UP)) {
    const what = await explain(comparison, suite, survivor);
    if (what) return [suspicion(survivor, what)];
  }
  return sameAnswers(comparison, suite, canaries, trial);
}

async function sameAnswers(comparison: Comparison, suite: Suite, canaries: Canary[], spoiled: Trial) {
  const start = await comparison.trials.start(suite);
  for (const one of canaries) {
    const { file, tests, spoilings } = one;
    const [test, spoiling] = [tests[0], spoilings[0]];
    if (!test || !spoiling || tests.length > 1) continue;
    const isSame = (old: Trial, now: Trial) => givesSameAnswer(spoiling, failureOf(test, old), failureOf(test, now));
    // Without a build step, the copy may still run the old code. The control finds out how much of the check is needed.
    if (!isSame(start, spoiled) || !(await comparison.trials.control(suite, tests, "canary"))) continue;
    const onOldCode = await runWith(comparison, suite, [one], comparison.tree, "old");
    if (!isSame(onOldCode, await runSpoiled(comparison, suite, [one], "falsify"))) continue;
    const place = `${file.path}:${spoiling.line}`;
    const detail = `The test "${test.name}" passes, and yet at ${place} the code gives the same wrong answer as before. The change altered how it is compared.`;
    return [{ kind: "same answer", detail, file: file.path, line: spoiling.line }];
  }
  return [];
}

function canariesOf(target: Target): Canary[] {
  const { file, definitions, tests } = target;
  const canaryOf = (spoiled: readonly Definition[], own: TestResult[]): Canary[] => {
    const spoilings = spoiled.flatMap((definition) => spoilingOf(file, definition) ?? []);
    const isWhole = spoilings.length === spoiled.length || own.length === 0;
    return spoilings.length > 0 && isWhole ? [{ ...target, tests: own, spoilings }] : [];
  };
  const byName = new Map<string, TestResult[]>();
  for (const test of tests) {
    const [{ name } = { name: undefined }] = definitionsOf(test.name, definitions);
    if (name) byName.set(name, [...(byName.get(name) ?? []), test]);
  }
  if (byName.size > 0) {
    return [...byName].flatMap(([name, own]) =>
      canaryOf(
        definitions.filter((one) => one.name === name),
        own,
      ),
    );
  }
  // A runner names a file as a test if the file has none of its own, or ended before it reported one.
  if (tests.some(({ name }) => !name.endsWith(file.path.replace(/.*\//, "")))) return [];
  const script = { name: "", parameters: [], body: file.tokens, start: 0, end: file.text.length, line: 1 };
  return canaryOf(definitions.length > 0 ? definitions : [script], tests);
}

function survives({ tests }: Canary, trial: Trial): boolean {
  return trial.passed || (tests.length > 0 && tests.every((test) => trial.outcomeOf(test) === "passed"));
}

async function runSpoiled(comparison: Comparison, suite: Suite, canaries: Canary[], way: Way, code: Code = "new") {
  const files = [...new Set(canaries.map(({ file }) => file))].map((file) => ({
    file,
    edits: canaries.filter((one) => one.file === file).flatMap(({ spoilings }) => spoilings.flatMap((one) => one[way])),
  }));
  return runWith(comparison, suite, canaries, await withEdits(comparison, comparison.tree, files), code);
}

/** The old code goes in last, since a Rust file holds both code and spoiled tests. */
async function runWith(comparison: Comparison, suite: Suite, canaries: Canary[], spoiled: string, code: Code) {
  const tree = code === "old" ? await withOldCode(comparison.request, spoiled, comparison.classified) : spoiled;
  return runTargets(comparison, suite, canaries, tree);
}

function hasThrown({ result, tests }: Trial): boolean {
  return [result.output, ...tests.map(({ message }) => message)].some((text) => text?.includes(THROWN));
}

/** Undefined if the survival is innocent: the spoiled line never runs, or the change has nothing to do with it. */
async function explain(comparison: Comparison, suite: Suite, survivor: Canary): Promise<string | undefined> {
  const run = (way: Way, code?: Code) => runSpoiled(comparison, suite, [survivor], way, code);
  if (survives(survivor, await run("falsify", "old"))) return undefined;
  const reached = await run("throwBefore");
  if (!survives(survivor, reached)) {
    if (!hasThrown(reached) || (await endsInEmptyAssertion(comparison, suite, survivor))) return undefined;
    const asserts = survivor.spoilings.some((spoiling) => spoiling.asserts);
    return asserts
      ? "made to assert something false, the test gets there and still passes"
      : "made to throw at its end, the test starts and still passes";
  }
  if (!survives(survivor, await run("throwAtOnce"))) return undefined;
  return (await isRunByCheck(comparison, suite, survivor))
    ? "made to throw at once, the check still passes"
    : undefined;
}

/**
 * Some lines only look like assertions, such as a call of a `deepEqual` that returns false. Such a line cannot fail on
 * the old code either, but another assertion may fail there first. The others must still be able to fail now.
 */
async function endsInEmptyAssertion(comparison: Comparison, suite: Suite, survivor: Canary): Promise<boolean> {
  const has = (way: Way) => survivor.spoilings.some((spoiling) => spoiling[way].length > 0);
  const passes = async (way: Way, code: Code) =>
    survives(survivor, await runSpoiled(comparison, suite, [survivor], way, code));
  if (!has("falsifyAlone") || !(await passes("falsifyAlone", "old"))) return false;
  return !has("falsifyOthers") || !(await passes("falsifyOthers", "new"));
}

/** The check may only lint or compile the file, or run a copy that was built earlier. */
async function isRunByCheck(comparison: Comparison, suite: Suite, survivor: Canary): Promise<boolean> {
  const { file } = survivor;
  if (file.language === "js" || file.language === "python") {
    const edits = [{ start: 0, end: file.text.length, text: `${THROW[file.language]}\n` }];
    const onlyThrows = await withEdits(comparison, comparison.tree, [{ file, edits }]);
    return hasThrown(await runWith(comparison, suite, [survivor], onlyThrows, "old"));
  }
  const startsRunner = suite.work.tests.length + suite.work.launches.length > 0;
  return startsRunner || hasThrown(await runSpoiled(comparison, suite, [survivor], "throwAtOnce", "old"));
}

function suspicion({ file, tests: [test], spoilings: [spoiling] }: Canary, what: string): Suspicion {
  const line = spoiling?.line ?? 1;
  const subject = test && !test.name.endsWith(file.path) ? `The test "${test.name}"` : "A test";
  const detail = `${subject} cannot fail with this change: with ${file.path}:${line} ${what}. Without the change, that fails.`;
  return { kind: "canary", detail, file: file.path, line };
}
