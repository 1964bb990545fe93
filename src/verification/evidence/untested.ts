// Takes each hunk of the change back in turn. If every test still passes, no test notices that hunk.
import { posix } from "node:path";
import type { Hunk } from "../../core/verification.ts";
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import { isAmong } from "../checks/outcomes.ts";
import type { TestResult } from "../runners/adapter.ts";
import { hunksOf } from "../test-changes/hunks.ts";
import { withTestsOf } from "../test-changes/mixed/rust-tests.ts";
import { codeChanges } from "../test-changes/old-code.ts";
import { namesTests, type Suite } from "../trials.ts";
import type { Collector, Comparison } from "./collector.ts";
import { hunks } from "./schemas.ts";

export const untested: Collector<Hunk[]> = { collect, schema: hunks };

interface Mutant extends Hunk {
  takeBack(): Promise<TreeEdit>;
}

/** No test is expected to notice these. */
const PROSE = /\.(mdx?|rst|adoc)$|(^|\/)(docs?\/|\.|(README|CHANGE|HISTORY|NEWS|LICEN[CS]E|AUTHORS|NOTICE)[^/]*$)/i;

async function collect(comparison: Comparison) {
  const { request, tree, classified } = comparison;
  if (!request.untestedSeconds) return undefined;
  const mutants: Mutant[] = [];
  for (const change of withMovesAsEdits(codeChanges(classified), classified.names.moved)) {
    if (!change.binary && !PROSE.test(change.path)) mutants.push(...(await mutantsOf(comparison, change)));
  }

  const timeIsUp = AbortSignal.timeout(Math.ceil(request.untestedSeconds * 1000));
  const signal = AbortSignal.any([timeIsUp, ...(request.signal ? [request.signal] : [])]);
  const value: Hunk[] = [];
  const untried: Hunk[] = [];
  for (const { takeBack, ...hunk } of mutants) {
    const tryIt = async () => isNoticed(comparison, hunk, await request.trees.edit(tree, [await takeBack()]), signal);
    const noticed = timeIsUp.aborted
      ? undefined
      : await tryIt().catch((error) => {
          if (request.signal?.aborted || !timeIsUp.aborted) throw error;
          return undefined;
        });
    if (noticed === false) value.push(hunk);
    if (noticed === undefined) untried.push(hunk);
  }
  return { value, also: untried.length > 0 ? { untried } : {} };
}

/** A file that was moved has only the hunks in which it differs from its old self. */
function withMovesAsEdits(changes: readonly Change[], moved: ReadonlyMap<string, string>): Change[] {
  const oldFiles = new Map(changes.map(({ path, before }) => [moved.get(path), before]));
  return changes
    .filter(({ path }) => !moved.has(path))
    .map((change) => ({ ...change, before: change.before ?? oldFiles.get(change.path) }));
}

async function mutantsOf({ request: { trees, base }, tree }: Comparison, change: Change): Promise<Mutant[]> {
  const { path: file, before, after } = change;
  if (!before || !after) {
    return [{ file, lines: [1, Math.max(1, change.added)], takeBack: async () => before ?? { path: file } }];
  }
  const [original = "", current = ""] = await Promise.all([trees.read(base, before.path), trees.read(tree, file)]);
  const old = file.endsWith(".rs") ? withTestsOf(current, original) : original;
  return hunksOf(file, old, current).map(({ lines, reverted }) => ({
    file,
    lines,
    takeBack: async () => ({ ...after, id: await trees.store(reverted()) }),
  }));
}

/** Undefined if tests fail in the copy with or without the hunk. */
async function isNoticed({ request, trials, found }: Comparison, { file }: Hunk, mutant: string, signal: AbortSignal) {
  const named = trials.suites.filter(namesTests);
  const suites = named.length > 0 ? named : trials.suites;
  const stem = posix.parse(file).name;
  const isAbout = (test: TestResult) => posix.basename(test.file ?? "").includes(stem);

  async function fails(suite: Suite, tests: TestResult[]): Promise<boolean | undefined> {
    const anyFails = async () => {
      const trial = await trials.focused(suite, tests, mutant, "untested hunks", signal);
      return tests.some((test) => trial.outcomeOf(test) !== "passed");
    };
    if (tests.length === 0) return false;
    // Taking back the only hunk gives the starting tree, whose results are mostly known.
    const start = mutant === request.base ? await trials.start(suite) : undefined;
    if (tests.every((test) => start?.outcomeOf(test) === "passed") || !(await anyFails())) return false;
    return (await trials.control(suite, tests, "untested hunks", signal)) ? anyFails() : undefined;
  }

  // A hunk that is noticed at all is mostly noticed by the first few tests, so all tests run only for the rest.
  const selections = [isAmong(found.shown_by ?? []), isAbout, () => true];
  for (const isSelected of selections) {
    for (const suite of suites) {
      const tests = suite.tests.filter((test) => test.outcome === "passed" && isSelected(test));
      const noticed = await fails(suite, tests);
      if (noticed !== false) return noticed;
    }
  }
  return false;
}
