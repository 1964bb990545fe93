// What checkpoints write to the session's log.
import { defineTopic } from "../../core/log/topic.ts";
import type { FileVersion } from "./file-state.ts";

/** A change that can be taken back: the bytes of both versions are kept. Paths are absolute. */
export interface FileChange {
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

export interface SkippedChange {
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

export const filesRestored = defineTopic<Restore>("checkpoint.restored");
