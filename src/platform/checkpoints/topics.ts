// What checkpoints write to the session's log.
import { defineTopic } from "../../core/log/topic.ts";
import type { FileVersion } from "./file-state.ts";

/** Which of the session's children made a change. */
export interface Authors {
  /** The child's id, if that is certain. */
  by?: string;
  /** The children that may have made it, if it is not. */
  perhapsBy?: string[];
}

/** A change that can be taken back: the bytes of both versions are kept. Paths are absolute. */
export interface FileChange extends Authors {
  path: string;
  /** Absent if nothing was there. */
  before?: FileVersion;
  after?: FileVersion;
  /** Where the file was before a command moved it here. */
  movedFrom?: string;
  /** It changed while a program of the session ran, but someone else may have changed it. */
  uncertain?: true;
}

/** Why /undo leaves a change alone. features/checkpoints/messages.ts explains each reason. */
export type SkipReason = "others" | "git" | "conflict" | "ignored" | "existed" | "no copy" | "removed" | "unlisted";

export interface SkippedChange extends Authors {
  path: string;
  reason: SkipReason;
}

/** What one scan of the files found. `turn` is the id of the run. */
export const filesChanged = defineTopic<{ turn: string; changes: FileChange[]; skipped: SkippedChange[] }>(
  "checkpoint.changed",
);

export interface Restore {
  action: "undo" | "redo";
  turn: string;
  /** What it wrote. */
  changes: FileChange[];
}

/** A return of the files to an earlier point of the log. */
export interface FileRewind {
  action: "rewind";
  /** The uuid of the first entry after that point. */
  before: string;
  /** What it wrote. */
  changes: FileChange[];
  /** Whether it left any of the session's later changes in place. */
  isPartial: boolean;
}

export const filesRestored = defineTopic<Restore | FileRewind>("checkpoint.restored");

export function rewindOfFiles(entry: { type: string }): FileRewind | undefined {
  const restore = filesRestored.read(entry);
  return restore?.action === "rewind" ? restore : undefined;
}
