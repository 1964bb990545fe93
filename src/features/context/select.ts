// Selects what a compaction must keep, what it shortens, and what it summarises.
import { fairCap } from "../../core/model/tokens.ts";
import { budgetFor } from "./budgets.ts";
import { totalTokens } from "./tokens.ts";
import type { Excerpt } from "./topics.ts";
import type { Item, View } from "./view.ts";

/** What a cut message takes beyond its text: its frame and, at worst, the note on what is missing. */
const CUT_OVERHEAD = 45;
const WORTH_CLEARING = 100;
/** The tail, which is the recent messages that stay, is at most this share of the view, even if more would fit. */
const MAX_TAIL_SHARE = 0.3;

/** New instructions, which the model must read whole or not at all. Other new input may be cut. */
export function requiredInput(view: View): Item[] {
  const instructionSource = /^(user$|(hook|skill|instructions)\b)/;
  return view.items.filter((item) => item.first > view.settled && instructionSource.test(item.source));
}

/** Cuts the largest of the unread results and notices, until they fit an exchange's budget. */
export function cutsOfUnread(view: View, room: number): Excerpt[] {
  const required = new Set(requiredInput(view));
  const unread = view.items.filter((item) => item.first > view.replied && !item.block && !required.has(item));
  const budget = budgetFor("exchange", room);
  const reply = view.originals[view.replied - 1]?.tokens ?? 0;
  const cap = fairCap(
    unread.map((item) => item.tokens),
    reply < budget ? budget - reply : budget,
  );
  const tokens = Math.max(0, cap - CUT_OVERHEAD);
  return unread.flatMap((item) => (item.tokens > Math.max(cap, CUT_OVERHEAD) ? [{ ref: item.first, tokens }] : []));
}

export function resultsToClear(older: readonly Item[]): Excerpt[] {
  const results = older.filter((item) => item.source === "tool" && item.tokens > WORTH_CLEARING);
  return results.map((item) => ({ ref: item.first, tokens: 0 }));
}

/**
 * The items before the tail. The tail never begins with a result, so no call is parted from its own.
 * It holds the unread exchange if that fits at all, and as much before it as its budget allows.
 */
export function olderPart(view: View, room: number, withTail: boolean): Item[] {
  const { items, replied } = view;
  const required = new Set(requiredInput(view));
  const unreadFrom = view.originals[replied]?.source === "tool" ? replied : replied + 1;
  const tail = withTail ? Math.min(budgetFor("tail", room), totalTokens(items) * MAX_TAIL_SHARE) : 0;
  let start = items.length;
  let tokens = 0;
  for (let at = items.length - 1; at >= 0; at--) {
    const item = items[at];
    if (!item || item.block) break;
    if (!required.has(item)) tokens += item.tokens;
    if (tokens > (item.first >= unreadFrom ? budgetFor("exchange", room) : tail)) break;
    if (item.source !== "tool") start = at;
  }
  return items.slice(0, start);
}
