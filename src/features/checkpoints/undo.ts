// The commands /undo and /redo.
import { UsageError } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import { filesRestored, type Restore } from "../../platform/checkpoints/topics.ts";
import { historyOf } from "./history.ts";
import { describeLeft, describeWritten } from "./messages.ts";
import type { Recorder } from "./recorder.ts";
import { revert } from "./revert.ts";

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
  // Taking back the resolution of a conflict that the turn itself ran into would bring its markers back.
  const conflicted = new Set(turn.skipped.filter(({ reason }) => reason === "conflict").map(({ path }) => path));
  const steps = turn.steps.map((step) => step.filter(({ path }) => !conflicted.has(path)));
  const reverted = await revert(recorder.checkpoints, steps, options);
  const written = announce(host, { action: "undo", turn: turn.id, changes: reverted.changes });
  const lines = [
    ...(written.length > 0 ? written : ["No file was put back."]),
    ...describeLeft(reverted, turn.skipped, host.identity.cwd),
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
  const written = announce(host, { action: "redo", turn: last.turn.id, changes: reverted.changes });
  const lines = written.length > 0 ? written : ["No file was put back."];
  return [...lines, ...describeLeft(reverted, [], host.identity.cwd)].join("\n");
}

/** Logs what was written, tells the model, and returns the same in words. */
function announce(host: Host, restore: Restore): string[] {
  host.log.append(filesRestored.note(restore));
  const lines = describeWritten(restore.changes, host.identity.cwd);
  const opening = restore.action === "undo" ? "The user undid a turn of yours." : "The user took back their undo.";
  if (lines.length > 0) host.inbox.push({ source: "undo", content: [opening, ...lines].join(" "), passive: true });
  return lines;
}
