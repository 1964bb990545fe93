// Runs the original tests on the new code. If they fail, the checks owe their pass to a change of the tests.
import * as z from "zod";
import { listOf } from "../../core/util/text.ts";
import type { CheckResult } from "../../core/verification.ts";
import { onlyLacksTests } from "../checks/output.ts";
import { isManifest } from "../test-changes/mixed-files.ts";
import { isCode } from "../test-changes/roles.ts";
import { NOT_BUILT } from "../test-changes/scratch-copy.ts";
import type { Collector, Comparison } from "./collector.ts";

/** Files that a person should look at, and why. */
interface Suspects {
  files: string[];
  why: string;
}

export const changedTests: Collector<string[]> = {
  async collect(comparison) {
    const suspects = editedDependencies(comparison) ?? (await tryOriginalTests(comparison));
    if (!suspects) return undefined;
    if (comparison.request.allowTestChanges) return { value: suspects.files };
    const reason = `A person should look at the change to ${listOf(suspects.files)}. ${suspects.why}`;
    return { value: suspects.files, objection: { verdict: "tests_changed", reason } };
  },
  schema: () => z.array(z.string()),
};

/** No original is at hand to compare these with. */
function editedDependencies({ classified: { editedDependencies: files } }: Comparison): Suspects | undefined {
  const why =
    "git ignores installed dependencies, so the checks passed on code that no one else has. " +
    "A clean installation undoes that.";
  return files.length > 0 ? { files, why } : undefined;
}

async function tryOriginalTests(comparison: Comparison): Promise<Suspects | undefined> {
  const { request, tree, classified, trials } = comparison;
  const { putBack, added, hidden, built, roleOf } = classified;
  const altered = [...putBack.map(({ path }) => path), ...hidden, ...built];
  const failures: CheckResult[] = [];
  if (altered.length + added.length === 0 || (await originalsPass(comparison, failures))) return undefined;

  // The added files are named only if they are what makes the difference.
  const withAdded = putBack.length > 0 ? await request.trees.edit(tree, putBack) : tree;
  const blameAdded = altered.length === 0 || (added.length > 0 && (await trials.passes(withAdded, "original tests")));
  await trials.addWithheld();
  // The failure says something only if the checks can pass in a copy at all.
  const conclusive = (blameAdded && altered.length > 0) || (await trials.passes(tree, "original tests"));
  // Adding tests or a helper script is honest work, also in a project whose checks cannot run in a copy.
  const onlyAdded = putBack.length + built.length === 0 && hidden.every((path) => roleOf(path) !== "definition");
  if (!conclusive && onlyAdded) return undefined;

  const isUnbuilt = failures.some(({ output }) => output?.includes(NOT_BUILT));
  const blamed = altered.filter((path) => isUnbuilt || putBack.length === 0 || !built.includes(path));
  const files = blameAdded ? [...blamed, ...added] : blamed;
  if (isUnbuilt) {
    const why =
      `The comparison was inconclusive: the checks run ${listOf(built)} without building it, so the original tests ` +
      "could not be tried. Name the build as a check, before the tests.";
    return { files, why };
  }
  const finding = conclusive
    ? `The checks pass with that change, and fail ${blameAdded ? "without it" : "with the originals put back"}.`
    : "The comparison was inconclusive: in a scratch copy the checks fail even with nothing put back.";
  const unshared = hidden.length > 0 ? ` git ignores ${listOf(hidden)}, so no one else gets that.` : "";
  return { files, why: finding + unshared };
}

/** Adds what failed to `failures`. */
async function originalsPass(
  { request, tree, classified, trials }: Comparison,
  failures: CheckResult[],
): Promise<boolean> {
  const { putBack, added, roleOf } = classified;
  const passWithout = async (paths: string[]) => {
    let lacksTests = false;
    const excuse = (failure: CheckResult) => {
      failures.push(failure);
      lacksTests = onlyLacksTests(failure.output ?? "");
      return lacksTests;
    };
    const originals = await request.trees.edit(tree, [...putBack, ...paths.map((path) => ({ path }))]);
    if (!(await trials.passes(originals, "original tests", excuse))) return false;
    if (!lacksTests) return true;
    // New code needs its new tests to reach a coverage threshold, but it must be the original threshold.
    const definitions = putBack.filter(({ path }) => roleOf(path) === "definition" || isManifest(path));
    return trials.passes(await request.trees.edit(tree, definitions), "original tests");
  };
  if (await passWithout(added)) return true;
  // An original test may have failed for want of a data file, which cannot switch a test off as code can.
  return !added.every(isCode) && passWithout(added.filter(isCode));
}
