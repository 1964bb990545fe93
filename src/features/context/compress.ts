// The Compress tool: the working model replaces ranges of its view with summaries of its own.

import { estimateTokens } from "../../core/model/tokens.ts";
import { listOf } from "../../core/util/text.ts";
import { keptInstructions, pinnedText } from "./budgets.ts";
import { droppedNames } from "./dropped-names.ts";
import { nameOf } from "./messages.ts";
import { itemsIn, type Range, readRanges } from "./ranges.ts";
import { applyRewrite, firePreCompact } from "./rewrite.ts";
import { formatTokens, totalTokens } from "./tokens.ts";
import type { Block, Rewrite } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import type { Item, View } from "./view.ts";

const MAX_DROPPED_SHOWN = 12;
/** The tokens of the text that introduces a summary in the view. */
const BLOCK_OVERHEAD = 60;
const USAGE = 'Call it as {"ranges": [{"start": "m2", "end": "m9", "summary": "..."}]}.';

interface Selection {
  items: Item[];
  summary: string;
}

/** Applies the valid ranges, and reports the invalid ones. */
export async function compress(context: CompactionContext, input: unknown): Promise<string> {
  const view = context.view();
  const parsed = readRanges(input);
  const ranges = parsed.filter((range) => typeof range !== "string");
  const { selections, problems } = choose(view, ranges);
  problems.push(...parsed.filter((range) => typeof range === "string"));
  if (selections.length === 0) throw new Error(["Nothing was compressed.", ...problems, USAGE].join("\n"));

  const { block: refusal } = await firePreCompact(context, "auto");
  if (refusal !== undefined) throw new Error(`A PreCompact hook blocked this, so go on without it: ${refusal}`);

  const step = context.host.step();
  const { room } = context.meter.read(step);
  const blocks = selections.map(blockOf);
  const spans = [...blocks, ...view.items.filter((item) => item.block)];
  const kept = keptInstructions(view, spans, room);
  const rewrite: Rewrite = { method: "compress", cuts: [], blocks, kept, pinned: pinnedText(context, room) };
  await applyRewrite(context, step, "auto", () => rewrite);
  const full = `Context is now ${Math.round(context.meter.read(step).pressure * 100)}% full.`;
  return [...selections.map(report), ...problems, full].join("\n");
}

function choose(view: View, ranges: readonly Range[]): { selections: Selection[]; problems: string[] } {
  // The reply that makes this call has no results yet, so it cannot be compressed.
  const closed = view.items.filter((item) => item.last < view.replied);
  const selections: Selection[] = [];
  const problems: string[] = [];
  for (const range of ranges.toSorted((a, b) => a.first - b.first || b.last - a.last)) {
    const previous = selections.at(-1);
    const taken = previous?.items.at(-1)?.last ?? 0;
    const found = itemsIn(closed, range);
    const items = found.filter((item) => item.first > taken);
    if (found.length === 0) problems.push(outOfView(closed, range));
    else if (previous && items.length === 0) previous.summary += `\n${range.summary}`;
    else if (estimateTokens(range.summary) + BLOCK_OVERHEAD < totalTokens(items)) selections.push({ items, ...range });
    else problems.push(`${nameOf(range)} would not get smaller. Take a longer range, or write less.`);
  }
  return { selections, problems };
}

function outOfView(closed: readonly Item[], range: Range): string {
  const block = closed.find((item) => item.block && item.first <= range.last && range.first <= item.last);
  if (block) return `${nameOf(range)} is compressed already, in ${nameOf(block)}. Cover all of that to fold it again.`;
  return `${nameOf(range)} is not in view. The last ref that can be compressed is m${closed.at(-1)?.last ?? 0}.`;
}

function blockOf({ items, summary }: Selection): Block {
  const tier = 1 + Math.max(0, ...items.flatMap((item) => item.block?.tier ?? []));
  return { first: items[0]?.first ?? 0, last: items.at(-1)?.last ?? 0, tier, summary };
}

function report(selection: Selection): string {
  const block = blockOf(selection);
  const sizes = `${formatTokens(totalTokens(selection.items))} tokens to ${formatTokens(estimateTokens(block.summary))}`;
  const done = `Compressed ${nameOf(block)} (tier ${block.tier}) from ${sizes}.`;
  const dropped = droppedNames(selection.items, block.summary);
  if (dropped.length === 0) return done;
  const names = listOf(dropped, MAX_DROPPED_SHOWN);
  return `${done} Your summary leaves out: ${names}. Do not redo it: Recall still has the originals.`;
}
