// Sorts what a scan found into changes that /undo can take back, and changes that it must leave.

import { dirname } from "node:path";
import {
  CLOCK_LAG_MS,
  type FileState,
  isExact,
  isFolderVersion,
  versionOf,
} from "../../platform/checkpoints/file-state.ts";
import type { Checkpoints } from "../../platform/checkpoints/index.ts";
import type { FileChange, SkippedChange, SkipReason } from "../../platform/checkpoints/topics.ts";
import { isInside } from "../../platform/files/files.ts";
import type { Difference, Scan } from "./scanner.ts";
import type { WriteScope } from "./write-scope.ts";

export interface Classified {
  changes: FileChange[];
  skipped: SkippedChange[];
  /** Paths whose change is certainly not the session's edit. */
  byOthers: string[];
  /** Paths that the session changed, or may have. */
  bySession: string[];
}

/** Where a file that is new at its path came from. */
type FileOrigin =
  | { kind: "written" }
  | { kind: "moved"; from: string }
  /** It is older than the command, and there is no copy to put back where it was. */
  | { kind: "existed" }
  /** A move from another disk keeps only the time of the last write, and so does unpacking an archive. */
  | { kind: "unknown" };

export async function classify(
  { differences, moves }: Scan,
  activity: Activity,
  checkpoints: Checkpoints,
): Promise<Classified> {
  const { blobs } = checkpoints;
  const found: Classified = { changes: [], skipped: [], byOthers: [], bySession: [] };
  const commands = activity.calls.map(({ scope }) => scope).filter(({ isProgram }) => isProgram);
  const isOnlyGit = commands.every((scope) => scope.isOnlyGit);
  const movedByGit = new Set(moves.flatMap(({ moved, stashed }) => [...moved, ...stashed]));
  // An edit could hide behind git: in a commit, or in a stash that is made or applied beside other commands.
  const mayHideEdit = moves.flatMap(({ edited, stashed }) => (isOnlyGit ? edited : [...edited, ...stashed]));
  if (commands.length > 0) found.bySession = mayHideEdit;
  const discardsWork = commands.some((scope) => scope.discardsWork);
  const committedIds = new Set(discardsWork ? (await Promise.all(moves.map((move) => move.oldIds()))).flat() : []);

  const starts = [...activity.calls.map((call) => call.startedAt), ...activity.programs.map(({ from }) => from)];
  // Only a program can move an old file in. Without one a file's age is ignored, as the clocks can be further apart.
  const hasProgramRun = commands.length + activity.programs.length > 0;
  const isOld = (time: number) => hasProgramRun && time > 0 && time < Math.min(...starts) - CLOCK_LAG_MS;
  const keep = async (state: FileState | undefined) => isExact(state) && (!state?.id || (await blobs.keep(state.id)));
  const byOldInode = new Map(differences.map((difference) => [difference.before?.inode, difference]));

  async function fileOriginOf({ before, after }: Difference): Promise<FileOrigin> {
    if (!after || after.inode === before?.inode) return { kind: "written" };
    const source = byOldInode.get(after.inode);
    if (source?.before?.createdAt === after.createdAt) {
      return (await keep(source.before)) ? { kind: "moved", from: source.path } : { kind: "existed" };
    }
    if (isOld(after.createdAt)) return { kind: "existed" };
    return { kind: isOld(after.modifiedAt) ? "unknown" : "written" };
  }

  const edited = commands.length > 0 ? differences.filter(({ path }) => !movedByGit.has(path)) : [];
  // A failure here shows below, as a file of which there is no copy.
  await blobs.keepAllFromGit(edited.flatMap(({ before }) => before ?? [])).catch(() => {});
  const foldersWithChanges = new Set(differences.map(({ path }) => dirname(path)));

  for (const difference of differences) {
    const { path, before, ignored, conflicted } = difference;
    let { after } = difference;
    const isFolder = [before, after].every((state) => !state || isFolderVersion(state));
    const skip = (reason: SkipReason) => {
      if (!isFolder || ignored) found.skipped.push({ path, reason });
    };
    const author = authorOf(difference, activity);
    const isNamed = activity.calls.some(({ scope }) => scope.names(path) || scope.matches(path));

    if (author === "others") {
      found.byOthers.push(path);
      if (!ignored) skip("others");
      continue;
    }
    const wasUncommittedWork = discardsWork && before?.id !== undefined && !committedIds.has(before.id);
    if (movedByGit.has(path) && !wasUncommittedWork) {
      (isNamed ? found.bySession : found.byOthers).push(path);
      skip(conflicted ? "conflict" : "git");
      continue;
    }
    found.bySession.push(path);
    const knowsEarlierContent = before ? before.id !== undefined : isNamed;
    const isCoveredByItsFiles = isNamed && foldersWithChanges.has(path) && !(before && after);
    if (ignored && (isFolder ? !isCoveredByItsFiles : !knowsEarlierContent)) {
      // Hooks and checks fill caches all the time, which is not worth a mention.
      if (commands.length > 0) skip(after ? "ignored" : "removed");
      continue;
    }
    if (!isExact(after) && isExact(before)) after = await checkpoints.capture(path);
    const origin = await fileOriginOf(difference);
    if (origin.kind === "existed") skip("existed");
    else if (!(await keep(before)) || !(await keep(after))) skip(after ? "no copy" : "removed");
    else {
      // /undo removes a folder only when it is empty, so it is safe to remove a new one whoever made it.
      const isUncertain = (author === "uncertain" || origin.kind === "unknown") && !(isFolder && !before);
      found.changes.push({
        path,
        before: versionOf(before),
        after: versionOf(after),
        ...(isUncertain && { uncertain: true }),
        ...(origin.kind === "moved" && { movedFrom: origin.from }),
      });
    }
  }

  // If a file without a copy was removed, a new file may be that same file, moved. Deleting it could lose the only
  // copy.
  if (found.skipped.some(({ reason }) => reason === "removed")) {
    for (const change of found.changes) {
      const isNewFile = !change.before && !change.movedFrom && !isFolderVersion(change.after);
      if (isNewFile && !commands.some((scope) => scope.names(change.path))) change.uncertain = true;
    }
  }
  return found;
}

// Who changed a file. The file system does not say, so this goes by what the session had running at the time.

/** A call whose tool is running, or has just ended. */
export interface RunningCall {
  scope: WriteScope;
  startedAt: number;
  endedAt?: number;
}

/** A time in which a hook, a check or a background command of the session was running. */
export interface Interval {
  from: number;
  /** Absent while it runs. */
  to?: number;
}

export interface Activity {
  cwd: string;
  calls: readonly RunningCall[];
  programs: readonly Interval[];
}

export type Author = "session" | "uncertain" | "others";

/** While a command runs for longer than this, a person may well save a file. */
const BRIEF_COMMAND_MS = 1000;

/**
 * - `session`: a call names the file; or a brief command matches it, or runs a program in the workspace.
 * - `uncertain`: any other command ran, or a hook, check or background command did when the file changed.
 * - `others`: none of these.
 */
function authorOf({ path, before, after }: Difference, { cwd, calls, programs }: Activity): Author {
  if (calls.some(({ scope }) => scope.names(path))) return "session";
  const isItsWork = ({ scope, startedAt, endedAt }: RunningCall) => {
    if (endedAt === undefined) return false;
    // A removal counts however long it took, since removing a large folder is slow.
    if (!after && !scope.isOpaque && scope.matches(path)) return true;
    // A file that came with a moved folder keeps its old time, so only one that was here before can be too early.
    const isTooEarly = after && after.inode === before?.inode && after.changedAt < startedAt - CLOCK_LAG_MS;
    const isTooLate = after && after.changedAt > endedAt + 1;
    if (isTooEarly || isTooLate || endedAt - startedAt >= BRIEF_COMMAND_MS) return false;
    return scope.matches(path) || (scope.isOpaque && isInside(cwd, path));
  };
  if (calls.some(isItsWork)) return "session";
  // A removed file has no time, so any program may have removed it.
  const covers = ({ from, to = Infinity }: Interval) =>
    !after || (after.changedAt >= from - CLOCK_LAG_MS && after.changedAt <= to + 1);
  return calls.some(({ scope }) => scope.isProgram) || programs.some(covers) ? "uncertain" : "others";
}
