import { lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { spellings } from "../core/util/text.ts";
import { isInside } from "../platform/files/files.ts";
import { expandHome } from "../platform/state/state.ts";
import type { ToolDependencies } from "./dependencies.ts";

/** The absolute path that a model means, spelled as it is on disk. */
export function locate({ cwd, env }: Pick<ToolDependencies, "cwd" | "env">, path: string): string {
  if (path.includes("\0")) throw new Error("A path cannot contain a NUL character.");
  return asStored(resolve(cwd, expandHome(path, env)));
}

/** The short form of a path, for the model to read. */
export function shown(cwd: string, path: string): string {
  return isInside(cwd, path) ? relative(cwd, path) || "." : path;
}

/** Finds a file whose name is stored in another Unicode form (NFC or NFD). An exact match wins. */
function asStored(path: string): string {
  if (spellings(path).length === 1) return path;
  const folder = asStored(dirname(path));
  const name = basename(path);
  try {
    if (lstatSync(join(folder, name), { throwIfNoEntry: false })) return join(folder, name);
    return join(folder, readdirSync(folder).find((entry) => entry.normalize() === name.normalize()) ?? name);
  } catch {
    // Whoever opens the path reports what is wrong with it.
    return join(folder, name);
  }
}
