// How the workspace differs from the last commit, so that new errors can be told from old ones.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { decodeText, readText } from "../../platform/files/files.ts";
import { blobsFrom, fields, gitIn } from "../../platform/git/git.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { MAX_SOURCE_BYTES, stampOf } from "./project.ts";
import { findRenames, withImportsMoved } from "./renames.ts";

export interface Changes {
  /** The files that were edited, added or deleted. */
  paths: ReadonlySet<string>;
  /** What the last commit has for those of `paths` that exist, also under another name. A new file was empty. */
  earlierTexts(paths: readonly string[]): Promise<Map<string, string>>;
}

/** Undefined outside git, and before the first commit. */
export async function changesSinceCommit(
  { processes, cwd }: ToolDependencies,
  signal: AbortSignal,
): Promise<Changes | undefined> {
  const git = gitIn(processes, cwd);
  const compare = ["diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "HEAD", "--"];
  const diff = await git.attempt(compare, { signal }).catch(() => undefined);
  if (diff?.code !== 0) return undefined;
  const blobIds = new Map<string, string>();
  for (const [, id = "", name = ""] of diff.stdout.matchAll(/:\d+ \d+ (\w+) [^\0]+\0([^\0]+)\0/g)) {
    blobIds.set(join(cwd, name), id);
  }
  const untracked = fields(await git.run(["ls-files", "-z", "--others", "--exclude-standard"], { signal }));
  return {
    paths: new Set([...blobIds.keys(), ...untracked.map((name) => join(cwd, name))]),
    async earlierTexts(paths) {
      const blobs = await blobsFrom(
        git,
        paths.flatMap((path) => blobIds.get(path) ?? []),
      );
      const blobOf = (path: string) => blobs.get(blobIds.get(path) ?? "");
      const committed = (path: string) => decodeText(blobOf(path) ?? Buffer.alloc(0));
      const present = paths.filter(stampOf);
      const deleted = paths.filter((path) => !existsSync(path));
      const added = present.filter((path) => !blobOf(path));
      const origins = findRenames(
        new Map(deleted.map((path) => [path, committed(path)])),
        new Map(added.map((path) => [path, readText(path, MAX_SOURCE_BYTES) ?? ""])),
      );
      return new Map(
        present.map((path) => [path, withImportsMoved(committed(origins.get(path) ?? path), path, origins)]),
      );
    },
  };
}
