// Sorts what a scan found into changes that /undo can take back, and changes that it must leave.
import type { Blobs } from "../../platform/checkpoints/blobs.ts";
import {
  CLOCK_LAG_MS,
  type FileState,
  isExact,
  isFolderVersion,
  versionOf,
} from "../../platform/checkpoints/file-state.ts";
import type { FileChange, SkippedChange, SkipReason } from "../../platform/checkpoints/topics.ts";
import { type Activity, authorOf } from "./attribution.ts";
import type { Difference, Scan } from "./scanner.ts";

export interface Classified {
  changes: FileChange[];
  skipped: SkippedChange[];
  /** Paths whose change is certainly not the session's edit. */
  byOthers: string[];
  /** Paths that the session changed, or may have. */
  bySession: string[];
}

export async function classify({ differences, moves }: Scan, activity: Activity, blobs: Blobs): Promise<Classified> {
  const found: Classified = { changes: [], skipped: [], byOthers: [], bySession: [] };
  const moved = new Set(moves.flatMap((move) => move.moved));
  const mixed = new Set(moves.flatMap((move) => move.mixed));
  const commands = activity.calls.filter(({ reach }) => reach.isProgram);
  if (commands.length > 0) found.bySession = moves.flatMap((move) => move.committed);
  const startedAt = Math.min(
    ...activity.calls.map((call) => call.startedAt),
    ...activity.programs.map((one) => one.from),
  );
  const isOld = (time: number) => time > 0 && time < startedAt - CLOCK_LAG_MS;
  const isKept = async (state: FileState | undefined) => isExact(state) && (!state?.id || (await blobs.keep(state.id)));
  const sources = new Map(differences.map((one) => [one.before?.inode, one]));

  /** A file that is new at its path but older than the command was moved there. Removing it could lose the only copy. */
  async function originOf({
    before,
    after,
  }: Difference): Promise<Pick<FileChange, "movedFrom" | "uncertain"> | undefined> {
    if (!after || after.inode === before?.inode) return {};
    const source = sources.get(after.inode);
    const isMove = source?.before?.createdAt === after.createdAt;
    if (source && isMove) return (await isKept(source.before)) ? { movedFrom: source.path } : undefined;
    if (isOld(after.createdAt)) return undefined;
    // A move from another disk keeps only the time of the last write, and so does unpacking an archive.
    return isOld(after.modifiedAt) ? { uncertain: true } : {};
  }

  for (const difference of differences) {
    const { path, before, after, ignored } = difference;
    const isFolder = [before, after].every((state) => !state || isFolderVersion(state));
    const skip = (reason: SkipReason) => (!isFolder || ignored) && found.skipped.push({ path, reason });
    const author = authorOf(path, after, activity);
    const isNamed = activity.calls.some(({ reach }) => reach.writes(path));

    if (author === "others") {
      found.byOthers.push(path);
      if (!ignored) skip("others");
      continue;
    }
    if (moved.has(path)) {
      (mixed.has(path) || isNamed ? found.bySession : found.byOthers).push(path);
      skip("git");
      continue;
    }
    found.bySession.push(path);
    const isIgnoredFolder = ignored && (isFolderVersion(before) || isFolderVersion(after));
    if (isIgnoredFolder || (ignored && !before?.id && (before || !isNamed))) {
      // Hooks and checks fill caches all the time, which is not worth a mention.
      if (commands.length > 0) skip("ignored");
      continue;
    }
    const origin = await originOf(difference);
    if (!origin) skip("existed");
    else if (!(await isKept(before)) || !(await isKept(after))) skip("no copy");
    else {
      // A folder is only ever removed when it is empty, so there is nothing to be uncertain about.
      const isUncertain = author === "uncertain" && !(isFolder && !before);
      found.changes.push({
        path,
        before: versionOf(before),
        after: versionOf(after),
        ...(isUncertain && { uncertain: true }),
        ...origin,
      });
    }
  }
  return found;
}
