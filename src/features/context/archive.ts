// The archive strategy: the model compresses its own history, and is reminded to as the window fills.
import * as z from "zod";
import { estimateTokens } from "../../core/model/tokens.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import { nameOf } from "./messages.ts";
import { olderPart } from "./select.ts";
import { formatTokens, sum, totalTokens } from "./tokens.ts";
import { COMPACT_AT, type CompactionContext } from "./types.ts";
import type { Item } from "./view.ts";

const SYSTEM = `Messages and tool results begin with a ref such as [m12]. The harness adds these; never write them in a reply.
When the harness says that context is filling, call Compress on ranges that you have finished with. \
Your summary replaces the range, so keep goals, decisions and their reasons, exact paths, names and errors, \
and what is still open. The user's words are kept for you, and Recall gets any original text back.`;

const NUDGES = [
  { pressure: 0.55, advice: "When you reach a good point, Compress what you have finished with." },
  { pressure: 0.68, advice: "Compress finished work with your next reply; other calls can go beside it." },
  { pressure: 0.78, advice: "Compress now, or the harness will soon summarise for you." },
];
/** As a share of the room. Compressing less is not worth the prompt cache that it invalidates. */
const WORTH_COMPRESSING = 0.15;
/** When summaries take more of the room than this, the model is told to merge them. */
const FOLD_AT = 0.2;
const MAX_BLOCKS = 8;

export function createArchive(context: CompactionContext) {
  let withdraw: (() => boolean) | undefined;
  let given = { level: -1, rewrites: 0 };
  return {
    system: SYSTEM,
    tool: compressTool(context),
    /** Pushes a reminder if the pressure has reached a new level. It is logged, so the prompt cache stays valid. */
    nudge() {
      const view = context.view();
      const { pressure, room } = context.meter.read(context.host.step());
      const level = NUDGES.findLastIndex((nudge) => pressure >= nudge.pressure);
      if (view.rewrites !== given.rewrites) given = { level: -1, rewrites: view.rewrites };
      // A reminder that comes with a compaction would be out of date by the time it is read.
      if (level <= given.level || pressure > COMPACT_AT) return;
      const older = olderPart({ ...view, items: view.items.filter((item) => !item.block) }, room, true);
      const suggestion = suggest(older, view.items, room);
      if (!suggestion) return;
      given.level = level;
      withdraw?.();
      const content = `Context is ${Math.round(pressure * 100)}% full. ${NUDGES[level]?.advice} ${suggestion}`;
      withdraw = context.host.inbox.push({ source: "context", content, passive: true });
    },
  };
}

function suggest(older: readonly Item[], items: readonly Item[], room: number): string | undefined {
  const last = older.at(-1)?.last ?? 0;
  const blocks = items.filter((item) => item.block);
  const afterBlocks = older.filter((item) => item.first > (blocks.at(-1)?.last ?? 0));
  const describe = (range: readonly Item[]) => {
    const name = nameOf({ first: range[0]?.first ?? 1, last: range.at(-1)?.last ?? 1 });
    return `Suggested: ${name}, ${formatTokens(totalTokens(range))} tokens`;
  };
  const summaries = sum(blocks.map(({ block }) => estimateTokens(block?.summary ?? "")));
  const crowded = blocks.length >= MAX_BLOCKS || summaries > room * FOLD_AT;
  if (!crowded && totalTokens(afterBlocks) >= room * WORTH_COMPRESSING) return `${describe(afterBlocks)}.`;
  const all = items.filter((item) => item.block || item.last <= last);
  if (!crowded && totalTokens(older) < room * WORTH_COMPRESSING) return undefined;
  return `${describe(all)}. That folds your earlier summaries into one: keep only their outcomes and lasting decisions.`;
}

function compressTool(context: CompactionContext): Tool {
  const text = { type: "string" };
  const range = { type: "object", properties: { start: text, end: text, summary: text } };
  return defineTool({
    name: "Compress",
    description:
      "Replaces ranges of earlier messages with your summaries. start and end are refs such as m12, both included. " +
      "A range that covers earlier summaries folds them into the new one.",
    // The model is shown the strict shape, and anything that can be read as it is accepted.
    schema: z.looseObject({}),
    jsonSchema: {
      type: "object",
      properties: { ranges: { type: "array", items: { ...range, required: ["start", "end", "summary"] } } },
      required: ["ranges"],
    },
    effect: "session",
    neverWrites: true,
    servesHarness: true,
    run: async (input) => (await import("./compress.ts")).compress(context, input),
  });
}
