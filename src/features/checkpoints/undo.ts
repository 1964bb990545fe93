// The commands /undo and /redo.
import { UsageError } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import type { Entry } from "../../core/log/log.ts";
import { branchOf } from "../../core/log/rewind.ts";
import { record } from "../../core/run/input.ts";
import { nameOfOnlyWrite } from "../../platform/checkpoints/named-writes.ts";
import {
  type FileChange,
  filesChanged,
  filesRestored,
  type Restore,
  rewindOfFiles,
  type SkippedChange,
} from "../../platform/checkpoints/topics.ts";
import { describeLeft, describeWritten } from "./messages.ts";
import { titleOfRun } from "./points.ts";
import type { Recorder } from "./recorder.ts";
import { outsideConflicts, revert } from "./revert.ts";

const BUSY = "Files are still being changed. Try again when the turn has ended.";

export async function undo(host: Host, recorder: Recorder, args: string): Promise<string> {
  if (args !== "" && args !== "all") throw new UsageError(`/undo takes "all" or nothing, not ${JSON.stringify(args)}.`);
  if (recorder.isBusy()) return `Nothing was undone. ${BUSY}`;
  await recorder.endTurn();
  const { done, undone, justUndone } = historyOf(host.log.entries);
  const includeUncertain = args === "all";
  // After an undo that left uncertain changes, "/undo all" finishes that turn and does not go on to the one before.
  const last = undone.at(-1);
  const isUnfinished = justUndone && last?.turn.steps.flat().some(({ uncertain }) => uncertain);
  const unfinished = includeUncertain && isUnfinished && undone.at(-2)?.turn !== last?.turn ? last : undefined;
  const turn = unfinished?.turn ?? done.at(-1);
  if (!turn) return "There is nothing to undo.";

  const options = { includeUncertain, alreadyReverted: unfinished?.changes };
  const mayRevert = outsideConflicts(turn.skipped);
  const steps = turn.steps.map((step) => step.filter(mayRevert));
  const reverted = await revert(recorder.checkpoints, steps, options);
  const name = nameOf(host, turn);
  const written = announce(host, { action: "undo", turn: turn.id, changes: reverted.changes }, name);
  const lines = [
    `Undid ${name}.`,
    ...(written.length > 0 ? written : ["No file was put back."]),
    ...describeLeft(reverted, turn.skipped, host.identity.cwd, ' "/undo all" puts them back too.'),
    ...(written.length > 0 ? ["/redo takes this back."] : []),
  ];
  return lines.join("\n");
}

export async function redo(host: Host, recorder: Recorder): Promise<string> {
  if (recorder.isBusy()) return `Nothing was redone. ${BUSY}`;
  await recorder.endTurn();
  const last = historyOf(host.log.entries).undone.at(-1);
  if (!last) return "There is nothing to redo.";
  const reverted = await revert(recorder.checkpoints, [last.changes]);
  const name = nameOf(host, last.turn);
  const written = announce(host, { action: "redo", turn: last.turn.id, changes: reverted.changes }, name);
  const lines = written.length > 0 ? written : ["No file was put back."];
  return [`Redid ${name}.`, ...lines, ...describeLeft(reverted, [], host.identity.cwd)].join("\n");
}

function nameOf({ log }: Host, { id }: Turn): string {
  const write = nameOfOnlyWrite(log.entries, id);
  if (write) return write;
  const title = titleOfRun(log.entries, id);
  return title === undefined ? "a turn" : `the turn "${title}"`;
}

/** Logs what was written, tells the model, and returns the same in words. */
function announce(host: Host, restore: Restore, turnName: string): string[] {
  host.log.append(filesRestored.note(restore));
  const lines = describeWritten(restore.changes, host.identity.cwd);
  const opening =
    restore.action === "undo" ? `The user undid ${turnName}.` : `The user took back their undo of ${turnName}.`;
  // Logged at once, since a headless session closes before its next request.
  if (lines.length > 0) record(host, { source: "undo", content: [opening, ...lines].join(" ") });
  return lines;
}

// Which turns /undo and /redo can act on, read from the log. A rewind of the files takes this back with them.

interface Turn {
  id: string;
  /** Oldest first. The changes of one step happened together. */
  steps: FileChange[][];
  skipped: SkippedChange[];
}

interface History {
  /** The turns that changed files and are not undone, oldest first. */
  done: Turn[];
  /** The undos that are not redone, oldest first. A turn has two if `/undo all` followed `/undo`. */
  undone: { turn: Turn; changes: FileChange[] }[];
  /** Whether the last thing that happened to the files was an undo. */
  justUndone: boolean;
}

function historyOf(entries: readonly Entry[]): History {
  const turns = new Map<string, Turn>();
  const done = new Set<Turn>();
  const undone: History["undone"] = [];
  let justUndone = false;
  for (const entry of branchOf(entries, rewindOfFiles)) {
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
    if (restore?.action === "rewind") {
      justUndone = false;
      continue;
    }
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
