// Which of the files that a search found are shown, and in what order.

import { statSync } from "node:fs";
import { basename } from "node:path";
import picomatch from "picomatch";
import { orUndefined } from "../../core/errors.ts";
import { count } from "../../core/util/text.ts";
import type { ToolDependencies } from "../dependencies.ts";

/** Compares in NFC, so that a name is found in whichever Unicode form it is stored. */
export function globMatcher(pattern: string, anyDepth = !pattern.includes("/")): (relativePath: string) => boolean {
  // To picomatch bare parentheses are a regex group; to everyone else they are part of a name.
  const literal = pattern.replace(/(?<![?*+@!\\])\(([^()]*)\)/g, "\\($1\\)");
  const matches = picomatch(literal.normalize(), { dot: true, posix: true });
  return (path) => matches((anyDepth ? basename(path) : path).normalize());
}

export function newestFirst(paths: readonly string[]): string[] {
  const dated = paths.map((path) => ({ path, time: orUndefined(() => statSync(path).mtimeMs) ?? 0 }));
  return dated.sort((a, b) => b.time - a.time || (a.path < b.path ? -1 : 1)).map(({ path }) => path);
}

/** The first `limit` files that the rules let the model see. The rest are not checked, to save time. */
export async function permitted(dependencies: ToolDependencies, paths: readonly string[], limit = Infinity) {
  const files: string[] = [];
  let withheld = 0;
  for (const path of paths) {
    if (files.length >= limit) break;
    if (await dependencies.mayShow(path)) files.push(path);
    else withheld++;
  }
  return { files, withheld };
}

/** For searches by name only. In a search by content, the count would reveal what denied files contain. */
export function withheldNote(withheld: number): string[] {
  return withheld > 0 ? [`[${count(withheld, "file")} left out by permission rules]`] : [];
}
