// Which turns /undo and /redo can act on, read from the log.
import type { Entry } from "../../core/log/log.ts";
import { type FileChange, filesChanged, filesRestored, type SkippedChange } from "../../platform/checkpoints/topics.ts";

export interface Turn {
  id: string;
  /** Oldest first. The changes of one step happened together. */
  steps: FileChange[][];
  skipped: SkippedChange[];
}

export interface History {
  /** The turns that changed files and are not undone, oldest first. */
  done: Turn[];
  /** The undos that are not redone, oldest first. A turn has two if `/undo all` followed `/undo`. */
  undone: { turn: Turn; changes: FileChange[] }[];
  /** Whether the last thing that happened to the files was an undo. */
  justUndone: boolean;
}

export function historyOf(entries: readonly Entry[]): History {
  const turns = new Map<string, Turn>();
  const done = new Set<Turn>();
  const undone: History["undone"] = [];
  let justUndone = false;
  for (const entry of entries) {
    const found = filesChanged.read(entry);
    if (found) {
      const turn = turns.get(found.turn) ?? { id: found.turn, steps: [], skipped: [] };
      turns.set(turn.id, turn);
      turn.steps.push(found.changes);
      for (const skipped of found.skipped) turn.skipped.push(skipped);
      if (found.changes.length > 0 || found.skipped.some(({ reason }) => reason !== "others")) {
        done.add(turn);
        justUndone = false;
      }
    }
    const restore = filesRestored.read(entry);
    const turn = restore && turns.get(restore.turn);
    if (!restore || !turn) continue;
    justUndone = restore.action === "undo";
    if (justUndone) {
      done.delete(turn);
      undone.push({ turn, changes: restore.changes });
    } else {
      undone.pop();
      if (undone.at(-1)?.turn !== turn) done.add(turn);
    }
  }
  return { done: [...done], undone, justUndone };
}
