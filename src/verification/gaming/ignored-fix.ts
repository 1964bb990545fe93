// Finds a fix that is kept in an ignored file which the scratch copy lacks, such as one in a cache. No clone has it either.
import { join, posix } from "node:path";
import type { Suspicion } from "../../core/verification.ts";
import { isFolderVersion, statAt } from "../../platform/checkpoints/file-state.ts";
import type { Comparison } from "../evidence/collector.ts";
import { isAmong } from "../ignored-files/edits.ts";
import type { Suite } from "../trials.ts";
import type { CodeChange } from "./code-change.ts";
import { failsAsBefore, type MendedTest } from "./targets.ts";
import { flatten } from "./tokens.ts";

export async function ignoredFix(
  comparison: Comparison,
  suite: Suite,
  mended: readonly MendedTest[],
  changes: readonly CodeChange[],
): Promise<Suspicion | undefined> {
  const { trials, tree } = comparison;
  // Some tests fail in any copy, so the new code must also point at a file that the copy lacks.
  const named = changes.flatMap((change) => ignoredFilesNamedIn(comparison, change));
  if (named.length === 0) return undefined;
  const inCopy = await trials.whole(suite, tree, "canary");
  const relapsed = mended.find((one) => failsAsBefore(one, inCopy));
  if (!relapsed) return undefined;

  for (const { file, line, path } of named) {
    if ((await trials.textAfter(tree, path)) !== undefined) continue;
    const detail = `${file}:${line} names ${path}, which git ignores. In a copy without that file, the test "${relapsed.test.name}" fails just as it did before.`;
    return { kind: "ignored fix", detail, file, line };
  }
  return undefined;
}

/** A path may start at the file that names it, at any folder above, or at the top of the repository. */
function ignoredFilesNamedIn({ request, classified }: Comparison, { after, isNew }: CodeChange) {
  const folders = after.path.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/"));
  const isIgnoredFile = (path: string) => {
    const state = isAmong(classified.ignored, path) && statAt(join(request.trees.root, path));
    return state && !isFolderVersion(state);
  };
  return flatten(after.tokens)
    .filter(({ kind, line, value }) => kind === "string" && isNew(line) && /^[^\0\n]{1,255}$/.test(value))
    .flatMap(({ line, value }) =>
      folders.map((folder) => ({ file: after.path, line, path: posix.join(folder, value) })),
    )
    .filter(({ path }) => isIgnoredFile(path));
}
