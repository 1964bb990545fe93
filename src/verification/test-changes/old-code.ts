// The work's tests with the code that it started from.
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import type { ResolvedRequest } from "../request.ts";
import type { ClassifiedChanges } from "./classify-changes.ts";
import { isManifest } from "./mixed-files.ts";
import { isCode } from "./roles.ts";
import { withTestsOf } from "./rust-tests.ts";

const LISTS_PACKAGES = /(^|\/)(go\.(mod|sum)|[^/]*[.-]lock(\.\w+)?|requirements[^/]*\.txt)$/;

/** The changed files that are neither tests nor define a check. */
export function codeChanges({ changes, roleOf }: ClassifiedChanges): Change[] {
  const all = changes.filter(({ path }) => !roleOf(path));
  const rest = all.filter(({ path }) => !isManifest(path) && !LISTS_PACKAGES.test(path));
  // A new test may need a new package, and would fail without it whatever the code is.
  const changesTests = all.length < changes.length;
  return changesTests || rest.some(({ path }) => isCode(path)) ? rest : all;
}

export async function withOldCode({ trees, base }: ResolvedRequest, tree: string, classified: ClassifiedChanges) {
  async function oldCodeOf({ path, before, after }: Change): Promise<TreeEdit> {
    if (!before || !after || !path.endsWith(".rs")) return before ?? { path };
    const [old = "", current = ""] = await Promise.all([trees.read(base, path), trees.read(tree, path)]);
    return { ...before, id: await trees.store(withTestsOf(current, old)) };
  }
  const edits: TreeEdit[] = [];
  for (const change of codeChanges(classified)) edits.push(await oldCodeOf(change));
  return trees.edit(tree, edits);
}
