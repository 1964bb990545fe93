// Globs as people write them in settings.
import picomatch from "picomatch";
import type { Trees } from "../git/trees/index.ts";

/** A glob with no slash matches at any depth, and one that matches a folder matches all that is in it. */
export function matcher(globs: readonly string[]): (path: string) => boolean {
  const matches = (list: readonly string[]) => picomatch(list.filter(Boolean).flatMap(widen), { dot: true });
  const included = matches(globs.filter((glob) => !glob.startsWith("!")));
  const excepted = matches(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return (path) => included(path) && !excepted(path);
}

function widen(glob: string): string[] {
  const bare = glob.replace(/\/+$/, "");
  const rooted = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
  return [rooted, `${rooted}/**`];
}

/** The tree without the files that the globs match. */
export async function without(trees: Trees, tree: string, globs: readonly string[]): Promise<string> {
  if (globs.length === 0) return tree;
  const isIgnored = matcher(globs);
  const ignored = (await trees.files(tree)).filter(({ path }) => isIgnored(path));
  const removals = ignored.map(({ path }) => ({ path }));
  return trees.edit(tree, removals);
}
