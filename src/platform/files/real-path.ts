import { existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { codeOf, orUndefined } from "../../core/errors.ts";

const MAX_LINKS = 40;

/**
 * Where an absolute path leads, also when its end does not exist yet or is a dangling link.
 * As in the kernel, `..` applies after links. A cycle is left as it is, for whoever opens it to report.
 */
export function realPath(path: string): string {
  return follow(path, MAX_LINKS);
}

function follow(path: string, linksLeft: number): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return path;
    const parent = follow(dirname(path), linksLeft);
    const here = join(parent, basename(path));
    const target = linksLeft > 0 ? orUndefined(() => readlinkSync(here)) : undefined;
    if (target === undefined || isCycle(here)) return here;
    return follow(isAbsolute(target) ? target : `${parent}/${target}`, linksLeft - 1);
  }
}

/** The real path of what exists. Any other path is only made absolute. */
export function realIfPresent(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : resolve(path);
}

function isCycle(path: string): boolean {
  try {
    statSync(path);
    return false;
  } catch (error) {
    return codeOf(error) === "ELOOP";
  }
}
