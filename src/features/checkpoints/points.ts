// The points that a session can go back to: the start of each turn of the conversation, and of each rewind.
import { withoutWithdrawn } from "../../core/log/conversation.ts";
import type { Entry } from "../../core/log/log.ts";
import { rewindTopic } from "../../core/log/rewind.ts";
import { mediaOf, textOf } from "../../core/model/message.ts";
import { INTERRUPTION_SOURCE } from "../../core/run/interruption.ts";
import { oneLine, printable } from "../../core/util/text.ts";
import { type FileChange, filesChanged, filesRestored, rewindOfFiles } from "../../platform/checkpoints/topics.ts";
import { isAboutAFile, nameIn } from "./messages.ts";

export interface RewindPoint {
  /** Counted from 1. `/rewind` takes it. */
  number: number;
  /** The uuid of its first entry in the log. */
  uuid: string;
  timestamp: string;
  /** One line that names it. */
  title: string;
  /** What the user said in the turn, with what they added while it ran. A rewind has none. */
  prompt?: string;
  /** The files that it changed, relative to the session's folder. */
  files: string[];
  /** Whether the session has changed files since this point, and if it is certain that it made all those changes. */
  laterChanges: "none" | "certain" | "uncertain";
}

const TITLE_CHARS = 60;

export const isPrompt = (entry: Entry) => entry.type === "user" && entry.source === "user";

/** A run that was killed has no terminal entry. The next run marks it as interrupted. */
export function endsRun(entry: Entry): boolean {
  return entry.type === "terminal" || (entry.type === "user" && entry.source === INTERRUPTION_SOURCE);
}

/** Oldest first. */
export function rewindPoints({ entries, cwd }: { entries: readonly Entry[]; cwd: string }): RewindPoint[] {
  const positions = new Map(entries.map(({ uuid }, at) => [uuid, at]));
  const lastChange = entries.findLastIndex((entry) => changesIn(entry).length > 0);
  const lastUncertain = entries.findLastIndex((entry) => changesIn(entry).some(({ uncertain }) => uncertain));
  return spansOf(entries).map((span, index) => {
    const { uuid, timestamp } = span[0] as Entry;
    const at = positions.get(uuid) ?? 0;
    const isRewind = isRewindNote(span[0] as Entry);
    // What /undo and /redo wrote is no work of the turn that they follow.
    const own = span.flatMap((entry) => (filesChanged.read(entry) ?? rewindOfFiles(entry))?.changes ?? []);
    return {
      number: index + 1,
      uuid,
      timestamp,
      title: isRewind ? rewindTitle(span) : turnTitle(span),
      ...(!isRewind && { prompt: promptOf(span) }),
      files: [...new Set(own.filter(isAboutAFile).map(({ path }) => nameIn(cwd, path)))].sort(),
      laterChanges: lastUncertain >= at ? "uncertain" : lastChange >= at ? "certain" : "none",
    };
  });
}

/** Names the turn in which the run with this id changed files, even if the conversation has left that turn since. */
export function titleOfRun(entries: readonly Entry[], id: string): string | undefined {
  const changedAt = entries.findIndex((entry) => filesChanged.read(entry)?.turn === id);
  const endedAt = entries.findIndex((entry, at) => at > changedAt && endsRun(entry));
  const turn = spansOf(endedAt < 0 ? entries : entries.slice(0, endedAt)).findLast((span) => span.some(isPrompt));
  return turn && turnTitle(turn);
}

export function changesIn(entry: Entry): FileChange[] {
  return (filesChanged.read(entry) ?? filesRestored.read(entry))?.changes ?? [];
}

const isRewindNote = (entry: Entry) => (rewindTopic.read(entry) ?? rewindOfFiles(entry)) !== undefined;

/**
 * The entries of the conversation from each point up to the next. A turn is a run with a prompt in it, and begins with
 * that run's first message or call. A run with no prompt, as for a worker's result, is part of the turn before.
 */
function spansOf(log: readonly Entry[]): Entry[][] {
  const entries = withoutWithdrawn(log);
  const starts: number[] = [];
  let runStart: number | undefined;
  for (const [at, entry] of entries.entries()) {
    if (isRewindNote(entry)) {
      // A rewind of both logs the conversation's note, and then that of the files.
      const isSecondNote = rewindOfFiles(entry) && rewindTopic.read(entries[at - 1] ?? entry);
      if (!isSecondNote) starts.push(at);
      runStart = undefined;
    } else if (endsRun(entry)) runStart = undefined;
    else if (entry.type === "user" || entry.type === "intent") runStart ??= at;
    if (isPrompt(entry) && runStart !== undefined && starts.at(-1) !== runStart) starts.push(runStart);
  }
  return starts.map((start, index) => entries.slice(start, starts[index + 1]));
}

const promptsIn = (span: readonly Entry[]) =>
  span.flatMap((entry) => (entry.type === "user" && isPrompt(entry) ? [entry.message.content] : []));

function promptOf(span: readonly Entry[]): string {
  return promptsIn(span).map(textOf).filter(Boolean).join("\n");
}

function turnTitle(span: readonly Entry[]): string {
  const blocks = promptsIn(span).flat();
  const [media] = mediaOf(blocks.filter((block) => block.type !== "tool_result"));
  return oneLine(printable(promptOf(span)), TITLE_CHARS) || `(${media?.type ?? "no text"})`;
}

function rewindTitle(span: readonly Entry[]): string {
  const conversation = rewindTopic.read(span[0] as Entry);
  const parts = [conversation && "the conversation", span.some(rewindOfFiles) && "the files"];
  return `(rewind of ${parts.filter(Boolean).join(" and ")})`;
}
