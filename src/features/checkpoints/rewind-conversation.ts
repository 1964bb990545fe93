// Takes the conversation back to an earlier point, with the few later messages that still hold there.
import type { Host } from "../../core/extension.ts";
import type { Entry } from "../../core/log/log.ts";
import { branchOf, rewindTopic } from "../../core/log/rewind.ts";
import { isAttachment } from "../../core/run/interruption.ts";
import { modeOf } from "../../core/tools/permission-mode.ts";
import { isPrompt, type RewindPoint } from "./points.ts";

/** The sources of notices about what no rewind changes: the mode, added folders, the checks and background commands. */
const NOTICES = /^(permissions|gate:checks|background)$/;
/** The sources of context for the whole session. A later message of one source replaces an earlier one. */
const SESSION_CONTEXT = /^(director|hook:(SessionStart|Setup))(:|$)/;
/** The sources of reminders that their features give again with the next prompt, if they are still due. */
const REPEATED = /^(plan|context|tools)$/;

export function rewindConversation({ log }: Host, { uuid, prompt }: RewindPoint): void {
  const branch = branchOf(log.entries);
  const skipped = branch.slice(branch.findIndex((entry) => entry.uuid === uuid));
  const earlier = prompt === undefined ? [] : sentAheadOfPrompt(skipped);
  const stillTrue = new Set([...earlier, ...skipped.filter(isNotice), ...latestSessionContext(skipped)]);
  // When a rewind is taken back, the messages that it kept come back by themselves.
  const atPoint = new Set(branchOf(log.entries.slice(0, log.entries.indexOf(skipped[0] as Entry))));
  const kept = skipped.filter((entry) => stillTrue.has(entry) && !atPoint.has(entry)).map((entry) => entry.uuid);
  log.append(rewindTopic.note({ before: uuid, kept, prompt }));
}

/** The mode does not go back. If an approved plan changed it, no message that was kept says so. */
export function newsOfMode({ log }: Host): string | undefined {
  const mode = modeOf(log)();
  const known = modeOf({ entries: branchOf(log.entries) })();
  return mode === known ? undefined : `The permission mode is now ${mode}, and no longer ${known}.`;
}

/** What came before the turn and was logged with its prompt, such as the output of a command that the user ran. */
function sentAheadOfPrompt(turn: readonly Entry[]): Entry[] {
  const begun = turn.findIndex((entry) => isPrompt(entry) || entry.type === "assistant");
  return turn
    .slice(0, begun)
    .filter((entry) => entry.type === "user" && !isAttachment(entry.source) && !REPEATED.test(entry.source));
}

const isNotice = (entry: Entry) => entry.type === "user" && NOTICES.test(entry.source);

function latestSessionContext(entries: readonly Entry[]): Entry[] {
  const bySource = new Map<string, Entry>();
  for (const entry of entries) {
    if (entry.type === "user" && SESSION_CONTEXT.test(entry.source)) bySource.set(entry.source, entry);
  }
  return [...bySource.values()];
}
