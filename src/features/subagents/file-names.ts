// How messages about a child's changes name files.
import { relative } from "node:path";
import { listOf } from "../../core/util/text.ts";
import { readableName } from "../../platform/files/file-names.ts";
import { isInside } from "../../platform/files/files.ts";

const MAX_NAMED = 30;

export const nameIn = (cwd: string, path: string) => readableName(isInside(cwd, path) ? relative(cwd, path) : path);
export const namesIn = (cwd: string, paths: Iterable<string>) =>
  listOf(
    [...new Set(paths)].map((path) => nameIn(cwd, path)),
    MAX_NAMED,
  );
