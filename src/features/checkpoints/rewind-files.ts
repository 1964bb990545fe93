// What has to be written for the files to be as they were at an earlier point of the log.
import type { Entry } from "../../core/log/log.ts";
import { notesOf } from "../../core/log/topic.ts";
import { INTERRUPTION_SOURCE } from "../../core/run/interruption.ts";
import { sameVersion } from "../../platform/checkpoints/file-state.ts";
import { type FileChange, filesChanged, type SkippedChange } from "../../platform/checkpoints/topics.ts";
import { changesIn } from "./points.ts";
import { outsideConflicts } from "./revert.ts";

export interface LaterChanges {
  /** Oldest first, as `revert` takes them. */
  steps: FileChange[][];
  skipped: SkippedChange[];
  /** Whether a run was killed, so that the changes of its last call may never have been recorded. */
  wasKilled: boolean;
}

/** All that the session did to the files in these entries: its turns, and each /undo, /redo and rewind. */
export function laterChanges(entries: readonly Entry[]): LaterChanges {
  const scans = notesOf(filesChanged, entries);
  const steps = entries.map((entry) => {
    const scan = filesChanged.read(entry);
    if (!scan) return changesIn(entry);
    const ofTurn = scans.filter(({ turn }) => turn === scan.turn);
    return scan.changes.filter(outsideConflicts(ofTurn.flatMap(({ skipped }) => skipped)));
  });
  const skipped = scans.flatMap((scan) => scan.skipped);
  return { steps: withoutRoundTrips(steps), skipped, wasKilled: hasKilledRun(entries) };
}

/**
 * Whether a run made a call and never logged its end. The next run marks it as interrupted. A run that was only aborted
 * has that mark too, but its own terminal entry follows at once.
 */
function hasKilledRun(entries: readonly Entry[]): boolean {
  let hasCalled = false;
  for (const [at, entry] of entries.entries()) {
    if (entry.type === "intent") hasCalled = true;
    if (entry.type === "terminal") hasCalled = false;
    if (!hasCalled || entry.type !== "user" || entry.source !== INTERRUPTION_SOURCE) continue;
    const next = entries[at + 1];
    if (next?.type !== "terminal" || next.reason !== "aborted") return true;
  }
  return false;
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
