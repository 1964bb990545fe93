// The Compress tool: the working model replaces ranges of its view with summaries of its own.

import { estimateTokens } from "../../core/model/tokens.ts";
import { listOf } from "../../core/util/text.ts";
import { applyRewrite, askHooks } from "./compaction.ts";
import { droppedNames } from "./dropped.ts";
import { keptInstructions, pinnedText } from "./keep.ts";
import { nameOf } from "./messages.ts";
import { itemsIn, type Range, readRanges } from "./ranges.ts";
import { formatTokens, totalTokens } from "./size.ts";
import type { Block, Rewrite } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import type { Item, View } from "./view.ts";

const MAX_DROPPED_SHOWN = 12;
/** The words around a summary in the view. */
const BLOCK_OVERHEAD = 60;
const USAGE = 'Call it as {"ranges": [{"start": "m2", "end": "m9", "summary": "..."}]}.';

interface Choice {
  items: Item[];
  summary: string;
}

/** Good ranges are applied even when others beside them are not. */
export async function compress(scope: CompactionContext, input: unknown): Promise<string> {
  const view = scope.view();
  const parsed = readRanges(input);
  const { choices, problems } = choose(
    view,
    parsed.filter((range) => typeof range !== "string"),
  );
  problems.push(...parsed.filter((range) => typeof range === "string"));
  if (choices.length === 0) throw new Error(["Nothing was compressed.", ...problems, USAGE].join("\n"));

  const { block: refusal } = await askHooks(scope, "auto");
  if (refusal !== undefined) throw new Error(`A PreCompact hook blocked this, so go on without it: ${refusal}`);

  const step = scope.host.step();
  const { room } = scope.meter.read(step);
  const blocks = choices.map(blockOf);
  const spans = [...blocks, ...view.items.filter((item) => item.block)];
  const kept = keptInstructions(view, spans, room);
  const rewrite: Rewrite = { method: "compress", cuts: [], blocks, kept, pinned: pinnedText(scope, room) };
  await applyRewrite(scope, step, "auto", () => rewrite);
  const full = `Context is now ${Math.round(scope.meter.read(step).pressure * 100)}% full.`;
  return [...choices.map(report), ...problems, full].join("\n");
}

function choose(view: View, ranges: readonly Range[]): { choices: Choice[]; problems: string[] } {
  // The reply that makes this call is still open, so it cannot be taken.
  const closed = view.items.filter((item) => item.last < view.replied);
  const choices: Choice[] = [];
  const problems: string[] = [];
  for (const range of ranges.toSorted((a, b) => a.first - b.first || b.last - a.last)) {
    const previous = choices.at(-1);
    const taken = previous?.items.at(-1)?.last ?? 0;
    const found = itemsIn(closed, range);
    const items = found.filter((item) => item.first > taken);
    if (found.length === 0) problems.push(outOfView(closed, range));
    else if (previous && items.length === 0) previous.summary += `\n${range.summary}`;
    else if (estimateTokens(range.summary) + BLOCK_OVERHEAD < totalTokens(items)) choices.push({ items, ...range });
    else problems.push(`${nameOf(range)} would not get smaller. Take a longer range, or write less.`);
  }
  return { choices, problems };
}

function outOfView(closed: readonly Item[], range: Range): string {
  const block = closed.find((item) => item.block && item.first <= range.last && range.first <= item.last);
  if (block) return `${nameOf(range)} is compressed already, in ${nameOf(block)}. Cover all of that to fold it again.`;
  return `${nameOf(range)} is not in view. The last ref that can be compressed is m${closed.at(-1)?.last ?? 0}.`;
}

function blockOf({ items, summary }: Choice): Block {
  const tier = 1 + Math.max(0, ...items.flatMap((item) => item.block?.tier ?? []));
  return { first: items[0]?.first ?? 0, last: items.at(-1)?.last ?? 0, tier, summary };
}

function report(choice: Choice): string {
  const block = blockOf(choice);
  const sizes = `${formatTokens(totalTokens(choice.items))} tokens to ${formatTokens(estimateTokens(block.summary))}`;
  const done = `Compressed ${nameOf(block)} (tier ${block.tier}) from ${sizes}.`;
  const dropped = droppedNames(choice.items, block.summary);
  if (dropped.length === 0) return done;
  const names = listOf(dropped, MAX_DROPPED_SHOWN);
  return `${done} Your summary leaves out: ${names}. Do not redo it: Recall still has the originals.`;
}
