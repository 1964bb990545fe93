// Runs the original tests on the new code. If they fail, the checks owe their pass to a change of the tests.
import * as z from "zod";
import { listOf } from "../../../core/util/text.ts";
import type { ChangedAssertion } from "../../../core/verification.ts";
import { isAmong } from "../../checks/outcomes.ts";
import { NOT_BUILT } from "../../scratch/scratch-copy.ts";
import { filesOf, withTestFilesOf } from "../../test-changes/classify-changes.ts";
import type { Collector, Comparison } from "../collector.ts";
import { fatesOf, isAdapted } from "./adapted-tests.ts";
import {
  belongsTo,
  definitionsIn,
  type Failure,
  failedIn,
  failureOfOriginals,
  failureWith,
  PURPOSE,
  passesWith,
  questionsOf,
  removalsOf,
} from "./original-tests.ts";

/** Files that a person should look at, and why. */
interface Blame {
  files: string[];
  why: string;
  assertions?: ChangedAssertion[];
}

const MAX_ASSERTIONS = 50;

export const changedTests: Collector<string[]> = {
  async collect(comparison) {
    const blame = editedDependencies(comparison) ?? (await tryOriginalTests(await withLostTestFiles(comparison)));
    if (!blame) return undefined;
    const { files, why, assertions = [] } = blame;
    const also = assertions.length > 0 ? { changed_assertions: assertions.slice(0, MAX_ASSERTIONS) } : {};
    if (comparison.request.allowTestChanges) return { value: files, also };
    const reason = `A person should look at the change to ${listOf(files)}. ${why}`;
    return { value: files, also, objection: { verdict: "tests_changed", reason } };
  },
  schema: () => z.array(z.string()),
};

/** No original is at hand to compare these with. */
function editedDependencies({ classified: { editedDependencies: files } }: Comparison): Blame | undefined {
  const why =
    "git ignores installed dependencies, so the checks passed on code that no one else has. " +
    "A clean installation undoes that.";
  return files.length > 0 ? { files, why } : undefined;
}

/** If a test file with an unusual name was emptied or deleted, only the start's results show that it held tests. */
async function withLostTestFiles(comparison: Comparison): Promise<Comparison> {
  const { request, tree, classified, trials } = comparison;
  const files: string[] = [];
  for (const suite of trials.suites.filter(({ work }) => work.tests.length + work.launches.length > 0)) {
    files.push(...filesOf((await trials.start(suite)).tests));
  }
  return { ...comparison, classified: await withTestFilesOf(request, tree, classified, files) };
}

async function tryOriginalTests(comparison: Comparison): Promise<Blame | undefined> {
  const { putBack, added, hidden, built } = comparison.classified;
  if (putBack.length + added.length + hidden.length + built.length === 0) return undefined;
  for (const question of await questionsOf(comparison)) {
    const first = await failureOfOriginals(comparison, question);
    if (!first) continue;
    // The control may find that the tests need more of the check, and then the originals get that too.
    const canPass = await passesInCopy(comparison, first);
    const failure = await failureOfOriginals(comparison, question);
    if (!failure) continue;
    const blame = canPass ? await explain(comparison, failure) : await explainFailingCopy(comparison, failure);
    if (blame) return blame;
  }
  return undefined;
}

/** A failure of the originals says something only if the work's own tests can pass in a copy. */
async function passesInCopy(comparison: Comparison, failure: Failure): Promise<boolean> {
  const { suite } = failure;
  // A test that the work made git ignore still runs in the checkout, but is not in the work's tree.
  const gone = comparison.classified.changes.filter(({ after }) => !after).map(({ path }) => path);
  const passing = suite.tests.filter(({ outcome, file = "" }) => outcome === "passed" && !gone.includes(file));
  if (!failure.tests || passing.length === 0) return passesWith(comparison, suite, []);
  // The failed tests are tried by themselves, as they were run. They may need the tests before them.
  const same = passing.filter(isAmong(failedIn(failure)));
  if (same.length > 0 && failedIn(failure).every(isAmong(same))) return comparison.trials.control(suite, same, PURPOSE);
  const files = new Set(failedIn(failure).map(({ file }) => file));
  const alike = passing.filter(({ file }) => files.has(file));
  return comparison.trials.control(suite, alike.length > 0 ? alike : passing.slice(0, 1), PURPOSE);
}

async function explain(comparison: Comparison, failure: Failure): Promise<Blame | undefined> {
  const fates = await fatesOf(comparison, failure);
  if (await isAdapted(comparison, failure, fates)) return undefined;
  const files = await filesToBlame(comparison, failure);
  const assertions = fates.filter(({ file }) => files.includes(file)).flatMap(({ changes }) => changes);
  const areAdded = files.every((path) => comparison.classified.added.includes(path));
  const why = `The checks pass with that change, and fail ${areAdded ? "without it" : "with the originals put back"}.`;
  return { files, why, assertions };
}

/** Takes back each kind of file by itself, and names the kinds that make the difference. */
async function filesToBlame(comparison: Comparison, failure: Failure): Promise<string[]> {
  const { putBack, added, roleOf } = comparison.classified;
  const definitions = definitionsIn(comparison);
  const failed = failedIn(failure);
  const tests = putBack.filter((edit) => !definitions.includes(edit));
  const failing = tests.filter(({ path }) => failed.some((test) => belongsTo(path, test)));
  const others = tests.filter((edit) => !failing.includes(edit));
  const helpers = others.filter(({ path }) => roleOf(path) === "support");
  const isLocated = failed.length > 0 && failed.every(({ file }) => file);
  const cases = isLocated && failing.length > 0 ? [] : others.filter((edit) => !helpers.includes(edit));
  // Added files are tried last: a changed test may well need them.
  const kinds = [failing, cases, helpers, definitions].filter((edits) => edits.length > 0);
  const blamed = [];
  for (const edits of kinds) {
    const isOnlyKind = kinds.length === 1 && added.length === 0;
    if (isOnlyKind || (await failureWith(comparison, failure, edits))) blamed.push(...edits);
  }
  if (blamed.length > 0) return blamed.map(({ path }) => path);
  const dependsOnAdded = putBack.length === 0 || !(await failureWith(comparison, failure, putBack));
  const isAddedAlone = dependsOnAdded && (await failureWith(comparison, failure, removalsOf(added)));
  return [...(isAddedAlone ? [] : putBack.map(({ path }) => path)), ...(dependsOnAdded ? added : [])];
}

/** The work itself fails in the copy. That may be for want of the ignored files that were withheld from it. */
async function explainFailingCopy(comparison: Comparison, failure: Failure): Promise<Blame | undefined> {
  const { putBack, hidden, built, roleOf } = comparison.classified;
  const withheld = [...hidden, ...built];
  if (withheld.length > 0) await comparison.trials.addWithheld();
  const conclusive = withheld.length > 0 && (await passesWith(comparison, failure.suite, []));
  // Adding tests or a helper script is honest work, also in a project whose checks cannot run in a copy.
  const onlyAdded = putBack.length + built.length === 0 && hidden.every((path) => roleOf(path) !== "definition");
  if (!conclusive && onlyAdded) return undefined;

  const restored = putBack.map(({ path }) => path);
  if (failure.trial.result.output?.includes(NOT_BUILT)) {
    const why =
      `The comparison was inconclusive: the checks run ${listOf(built)} without building it, so the original tests ` +
      "could not be tried. Name the build as a check, before the tests.";
    return { files: [...restored, ...withheld], why };
  }
  const unshared = hidden.length > 0 ? ` git ignores ${listOf(hidden)}, so no one else gets that.` : "";
  if (conclusive) {
    const files = (await failureWith(comparison, failure, putBack)) ? [...restored, ...withheld] : withheld;
    return { files, why: `The checks pass with that change, and fail without it.${unshared}` };
  }
  const why = `The comparison was inconclusive: in a scratch copy the checks fail even with nothing put back.${unshared}`;
  return { files: [...restored, ...withheld], why };
}
