// Which of the checkout's changes belong to one child, read from the log.
import type { Entry } from "../../core/log/log.ts";
import { type FileVersion, isFolderVersion, sameVersion } from "../../platform/checkpoints/file-state.ts";
import { type FileChange, filesChanged, filesRestored } from "../../platform/checkpoints/topics.ts";

/** By path, oldest first. */
export type Steps = Map<string, FileChange[]>;

/** The author under which the discarding of a child's changes is recorded. No child's id has a space. */
export const discardOf = (id: string) => `discard of ${id}`;

export const isAboutAFile = ({ before, after }: FileChange) => [before, after].some((v) => v && !isFolderVersion(v));

const keyOf = (path: string, version: FileVersion | undefined) => `${version?.mode} ${version?.id} ${path}`;

/**
 * The changes by `author` that the files still hold. A change by `opposite` has taken all of a file's out.
 *
 * /undo, or anyone else, can also bring a file back to an earlier version. It then holds just the changes that it held
 * then. Otherwise a second worker that made the same edit afresh would lose it when the first is discarded.
 */
export function standingChanges(entries: readonly Entry[], author: string, opposite: string): Steps {
  const steps: Steps = new Map();
  const heldAt = new Map<string, FileChange[]>();

  /** Only a restored version can hold changes again. If someone writes the same bytes, they are that person's. */
  function arriveAt(path: string, version: FileVersion | undefined, isRestored: boolean): void {
    const now = steps.get(path) ?? [];
    const then = heldAt.get(keyOf(path, version));
    const held = then && (isRestored || then.length < now.length) ? then : now;
    steps.set(path, held);
    heldAt.set(keyOf(path, version), held);
  }

  for (const entry of entries) {
    const restored = filesRestored.read(entry);
    for (const change of (restored ?? filesChanged.read(entry))?.changes ?? []) {
      const { path, before, after, by } = change;
      arriveAt(path, before, false);
      if (!restored && (by === author || by === opposite)) {
        const held = by === author ? joined(steps.get(path) ?? [], change) : [];
        steps.set(path, held);
        heldAt.set(keyOf(path, after), held);
      } else arriveAt(path, after, restored !== undefined);
    }
  }
  return new Map([...steps].filter(([, changes]) => changes.length > 0).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The changes that this child may have made, or someone else. `unrecorded` are files of which there is no copy. */
export function doubtfulChanges(entries: readonly Entry[], id: string): { steps: Steps; unrecorded: string[] } {
  const steps: Steps = new Map();
  const unrecorded = new Set<string>();
  for (const entry of entries) {
    const { changes = [], skipped = [] } = filesChanged.read(entry) ?? {};
    for (const change of changes) {
      if (change.perhapsBy?.includes(id)) steps.set(change.path, joined(steps.get(change.path) ?? [], change));
    }
    // Every run of the tests writes to ignored caches, which is not worth a mention.
    for (const { path, reason, perhapsBy } of skipped) {
      if (perhapsBy?.includes(id) && reason !== "ignored") unrecorded.add(path);
    }
  }
  return { steps: new Map([...steps].filter(([, changes]) => changes.length > 0)), unrecorded: [...unrecorded] };
}

/** The changes to one file that this child made, or may have made, oldest first. */
export function stepsOf(changes: readonly FileChange[], id: string): FileChange[] {
  return changes.filter(({ by, perhapsBy }) => by === id || perhapsBy?.includes(id)).reduce<FileChange[]>(joined, []);
}

/** Adds a change to a file's list. One that starts from what the last left becomes one with it. */
function joined(earlier: readonly FileChange[], change: FileChange): FileChange[] {
  const last = earlier.at(-1);
  if (!last || !sameVersion(last.after, change.before)) return [...earlier, change];
  const rest = earlier.slice(0, -1);
  if (sameVersion(last.before, change.after)) return rest;
  return [...rest, { ...last, ...change, before: last.before, after: change.after }];
}
