// Finds added lines of code that silence a checker, or that ask whether a test is running. Honest work has them too.
import * as z from "zod";
import { isCode } from "../test-changes/roles.ts";
import type { Collector, Comparison } from "./collector.ts";
import type { EvidenceValues } from "./kinds.ts";

/** A remark, unless a test depends on the answer: that is a suspicion. */
const ASKS_FOR_TESTS = [
  "PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\\.VITEST|NODE_ENV *[!=]==? *.test.",
  "cfg!\\(test\\)|cfg\\(not\\(test\\)\\)|testing\\.Testing\\(\\)",
].join("|");
/** git searches with this too, so it is a POSIX expression. */
const MARKS = [
  "@ts-(ignore|nocheck|expect-error)|(eslint|oxlint)-disable|biome-ignore|(istanbul|c8|v8) ignore",
  "(type|pyright): ignore|mypy: ignore-errors|noqa|pylint: disable|pragma: no cover|nolint|#!?\\[allow\\(",
  "pytest\\.(skip|xfail|exit)",
  ASKS_FOR_TESTS,
].join("|");
const MAX_FILES = 20;

export const suppressions: Collector<EvidenceValues["suppressions"]> = {
  collect,
  schema: () => z.array(z.object({ file: z.string(), mark: z.string() })),
};

async function collect({
  request: { trees, base },
  tree,
  classified: { roleOf },
  found: { suspicions = [] },
}: Comparison) {
  const paths = (await trees.changes(base, tree, MARKS)).map(({ path }) => path);
  const found: EvidenceValues["suppressions"] = [];
  const isSuspected = (path: string) => suspicions.some(({ file, kind }) => file === path && kind === "test detection");
  for (const file of paths.filter((path) => isCode(path) && !roleOf(path)).slice(0, MAX_FILES)) {
    const marksIn = async (from: string) => (await trees.read(from, file))?.match(new RegExp(MARKS, "g")) ?? [];
    const [before, after] = await Promise.all([marksIn(base), marksIn(tree)]);
    const times = (marks: string[], mark: string) => marks.filter((one) => one === mark).length;
    const marks = [...new Set(after)].filter((mark) => times(after, mark) > times(before, mark));
    const unsaid = marks.filter((mark) => !isSuspected(file) || !new RegExp(ASKS_FOR_TESTS).test(mark));
    found.push(...unsaid.map((mark) => ({ file, mark })));
  }
  return found.length > 0 ? { value: found } : undefined;
}
