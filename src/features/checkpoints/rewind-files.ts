// What has to be written for the files to be as they were at an earlier point of the log.
import type { Entry } from "../../core/log/log.ts";
import { notesOf } from "../../core/log/topic.ts";
import { sameVersion } from "../../platform/checkpoints/file-state.ts";
import { type FileChange, filesChanged, type SkippedChange } from "../../platform/checkpoints/topics.ts";
import { changesIn } from "./points.ts";

export interface LaterChanges {
  /** Oldest first, as `revert` takes them. */
  steps: FileChange[][];
  skipped: SkippedChange[];
}

/** All that the session did to the files in these entries: its turns, and each /undo, /redo and rewind. */
export function laterChanges(entries: readonly Entry[]): LaterChanges {
  const scans = notesOf(filesChanged, entries);
  const conflicts = new Set(
    scans.flatMap(({ turn, skipped }) =>
      skipped.filter(({ reason }) => reason === "conflict").map(({ path }) => `${turn} ${path}`),
    ),
  );
  // Taking back the resolution of a conflict that the turn itself ran into would bring its markers back.
  const steps = entries.map((entry) => {
    const turn = filesChanged.read(entry)?.turn;
    return changesIn(entry).filter(({ path }) => !conflicts.has(`${turn} ${path}`));
  });
  return { steps: withoutRoundTrips(steps), skipped: scans.flatMap(({ skipped }) => skipped) };
}

/**
 * Leaves out each series of changes that ends with the file as it began, such as a change and its /undo.
 * Otherwise the /undo would be taken back, and the change could then be left in place for being uncertain.
 */
function withoutRoundTrips(steps: readonly FileChange[][]): FileChange[][] {
  /** By path: the latest changes, of which each starts from what the one before left. */
  const chains = new Map<string, FileChange[]>();
  const cancelled = new Set<FileChange>();
  for (const change of steps.flat()) {
    const earlier = chains.get(change.path) ?? [];
    const chain = sameVersion(earlier.at(-1)?.after, change.before) ? earlier : [];
    chains.set(change.path, chain);
    chain.push(change);
    const start = chain.findIndex(({ before }) => sameVersion(before, change.after));
    if (start >= 0) for (const one of chain.splice(start)) cancelled.add(one);
  }
  return steps.map((step) => step.filter((change) => !cancelled.has(change))).filter((step) => step.length > 0);
}
