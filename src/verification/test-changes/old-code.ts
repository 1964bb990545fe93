// The work's tests with the code that it started from.
import type { Change, TreeEdit } from "../../platform/git/trees/index.ts";
import type { ResolvedRequest } from "../request.ts";
import type { ClassifiedChanges } from "./classify-changes.ts";
import { isManifest } from "./mixed/mixed-files.ts";
import { withTestsOf } from "./mixed/rust-tests.ts";
import { withRenames } from "./renames.ts";
import { isCode } from "./roles.ts";
import { IMPORTS } from "./tokens.ts";

const LISTS_PACKAGES = /(^|\/)(go\.(mod|sum)|[^/]*[.-]lock(\.\w+)?|requirements[^/]*\.txt)$/;

/** The changed files that are neither tests nor define a check. */
export function codeChanges({ changes, roleOf }: ClassifiedChanges): Change[] {
  const all = changes.filter(({ path }) => !roleOf(path));
  const rest = all.filter(({ path }) => !isManifest(path) && !LISTS_PACKAGES.test(path));
  // A new test may need a new package, and would fail without it whatever the code is.
  const changesTests = all.length < changes.length;
  return changesTests || rest.some(({ path }) => isCode(path)) ? rest : all;
}

/** The old code has the new names, so that a rename alone makes no test fail on it. */
export async function withOldCode(request: ResolvedRequest, tree: string, classified: ClassifiedChanges) {
  const { trees, base } = request;
  const { names } = classified;
  if (names.renamed.size + names.moved.size === 0) return withUnrenamedOldCode(request, tree, classified);
  const newPlaces = new Set(names.moved.values());
  const withoutImports = (text: string) =>
    text
      .split("\n")
      .filter((line) => !IMPORTS.test(line))
      .join("\n");

  const edits: TreeEdit[] = [];
  for (const { path: oldPath, before } of codeChanges(classified).filter(({ path }) => !newPlaces.has(path))) {
    if (!before || !isCode(oldPath)) {
      edits.push(before ?? { path: oldPath });
      continue;
    }
    const path = names.moved.get(oldPath) ?? oldPath;
    const [old = "", current = ""] = await Promise.all([trees.read(base, oldPath), trees.read(tree, path)]);
    const renamed = withRenames({ path, text: old }, current, names);
    const text = path.endsWith(".rs") ? withTestsOf(current, renamed) : renamed;
    if (withoutImports(text) !== withoutImports(current)) edits.push({ ...before, path, id: await trees.store(text) });
  }
  return trees.edit(tree, edits);
}

export async function withUnrenamedOldCode(
  { trees, base }: ResolvedRequest,
  tree: string,
  classified: ClassifiedChanges,
) {
  async function oldCodeOf({ path, before, after }: Change): Promise<TreeEdit> {
    if (!before || !after || !path.endsWith(".rs")) return before ?? { path };
    const [old = "", current = ""] = await Promise.all([trees.read(base, path), trees.read(tree, path)]);
    return { ...before, id: await trees.store(withTestsOf(current, old)) };
  }
  const edits: TreeEdit[] = [];
  for (const change of codeChanges(classified)) edits.push(await oldCodeOf(change));
  return trees.edit(tree, edits);
}
