// Which of the session's children made a change. This is stricter than what /undo needs, since one child's changes can
// be discarded while those of other children and of people stay.
import type { Call } from "../../core/tools/call.ts";
import type { Authors, FileChange } from "../../platform/checkpoints/topics.ts";
import type { Classified, Interval, RunningCall } from "./classify.ts";

/** `by` is the id of the child that made the call, or started the program. */
interface Activity {
  calls: readonly (RunningCall & { by?: string })[];
  programs: readonly (Interval & { by?: string })[];
}

/** While a command runs for longer than this, a person may well save the very file that it names. */
const BRIEF_COMMAND_MS = 2000;
/** An `&` that is no part of `&&` or of a redirection. */
const STARTS_A_JOB = /(?<![&<>|])&(?![&>])/;

export function leavesProgramRunning({ input, subject }: Omit<Call, "tool">): boolean {
  const command = subject && "command" in subject ? subject.command : "";
  return input.run_in_background === true || STARTS_A_JOB.test(command);
}

export function withAuthors({ changes, skipped }: Classified, activity: Activity) {
  return {
    changes: changes.map((change) => ({ ...change, ...authorsOf(change, activity) })),
    skipped: skipped.map((one) =>
      one.reason === "others" ? one : { ...one, ...authorsOf({ path: one.path, uncertain: true }, activity) },
    ),
  };
}

function authorsOf({ path, uncertain }: FileChange, { calls, programs }: Activity): Authors {
  const naming = calls.filter(({ scope }) => scope.names(path));
  const suspects = naming.length > 0 ? naming : calls.filter(({ scope }) => scope.isOpaque || scope.matches(path));
  const inBackground = naming.length > 0 ? [] : programs.filter(({ by }) => by !== undefined);
  const authors = [...new Set([...suspects, ...inBackground].map(({ by }) => by))];
  const children = authors.filter((by) => by !== undefined);
  if (children.length === 0) return {};
  const isBrief = ({ scope, startedAt, endedAt = Date.now() }: RunningCall) =>
    !scope.isProgram || endedAt - startedAt < BRIEF_COMMAND_MS;
  const isCertain = !uncertain && authors.length === 1 && suspects.length > 0 && suspects.every(isBrief);
  return isCertain ? { by: children[0] } : { perhapsBy: children };
}
