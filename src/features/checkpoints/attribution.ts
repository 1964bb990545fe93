// Who changed a file. The file system does not say, so this goes by what the session had running at the time.
import { CLOCK_LAG_MS, type FileState } from "../../platform/checkpoints/file-state.ts";
import { isInside } from "../../platform/files.ts";
import type { Reach } from "./reach.ts";

/** A call whose tool is running, or has just ended. */
export interface RunningCall {
  reach: Reach;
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
export const BRIEF_COMMAND_MS = 1000;

/**
 * | While the file changed, the session had running     | Author      |
 * |------------------------------------------------------|-------------|
 * | A call that names the file for writing               | `session`   |
 * | A program in the workspace that ended within a second | `session`   |
 * | Any other command, a hook or a check                 | `uncertain` |
 * | Nothing of these                                     | `others`    |
 */
export function authorOf(path: string, after: FileState | undefined, { cwd, calls, programs }: Activity): Author {
  if (calls.some(({ reach }) => reach.writes(path))) return "session";
  const commands = calls.filter(({ reach }) => reach.isProgram);
  const wasBrief = ({ reach, startedAt, endedAt }: RunningCall) =>
    reach.isOpaque && endedAt !== undefined && endedAt - startedAt < BRIEF_COMMAND_MS;
  if (commands.some(wasBrief) && isInside(cwd, path)) return "session";
  // A removed file has no time, so any program may have removed it.
  const covers = ({ from, to = Number.POSITIVE_INFINITY }: Interval) =>
    !after || (after.changedAt >= from - CLOCK_LAG_MS && after.changedAt <= to + 1);
  return commands.length > 0 || programs.some(covers) ? "uncertain" : "others";
}
