// How the workspace differs from the last commit, so that new errors can be told from old ones.
import { join } from "node:path";
import { decodeText } from "../../platform/files/files.ts";
import { blobsFrom, fields, gitIn } from "../../platform/git/git.ts";
import type { ToolDependencies } from "../dependencies.ts";

export interface Changes {
  /** The files that were edited, added or deleted. */
  paths: ReadonlySet<string>;
  /** What the last commit has for these of them. A file that it lacks is empty. */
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
      return new Map(paths.map((path) => [path, decodeText(blobs.get(blobIds.get(path) ?? "") ?? Buffer.alloc(0))]));
    },
  };
}
