// How many tokens each part of the view may take, and which instructions survive a compaction.

import { clipToTokens } from "./tokens.ts";
import type { Excerpt, Span } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import { covers, type Item, type View } from "./view.ts";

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
