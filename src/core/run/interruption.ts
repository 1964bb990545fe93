// What an interrupted run leaves in the history: a mark that the model reads, or nothing if its prompt is withdrawn.

import { viewCutTopic, withdrawalTopic } from "../log/conversation.ts";
import type { Entry, Log } from "../log/log.ts";
import { harnessBlock } from "../model/message.ts";
import type { InboxItem } from "./inbox.ts";
import { record } from "./input.ts";
import type { Kernel } from "./types.ts";

export const INTERRUPTION_SOURCE = "interrupt";
const MARK =
  "The run was interrupted here, so the request above may be unfinished. " +
  "Do not assume that it is still wanted: go by the messages that follow.";

/** Whether messages of this source are attached to a prompt: files, a skill, recalled notes and hooks' context. */
export function isAttachment(source: string): boolean {
  return /^(file|skill|memory|hook:UserPromptSubmit|hook:UserPromptExpansion)(:|$)/.test(source);
}

/**
 * Adds the mark, unless the last message has it or belongs to a run that ended by itself.
 * Called when a run is aborted, and before each run, for a process that was killed.
 */
export function markInterruption(log: Log): void {
  const last = log.entries.findLast(isRunProgress);
  const needsMark = last?.type === "assistant" || (last?.type === "user" && last.source !== INTERRUPTION_SOURCE);
  if (!needsMark) return;
  log.append({
    type: "user",
    message: { role: "user", content: [harnessBlock(INTERRUPTION_SOURCE, MARK)] },
    source: INTERRUPTION_SOURCE,
    isMeta: true,
  });
}

/** The last entry of these kinds shows whether the history ends in an interrupted run. */
function isRunProgress(entry: Entry): boolean {
  if (entry.type === "terminal") return entry.reason !== "aborted";
  const withdrawn = withdrawalTopic.read(entry)?.uuids ?? [];
  return entry.type === "user" || entry.type === "assistant" || withdrawn.length > 0;
}

/**
 * Logs the waiting items that `wanted` accepts, as a run is aborted.
 * Left in the inbox, they would come after the mark, and read as a part of the next prompt.
 */
export function recordWaiting({ inbox, host }: Kernel, wanted: (item: InboxItem) => boolean): void {
  for (let item = inbox.next(wanted); item; item = inbox.next(wanted)) record(host, item);
}

/**
 * Takes the user's input out of the conversation, with the messages of other sources that `cameWithPrompt` accepts.
 * `firstEntry` is where the run began in the log. Does nothing if the model has replied since.
 */
export function withdrawPrompt(kernel: Kernel, firstEntry: number, cameWithPrompt: (source: string) => boolean): void {
  const { log, promptId } = kernel.host;
  if (log.entries.slice(firstEntry).some((entry) => entry.type === "assistant")) return;
  const isWithdrawn = ({ source }: { source: string }) => source === "user" || cameWithPrompt(source);
  while (kernel.inbox.next((item) => item.typed === true));
  // Context that is still waiting goes through the log too, so that its sender stops counting it as queued.
  recordWaiting(kernel, isWithdrawn);
  const entries = log.entries
    .slice(firstEntry)
    .filter((entry) => entry.type === "user")
    .filter(isWithdrawn);
  if (entries.some(({ source }) => source !== "user")) log.append(viewCutTopic.note({}));
  log.append(withdrawalTopic.note({ promptId, uuids: entries.map(({ uuid }) => uuid) }));
}
