import type { Message } from "../model/message.ts";
import type { Entry, Log } from "./log.ts";
import { branchOf, foldConversation } from "./rewind.ts";
import { defineTopic } from "./topic.ts";

/**
 * Logged whenever anything leaves the model's view: a compaction, an archived range, a cleared result.
 * A feature that tracks what the model has been shown resets that record when it reads this note.
 */
export const viewCutTopic = defineTopic<Record<string, never>>("view-cut");

/** Logged when a prompt is taken back before any reply. The messages with these uuids are never sent again. */
export const withdrawalTopic = defineTopic<{ promptId?: string; uuids: string[] }>("prompt-withdrawn");

/** Stands in for a withdrawn message, so that the others keep their numbers. It adds nothing to a request. */
export const EMPTY_MESSAGE: Message = { role: "user", content: [] };

/** Every message of the conversation, in order. */
export function conversationOf(log: Pick<Log, "entries">): () => Message[] {
  const positions = new Map<string, number>();
  return foldConversation<Message[]>(
    log,
    () => [],
    (messages, entry) => {
      if (entry.type === "user") positions.set(entry.uuid, messages.length);
      if (entry.type === "assistant") positions.clear();
      if (entry.type === "user" || entry.type === "assistant") messages.push(entry.message);
      for (const uuid of withdrawalTopic.read(entry)?.uuids ?? []) {
        const position = positions.get(uuid);
        if (position !== undefined) messages[position] = EMPTY_MESSAGE;
      }
      return messages;
    },
  );
}

/** The entries of the conversation as it stands: without withdrawn prompts, and without what a rewind has left. */
export function withoutWithdrawn(entries: readonly Entry[]): Entry[] {
  const withdrawn = new Set(entries.flatMap((entry) => withdrawalTopic.read(entry)?.uuids ?? []));
  return branchOf(entries).filter((entry) => !withdrawn.has(entry.uuid));
}

/** The keys of the inbox items that were delivered since the last `viewCutTopic` note. */
export function keysInView(log: Pick<Log, "entries">): () => ReadonlySet<string> {
  return foldConversation(
    log,
    () => new Set<string>(),
    (keys, entry) => {
      if (viewCutTopic.read(entry)) keys.clear();
      return entry.type === "user" && entry.key ? keys.add(entry.key) : keys;
    },
  );
}
