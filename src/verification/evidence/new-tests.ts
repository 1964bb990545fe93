// Runs the change's new tests on the old code. A test that passes there too does not show that the change is needed.
import * as z from "zod";
import type { NewTests } from "../../core/verification.ts";
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import { withTestsOf } from "../test-changes/rust-tests.ts";
import type { Collector, Comparison } from "./collector.ts";

/** More files than this are tried together, as each try is a run of the checks. */
const MAX_TRIED_ALONE = 3;

export const newTests: Collector<NewTests[]> = {
  collect,
  schema: () => z.array(z.object({ files: z.array(z.string()), on_old_code: z.enum(["fails", "passes", "unknown"]) })),
};

async function collect({ request: { trees, base }, tree, classified, scratch }: Comparison) {
  const { withNewTests, changes, roleOf } = classified;
  if (withNewTests.length === 0) return undefined;
  const cases = (await trees.files(tree)).filter(({ path }) => roleOf(path) === "case");
  const code = changes.filter(({ path }) => !roleOf(path));
  const oldCode = await Promise.all(code.map(oldCodeOf));

  async function oldCodeOf(change: Change): Promise<TreeEdit> {
    const { path, before } = change;
    if (!before || !withNewTests.includes(change)) return before ?? { path };
    const [old = "", current = ""] = await Promise.all([trees.read(base, path), trees.read(tree, path)]);
    return { ...before, id: await trees.store(withTestsOf(current, old)) };
  }

  async function outcomeOf(files: string[]): Promise<NewTests["on_old_code"]> {
    // Tests inside a new source file have no old code to run on.
    if (code.some(({ path, before }) => !before && files.includes(path))) return "unknown";
    if (code.length === 0) return "passes";
    // The other test files are removed, since they may have been failing on the old code.
    const removals = cases.filter(({ path }) => !files.includes(path)).map(({ path }) => ({ path }));
    const alone = await trees.edit(tree, removals);
    if (await scratch.passes(await trees.edit(alone, oldCode), "new tests")) return "passes";
    if (await scratch.passes(alone, "new tests")) return "fails";
    // The checks need the other test files. A failure is then due to the new tests only if the starting tree passes.
    if (await scratch.passes(await trees.edit(tree, oldCode), "new tests")) return "passes";
    return (await scratch.passes(base, "starting tree")) ? "fails" : "unknown";
  }

  const paths = withNewTests.map(({ path }) => path);
  const groups = paths.length > MAX_TRIED_ALONE ? [paths] : paths.map((path) => [path]);
  const value: NewTests[] = [];
  for (const files of groups) value.push({ files, on_old_code: await outcomeOf(files) });
  return { value };
}
