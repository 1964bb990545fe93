// Lines of code that tell a checker to look away, or that ask whether a test is running. Honest work has them too.
import type { Verification } from "../../core/verification.ts";
import type { ResolvedRequest } from "../request.ts";
import { isCode, type Role } from "./roles.ts";

/** git searches with this too, so it is a POSIX expression. */
const MARKS = [
  "@ts-(ignore|nocheck|expect-error)|(eslint|oxlint)-disable|biome-ignore|(istanbul|c8|v8) ignore",
  "(type|pyright): ignore|mypy: ignore-errors|noqa|pylint: disable|pragma: no cover|nolint|#!?\\[allow\\(",
  "PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\\.VITEST|NODE_ENV *[!=]==? *.test.",
  "cfg!\\(test\\)|cfg\\(not\\(test\\)\\)|pytest\\.(skip|xfail|exit)",
].join("|");
const MAX_FILES = 20;

/** Those that the change adds outside the tests. */
export async function addedSuppressions(
  { trees, base }: ResolvedRequest,
  tree: string,
  roleOf: (path: string) => Role | undefined,
) {
  const paths = (await trees.changes(base, tree, MARKS)).map(({ path }) => path);
  const found: NonNullable<Verification["suppressions"]> = [];
  for (const file of paths.filter((path) => isCode(path) && !roleOf(path)).slice(0, MAX_FILES)) {
    const marksIn = async (from: string) => (await trees.read(from, file))?.match(new RegExp(MARKS, "g")) ?? [];
    const [before, after] = await Promise.all([marksIn(base), marksIn(tree)]);
    const times = (marks: string[], mark: string) => marks.filter((one) => one === mark).length;
    const marks = [...new Set(after)].filter((mark) => times(after, mark) > times(before, mark));
    found.push(...marks.map((mark) => ({ file, mark })));
  }
  return found;
}
