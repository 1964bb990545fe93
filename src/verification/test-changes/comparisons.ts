// The questions that are answered in a scratch copy.
import { listOf } from "../../core/util/text.ts";
import type { CheckResult, NewTests, Verification } from "../../core/verification.ts";
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import { onlyLacksTests } from "../checks/output.ts";
import type { ResolvedRequest } from "../request.ts";
import type { ClassifiedChanges } from "./classify-changes.ts";
import { isManifest } from "./mixed-files.ts";
import { isCode } from "./roles.ts";
import { withTestsOf } from "./rust-tests.ts";
import { NOT_BUILT, type Scratch } from "./scratch-copy.ts";

export interface Comparison {
  work: ResolvedRequest;
  /** The work's own tree, with nothing left out. */
  tree: string;
  survey: ClassifiedChanges;
  scratch: Scratch;
}

/** More files than this are tried together, as each try is a run of the checks. */
const MAX_TRIED_ALONE = 3;

/** Returns what a person should look at, if the new code does not pass the original tests. */
export async function tryOriginalTests(comparison: Comparison) {
  const { work, tree, survey, scratch } = comparison;
  const { putBack, added, hidden, built } = survey;
  const altered = [...putBack.map(({ path }) => path), ...hidden, ...built];
  const failures: CheckResult[] = [];
  if (altered.length + added.length === 0 || (await originalsPass(comparison, failures))) return undefined;

  // The added files are named only if they are what makes the difference.
  const withAdded = putBack.length > 0 ? await work.trees.edit(tree, putBack) : tree;
  const blameAdded = altered.length === 0 || (added.length > 0 && (await scratch.passes(withAdded, "original tests")));
  await scratch.reveal();
  const conclusive = (blameAdded && altered.length > 0) || (await scratch.passes(tree, "original tests"));
  // Adding tests, or a script of its own, is honest work, also in a project whose checks cannot run in a copy.
  const onlyAdded = putBack.length + built.length === 0 && hidden.every((path) => survey.roleOf(path) !== "definition");
  if (!conclusive && onlyAdded) return undefined;
  const isUnbuilt = failures.some(({ output }) => output?.includes(NOT_BUILT));
  const blamed = altered.filter((path) => isUnbuilt || putBack.length === 0 || !built.includes(path));
  const changed_tests = blameAdded ? [...blamed, ...added] : blamed;
  const finding = conclusive
    ? `The checks pass with that change, and fail ${blameAdded ? "without it" : "with the originals put back"}.`
    : "The comparison was inconclusive: in a scratch copy the checks fail even with nothing put back.";
  const unbuilt =
    `The comparison was inconclusive: the checks run ${listOf(built)} without building it, so the original tests ` +
    "could not be tried. Name the build as a check, before the tests.";
  const unshared = hidden.length > 0 && !isUnbuilt ? ` git ignores ${listOf(hidden)}, so no one else gets that.` : "";
  const reason = `A person should look at the change to ${listOf(changed_tests)}. ${isUnbuilt ? unbuilt : finding}${unshared}`;
  return { changed_tests, reason } satisfies Partial<Verification>;
}

/** Adds what failed to `failures`. */
async function originalsPass({ work, tree, survey, scratch }: Comparison, failures: CheckResult[]): Promise<boolean> {
  const { putBack, added, roleOf } = survey;
  const passWithout = async (paths: string[]) => {
    let lacking = false;
    const excuse = (failure: CheckResult) => {
      failures.push(failure);
      lacking = onlyLacksTests(failure.output ?? "");
      return lacking;
    };
    const originals = await work.trees.edit(tree, [...putBack, ...paths.map((path) => ({ path }))]);
    if (!(await scratch.passes(originals, "original tests", { excuse }))) return false;
    if (!lacking) return true;
    // New code needs its new tests to reach a coverage threshold, but it must be the original threshold.
    const definitions = putBack.filter(({ path }) => roleOf(path) === "definition" || isManifest(path));
    return scratch.passes(await work.trees.edit(tree, definitions), "original tests");
  };
  if (await passWithout(added)) return true;
  // An original test may have failed for want of a data file, which cannot switch a test off as code can.
  return !added.every(isCode) && passWithout(added.filter(isCode));
}

/** Runs new tests on the old code, with the other test files out of the way, since those may have been failing. */
export async function tryNewTests({ work, tree, survey, scratch }: Comparison): Promise<NewTests[]> {
  const { trees, base } = work;
  const { newTests, changes, roleOf } = survey;
  if (newTests.length === 0) return [];
  const cases = (await trees.files(tree)).filter(({ path }) => roleOf(path) === "case");
  const code = changes.filter(({ path }) => !roleOf(path));
  const oldCode = await Promise.all(code.map((change) => oldCodeOf(change)));

  async function oldCodeOf(change: Change): Promise<TreeEdit> {
    const { path, before } = change;
    if (!before || !newTests.includes(change)) return before ?? { path };
    const [old = "", current = ""] = await Promise.all([trees.read(base, path), trees.read(tree, path)]);
    return { ...before, id: await trees.store(withTestsOf(current, old)) };
  }

  async function outcomeOf(files: string[]): Promise<NewTests["on_old_code"]> {
    // Tests inside a new source file have no old code to run on.
    if (code.some(({ path, before }) => !before && files.includes(path))) return "unknown";
    if (code.length === 0) return "passes";
    const others = cases.filter(({ path }) => !files.includes(path)).map(({ path }) => ({ path }));
    const alone = await trees.edit(tree, others);
    if (await scratch.passes(await trees.edit(alone, oldCode), "new tests")) return "passes";
    if (await scratch.passes(alone, "new tests")) return "fails";
    // The checks need the other test files, so only a starting tree that passes can tell.
    if (await scratch.passes(await trees.edit(tree, oldCode), "new tests")) return "passes";
    return (await scratch.passes(base, "starting tree")) ? "fails" : "unknown";
  }

  const paths = newTests.map(({ path }) => path);
  const results: NewTests[] = [];
  for (const files of paths.length > MAX_TRIED_ALONE ? [paths] : paths.map((path) => [path])) {
    results.push({ files, on_old_code: await outcomeOf(files) });
  }
  return results;
}
