// A rewind removes nothing from the log. Its note names an earlier point, and readers skip what lies between the two.
import { type Entry, fold, type Log } from "./log.ts";
import { defineTopic } from "./topic.ts";

/** What a note says that returns to an earlier point of the log. */
export interface Jump {
  /** The uuid of the first entry to skip. It may be that of another rewind, which is then taken back. */
  before: string;
  /** The uuids of skipped entries that count all the same. */
  kept?: string[];
}

/** Logged when the conversation goes back. `prompt` is what the user said in the turn that it returned to. */
export const rewindTopic = defineTopic<Jump & { prompt?: string }>("rewind");

/** The entries that lead to the end of the log, without those that a jump skips. The jumps themselves stay. */
export function branchOf(
  entries: readonly Entry[],
  jumpOf: (entry: Entry) => Jump | undefined = rewindTopic.read,
): readonly Entry[] {
  if (!entries.some(jumpOf)) return entries;
  const positions = new Map(entries.map(({ uuid }, at) => [uuid, at]));
  const newestFirst: Entry[] = [];
  for (let at = entries.length - 1; at >= 0; at--) {
    const entry = entries[at] as Entry;
    newestFirst.push(entry);
    const jump = jumpOf(entry);
    const target = jump && positions.get(jump.before);
    // The target is missing only if its line of the log was damaged.
    if (target === undefined || target > at) continue;
    newestFirst.push(...(jump?.kept ?? []).flatMap((uuid) => entries[positions.get(uuid) ?? -1] ?? []).reverse());
    at = target;
  }
  return newestFirst.reverse();
}

/** Like `fold`, for state that goes back with the conversation, such as what the model has been shown. */
export function foldConversation<State>(
  log: Pick<Log, "entries">,
  initial: () => State,
  step: (state: State, entry: Entry) => State,
): () => State {
  const lastRewind = fold<Entry | undefined>(log, undefined, (last, entry) => (rewindTopic.read(entry) ? entry : last));
  let foldedAfter: Entry | undefined;
  let state = initial();
  let seen = 0;
  return () => {
    const isRewound = lastRewind() !== foldedAfter;
    if (isRewound) state = initial();
    for (const entry of isRewound ? branchOf(log.entries) : log.entries.slice(seen)) state = step(state, entry);
    foldedAfter = lastRewind();
    seen = log.entries.length;
    return state;
  };
}
