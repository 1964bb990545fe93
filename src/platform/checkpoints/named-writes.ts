// Names a write that the user asked for with a command, so that /undo does not take it for the work of a prompt.
import type { Entry, Log } from "../../core/log/log.ts";
import { defineTopic, notesOf } from "../../core/log/topic.ts";
import { filesChanged } from "./topics.ts";

const writeNamed = defineTopic<{ turn: string; name: string }>("write-named");

/** Names the latest write that was recorded under the author `by`. */
export function nameWrite(log: Log, by: string, name: string): void {
  const write = notesOf(filesChanged, log.entries).findLast(({ changes }) => changes.some((one) => one.by === by));
  if (write) log.append(writeNamed.note({ turn: write.turn, name }));
}

/** The name of the write that is all that this turn changed, if it has one. */
export function nameOfOnlyWrite(entries: readonly Entry[], turn: string): string | undefined {
  const writes = notesOf(filesChanged, entries).filter((note) => note.turn === turn && note.changes.length > 0);
  return writes.length === 1 ? notesOf(writeNamed, entries).find((note) => note.turn === turn)?.name : undefined;
}
