// Which instructions apply once a tool has opened a file: those of its folders, and the rules whose `paths` match it.
import { dirname, relative, sep } from "node:path";
import type { Project } from "../../config/locations.ts";
import { isInside } from "../../platform/files/files.ts";
import type { InstructionFile } from "./load.ts";
import { foldersDownTo } from "./locations.ts";

export async function ruleCovers({ root, globs = [] }: InstructionFile, path: string): Promise<boolean> {
  if (!isInside(root, path)) return false;
  const { default: picomatch } = await import("picomatch");
  const name = relative(root, path);
  let covered = false;
  // As in .gitignore, the last pattern that matches decides.
  for (const glob of globs) {
    const exempts = glob.startsWith("!");
    if (picomatch(patternsOf(exempts ? glob.slice(1) : glob), { dot: true })(name)) covered = !exempts;
  }
  return covered;
}

/** A pattern without a slash matches at any depth, and one that names a folder matches all in it. */
function patternsOf(glob: string): string[] {
  const bare = glob.replace(/\/+$/, "");
  const anchored = (bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`) || "**";
  return anchored.endsWith("*") ? [anchored] : [anchored, `${anchored}/**`];
}

/** The project's folders above a file that start-up did not cover. Those in node_modules are left out. */
export function foldersOf(path: string, cwd: string, project: Project): string[] {
  return foldersDownTo(dirname(path), project).filter(
    (folder) =>
      isInside(project.root, folder) &&
      !isInside(folder, cwd) &&
      !relative(project.root, folder).split(sep).includes("node_modules"),
  );
}
