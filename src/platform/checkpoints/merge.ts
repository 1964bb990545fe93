// Merges the changes of a copy into its original three-way: from what each file was, and what both sides made of it.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathsIn, removeTree } from "../files/files.ts";
import { gitIn } from "../git/git.ts";
import { makeTemporaryFolder } from "../state/temporary-folder.ts";
import { bytesAt, type FileState, isFolderVersion, isRegularVersion, sameVersion } from "./file-state.ts";
import type { CheckpointOptions, Checkpoints } from "./index.ts";
import { filesBelow } from "./listing.ts";
import { type FileWrite, obstacleAbove } from "./write.ts";

export interface CopyChange {
  /** Relative to the top of the copy. */
  name: string;
  before?: FileState;
  after?: FileState;
}

interface Sides {
  root: string;
  originalRoot: string;
  original: Checkpoints;
  readBase(id: string): Promise<Buffer | undefined>;
}

/** Without `content`, the file is taken from the copy as it is. */
type MergeWrite = FileWrite & { content?: Buffer };

/** Works out what to write, and writes nothing. Conflicts are given by name. */
export async function planMerge(changes: readonly CopyChange[], sides: Sides, options: CheckpointOptions) {
  const writes: MergeWrite[] = [];
  const conflicts: string[] = [];
  const removed = new Set(changes.filter(({ after }) => !after).map(({ name }) => `${sides.originalRoot}/${name}`));
  for (const change of changes) {
    const { name, before, after } = change;
    const path = `${sides.originalRoot}/${name}`;
    const current = sides.original.identify(path);
    // A file may take the place of a folder, or the reverse, only if the change removes all that was there.
    const obstacle = obstacleAbove(path);
    const isEmptied = isFolderVersion(current) && filesBelow(path).every((file) => removed.has(file));
    const ours = isEmptied || obstacle ? undefined : current;
    if (sameVersion(ours, after)) continue;
    if (obstacle && !removed.has(obstacle)) conflicts.push(name);
    else if (sameVersion(ours, before)) writes.push({ path, current: obstacle ? undefined : current, version: after });
    else {
      const merged = await mergeFile(change, ours, sides, options);
      if (merged) writes.push({ path, current, version: { mode: merged.mode }, content: merged.content });
      else conflicts.push(name);
    }
  }
  return { writes, conflicts };
}

/** Undefined if the two sides cannot both be kept. */
async function mergeFile(change: CopyChange, ours: FileState | undefined, sides: Sides, options: CheckpointOptions) {
  const { name, before: base, after: theirs } = change;
  if (!base?.id || !ours?.id || !theirs?.id || ![base, ours, theirs].every(isRegularVersion)) return undefined;
  if (new Set([base.mode, ours.mode, theirs.mode]).size === 3) return undefined;
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  const ourBytes = bytesAt(`${sides.originalRoot}/${name}`, ours);
  const theirBytes = bytesAt(`${sides.root}/${name}`, theirs);
  if (!ourBytes || !theirBytes) return undefined;
  if (ours.id === base.id) return { mode, content: theirBytes };
  if (theirs.id === base.id || theirs.id === ours.id) return { mode, content: ourBytes };
  const baseBytes = await sides.readBase(base.id);
  const content = baseBytes && (await mergeText({ ours: ourBytes, base: baseBytes, theirs: theirBytes }, options));
  return content && { mode, content };
}

/** Undefined if both sides changed the same lines, or the file is binary. */
export async function mergeText(
  texts: Record<"ours" | "base" | "theirs", Buffer>,
  { processes, state }: CheckpointOptions,
) {
  const folder = makeTemporaryFolder(state.dir("workspace", "checkpoints-v1"));
  try {
    for (const [name, bytes] of Object.entries(texts)) writeFileSync(join(folder, name), bytes);
    const paths = pathsIn(folder, ["ours", "base", "theirs"]);
    const { code } = await gitIn(processes, folder).attempt(["merge-file", "--quiet", ...paths]);
    return code === 0 ? readFileSync(join(folder, "ours")) : undefined;
  } finally {
    removeTree(folder);
  }
}
