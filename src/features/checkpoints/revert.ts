// Takes changes back, file by file. A file that is no longer as a change left it stays as it is.
import { type FileState, type FileVersion, sameVersion, versionOf } from "../../platform/checkpoints/file-state.ts";
import type { Checkpoints } from "../../platform/checkpoints/index.ts";
import type { FileChange, SkippedChange } from "../../platform/checkpoints/topics.ts";
import { type FileWrite, writeVersions } from "../../platform/checkpoints/write.ts";

export interface Reverted {
  /** What was written. */
  changes: FileChange[];
  /** Paths that were left, as someone has changed them since. */
  changedSince: string[];
  /** Paths that were left, as it is not certain who changed them. */
  uncertain: string[];
  /** Why, for each path that could not be written. */
  failures: Map<string, string>;
}

export interface RevertOptions {
  includeUncertain?: boolean;
  /** What an earlier pass over the same steps has written. */
  alreadyReverted?: readonly FileChange[];
}

/** Oldest first. The changes of one step happened together. */
type Steps = readonly (readonly FileChange[])[];

/**
 * A test for the changes of one turn, given all that the turn skipped. It refuses a file in which the turn ran into a
 * conflict, since taking back the resolution would bring the conflict's markers back.
 */
export function outsideConflicts(skipped: readonly SkippedChange[]): (change: FileChange) => boolean {
  const conflicted = new Set(skipped.filter(({ reason }) => reason === "conflict").map(({ path }) => path));
  return ({ path }) => !conflicted.has(path);
}

export async function revert(checkpoints: Checkpoints, steps: Steps, options?: RevertOptions): Promise<Reverted> {
  const { writes, ...planned } = planRevert(checkpoints, steps, options);
  const failures = await writeVersions(writes, ({ version }) => checkpoints.blobs.read(version?.id ?? ""));
  return { ...planned, changes: planned.changes.filter(({ path }) => !failures.has(path)), failures };
}

/** What `revert` would do if every write succeeded. It writes nothing. */
export function planRevert(
  checkpoints: Checkpoints,
  steps: Steps,
  { includeUncertain, alreadyReverted = [] }: RevertOptions = {},
): Reverted & { writes: FileWrite[] } {
  const found = new Map<string, FileState | undefined>();
  for (const { path } of steps.flat()) if (!found.has(path)) found.set(path, checkpoints.identify(path));
  /** What each path will hold. */
  const planned = new Map<string, FileVersion | undefined>(found);
  for (const { path, before, after } of alreadyReverted)
    if (sameVersion(planned.get(path), after)) planned.set(path, before);

  const left = new Map<string, "changed since" | "uncertain">();
  for (const step of steps.toReversed()) {
    for (const { path, before, after, uncertain } of step) {
      if (left.has(path) || sameVersion(planned.get(path), before)) continue;
      if (!sameVersion(planned.get(path), after)) left.set(path, "changed since");
      else if (uncertain && !includeUncertain) left.set(path, "uncertain");
    }
    for (const { path, before, movedFrom } of step) {
      // A moved file stays where it is unless it also comes back to where it was.
      const obstacle = movedFrom && left.get(movedFrom);
      if (obstacle && !left.has(path)) left.set(path, obstacle);
      if (!left.has(path)) planned.set(path, before);
    }
  }

  const writes = [...planned]
    .filter(([path, version]) => version !== found.get(path) && !sameVersion(version, found.get(path)))
    .map(([path, version]) => ({ path, version, current: found.get(path) }));
  const leftAs = (reason: string) => [...left].filter(([, why]) => why === reason).map(([path]) => path);
  return {
    writes,
    changes: writes.map(({ path, current, version }) => ({
      path,
      before: versionOf(current),
      after: versionOf(version),
    })),
    changedSince: leftAs("changed since"),
    uncertain: leftAs("uncertain"),
    failures: new Map(),
  };
}
