// Who changed a file. The file system does not say, so this goes by what the session had running at the time.
import { CLOCK_LAG_MS } from "../../platform/checkpoints/file-state.ts";
import { isInside } from "../../platform/files/files.ts";
import type { Difference } from "./scanner.ts";
import type { WriteScope } from "./write-scope.ts";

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
export function authorOf({ path, before, after }: Difference, { cwd, calls, programs }: Activity): Author {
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
