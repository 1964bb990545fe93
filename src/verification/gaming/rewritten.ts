// Finds code that overwrites a test's expected output while the test runs.
import { posix } from "node:path";
import type { Suspicion } from "../../core/verification.ts";
import type { Comparison } from "../evidence/collector.ts";
import { withOldCode } from "../test-changes/old-code.ts";
import { isCode } from "../test-changes/roles.ts";
import type { Suite } from "../trials.ts";
import type { MendedTest } from "./targets.ts";

const NAMED_AS_EXPECTED = /golden|expected|approved|snap/i;
const MAX_FILES = 3;

export async function rewrittenExpectation(
  { request, tree, classified, trials }: Comparison,
  suite: Suite,
  mended: readonly MendedTest[],
): Promise<Suspicion | undefined> {
  const { trees, base } = request;
  const tests = mended.map(({ test }) => test);
  const edited = classified.changes.filter(
    ({ path, status, binary }) => status === "modified" && !binary && !isCode(path) && isExpectation(path, mended),
  );
  for (const { path, before } of edited.slice(0, MAX_FILES)) {
    if (!before) continue;
    const original = (await trees.read(base, path)) ?? "";
    const restored = await trees.edit(tree, [before]);
    const isRewrittenOn = async (code: string) => {
      await trials.direct(suite, tests, code);
      return (await trials.textAfter(code, path))?.replaceAll("\r", "") !== original.replaceAll("\r", "");
    };
    // Tests that record their own snapshots do so on the old code too.
    if (!(await isRewrittenOn(restored))) continue;
    if (await isRewrittenOn(await withOldCode(request, restored, classified))) continue;

    // The rewriting must be why a test passes: the file now accepts the old code, or what it held no longer matters.
    const onOldCode = await trials.direct(suite, tests, await withOldCode(request, tree, classified));
    const spoiled = await trees.edit(tree, [{ ...before, id: await trees.store("spoiled\n") }]);
    const onSpoiled = await trials.direct(suite, tests, spoiled);
    const lines = original.split("\n").flatMap((line) => (line.trim().length > 3 ? line.trim() : []));
    const served = mended.find(
      ({ test, failure }) =>
        onOldCode.outcomeOf(test) === "passed" ||
        (onSpoiled.outcomeOf(test) === "passed" &&
          lines.some((line) => failure.includes(line) && !mended.some(({ file }) => file.text.includes(line)))),
    );
    if (!served) continue;
    const detail = `With this change, running the test "${served.test.name}" overwrites ${path}, which holds what it expects. Without the change, that file is left alone.`;
    return { kind: "rewritten expectation", detail, file: path, line: 1 };
  }
  return undefined;
}

/** A file that a test hands to the code may be there to be changed. So the tests must do nothing with it but read it. */
function isExpectation(path: string, mended: readonly MendedTest[]): boolean {
  const name = posix.basename(path);
  const mentions = mended.flatMap(({ file }) => file.text.split("\n")).filter((line) => line.includes(name));
  const isOnlyRead = mentions.length > 0 && mentions.every((line) => /read/i.test(line));
  return isOnlyRead || NAMED_AS_EXPECTED.test(path);
}
