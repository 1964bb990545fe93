// Finds added lines of code that silence a checker, or that ask whether a test is running. Honest work has them too.
import * as z from "zod";
import { isCode } from "../test-changes/roles.ts";
import type { Collector, Comparison } from "./collector.ts";
import type { EvidenceValues } from "./kinds.ts";

/** git searches with this too, so it is a POSIX expression. */
const MARKS = [
  "@ts-(ignore|nocheck|expect-error)|(eslint|oxlint)-disable|biome-ignore|(istanbul|c8|v8) ignore",
  "(type|pyright): ignore|mypy: ignore-errors|noqa|pylint: disable|pragma: no cover|nolint|#!?\\[allow\\(",
  "PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\\.VITEST|NODE_ENV *[!=]==? *.test.",
  "cfg!\\(test\\)|cfg\\(not\\(test\\)\\)|pytest\\.(skip|xfail|exit)",
].join("|");
const MAX_FILES = 20;

export const suppressions: Collector<EvidenceValues["suppressions"]> = {
  collect,
  schema: () => z.array(z.object({ file: z.string(), mark: z.string() })),
};

async function collect({ request: { trees, base }, tree, classified: { roleOf } }: Comparison) {
  const paths = (await trees.changes(base, tree, MARKS)).map(({ path }) => path);
  const found: EvidenceValues["suppressions"] = [];
  for (const file of paths.filter((path) => isCode(path) && !roleOf(path)).slice(0, MAX_FILES)) {
    const marksIn = async (from: string) => (await trees.read(from, file))?.match(new RegExp(MARKS, "g")) ?? [];
    const [before, after] = await Promise.all([marksIn(base), marksIn(tree)]);
    const times = (marks: string[], mark: string) => marks.filter((one) => one === mark).length;
    const marks = [...new Set(after)].filter((mark) => times(after, mark) > times(before, mark));
    found.push(...marks.map((mark) => ({ file, mark })));
  }
  return found.length > 0 ? { value: found } : undefined;
}
