// Selects what a compaction must keep, what it shortens, and what it summarises.

import { fairCap } from "../../core/model/tokens.ts";
import { clipToTokens, totalTokens } from "./tokens.ts";
import type { Excerpt, Span } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import { covers, type Item, type View } from "./view.ts";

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

// How many tokens each part of the view may take, and which instructions survive a compaction.

/** Each budget is a share of the room, up to a ceiling in tokens. */
const BUDGETS = {
  /** The last reply and its results, which the model has yet to read. */
  exchange: { share: 0.35, ceiling: Infinity },
  /** Recent messages that a compaction leaves alone. */
  tail: { share: 0.2, ceiling: 60_000 },
  instructions: { share: 0.22, ceiling: 50_000 },
  summary: { share: 0.12, ceiling: 8_000 },
  pinned: { share: 0.08, ceiling: 10_000 },
  /** One answer of Recall. Less than an exchange, so that a page is not cut again. */
  page: { share: 0.25, ceiling: 6_000 },
};
/** The ref in front of a kept message. */
const LABEL_TOKENS = 6;
const SMALLEST_EXCERPT = 100;

export function budgetFor(part: keyof typeof BUDGETS, room: number): number {
  return Math.floor(Math.min(room * BUDGETS[part].share, BUDGETS[part].ceiling));
}

/**
 * Chooses the instructions inside `spans` that stay. First come the latest prompt, the first prompt
 * and each skill, which are cut rather than dropped; then the user's other words, newest first.
 */
export function keptInstructions(view: View, spans: readonly Span[], room: number): Excerpt[] {
  const prompts = view.instructions.filter((item) => item.source === "user");
  const skills = new Map(view.instructions.flatMap((item) => (item.source === "user" ? [] : [[item.source, item]])));
  const inside = (item: Item | undefined): item is Item => !!item && spans.some((span) => covers(span, item.first));
  const essential = new Set([prompts.at(-1), prompts[0], ...[...skills.values()].reverse()].filter(inside));
  const others = prompts.filter((item) => inside(item) && !essential.has(item)).reverse();

  const kept: Excerpt[] = [];
  let left = budgetFor("instructions", room);
  const keepWhole = ({ first, tokens }: Item) => {
    if (tokens + LABEL_TOKENS > left) return false;
    left -= tokens + LABEL_TOKENS;
    kept.push({ ref: first });
    return true;
  };
  const tooLong = [...essential].filter((item) => !keepWhole(item));
  for (const { first } of tooLong) {
    // Half, so that one pasted log does not crowd out every short rule that the user gave.
    const tokens = Math.floor(left / 2);
    if (tokens < SMALLEST_EXCERPT) break;
    left -= tokens + LABEL_TOKENS;
    kept.push({ ref: first, tokens });
  }
  for (const item of others) keepWhole(item);
  return kept.sort((a, b) => a.ref - b.ref);
}

export function pinnedText({ services }: CompactionContext, room: number): string {
  return clipToTokens(services.pinned().join("\n\n"), budgetFor("pinned", room));
}
