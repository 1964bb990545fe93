// Which of the session's children made a change. The changes in a `filesChanged` note have these fields too.
import type { Entry } from "../../core/log/log.ts";
import { type FileChange, filesChanged, type SkippedChange } from "./topics.ts";

export interface Authors {
  /** The id of the child that made it, if that is certain. */
  by?: string;
  /** The children that may have made it, if it is not. */
  perhapsBy?: string[];
}

export interface AuthoredChanges {
  changes: (FileChange & Authors)[];
  skipped: (SkippedChange & Authors)[];
}

export function authoredChangesIn(entry: Entry): AuthoredChanges {
  return filesChanged.read(entry) ?? { changes: [], skipped: [] };
}
