// Making room: clear old tool output; if that gains too little, summarise; if that fails, evict.

import { messageOf } from "../../core/errors.ts";
import { emitWarning, type Step } from "../../core/extension.ts";
import { Halt } from "../../core/run/ending.ts";
import { overflowError } from "./breakdown.ts";
import { applyRewrite, blockOf, firePreCompact } from "./rewrite.ts";
import {
  budgetFor,
  cutsOfUnread,
  keptInstructions,
  olderPart,
  pinnedText,
  requiredInput,
  resultsToClear,
} from "./select.ts";
import { pointersTo, summarize } from "./summary.ts";
import { clipToTokens, totalTokens } from "./tokens.ts";
import type { Rewrite, Trigger } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import { type Item, rewritten } from "./view.ts";

/** Clearing is enough if it brings the pressure down to this. Otherwise the next compaction would come too soon. */
const CLEARED_ENOUGH = 0.5;
/** The tokens that the shortest useful summary needs. */
const SMALLEST_ROOM = 400;

export interface CompactionRequest {
  trigger: Trigger;
  /** The request cannot be sent as it is. Neither a hook nor a failed summary may then stand in the way. */
  urgent: boolean;
  focus?: string;
}

/** Throws Halt if the request cannot be made to fit. Only a compaction that is not urgent can be postponed. */
export async function compact(
  context: CompactionContext,
  step: Step,
  request: CompactionRequest,
): Promise<{ changed: boolean; postponedBecause?: string }> {
  const view = context.view();
  const usage = context.meter.read(step);
  const room = usage.room - totalTokens(requiredInput(view));
  if (room < SMALLEST_ROOM) {
    if (usage.used > usage.limit) throw overflowError(context, step, requiredInput(view));
    return { changed: false, postponedBecause: "the instructions and tools alone nearly fill the window" };
  }

  const cuts = cutsOfUnread(view, room);
  const cutOnly: Rewrite = { method: "clear", cuts, blocks: [], kept: view.kept, pinned: pinnedText(context, room) };
  const older = olderPart(rewritten(view, cutOnly), room, request.trigger !== "manual");
  const apply = async (rewrite: Rewrite) => ({
    changed: await applyRewrite(context, step, request.trigger, () => rewrite),
  });

  if (request.trigger === "auto") {
    const cleared = { ...cutOnly, cuts: [...resultsToClear(older), ...cuts] };
    const freed = view.tokens - rewritten(view, cleared).tokens;
    if (usage.pressure - freed / usage.room <= CLEARED_ENOUGH) return apply(cleared);
  }
  const onlySummaries = older.every((item) => item.block);
  if (older.length === 0 || (onlySummaries && !request.urgent && request.trigger === "auto")) {
    return cuts.length > 0 ? apply(cutOnly) : { changed: false };
  }
  return replace(context, step, request, { older, room, base: cutOnly });
}

async function replace(
  context: CompactionContext,
  step: Step,
  request: CompactionRequest,
  { older, room, base }: { older: Item[]; room: number; base: Rewrite },
) {
  const { host } = context;
  const warn = (text: string) => emitWarning(host, text);
  const { block, output } = await firePreCompact(context, request.trigger, request.focus);
  if (block !== undefined && !request.urgent)
    return { changed: false, postponedBecause: `a PreCompact hook blocked it: ${block}` };
  if (block !== undefined) warn(`The window is full, so compaction goes ahead against a PreCompact hook: ${block}`);

  const tokens = budgetFor("summary", room);
  const span = blockOf(older, "");
  const kept = keptInstructions(context.view(), [span], room);
  const withBlock = (method: Rewrite["method"], text: string): Rewrite => {
    return { ...base, method, kept, blocks: [{ ...span, summary: clipToTokens(text, tokens) }] };
  };
  let postponedBecause: string | undefined;
  const changed = await applyRewrite(context, step, request.trigger, async () => {
    try {
      const focus = [request.focus, ...output].filter(Boolean).join("\n");
      return withBlock("summary", await summarize(context, step, older, tokens, focus));
    } catch (error) {
      if (host.signal.aborted || error instanceof Halt) throw error;
      postponedBecause = `the summary failed: ${messageOf(error)}`;
      if (!request.urgent) return undefined;
      warn(
        `Older messages left the view without a summary, and Recall still finds them. The cause: ${postponedBecause}`,
      );
      return withBlock("evict", pointersTo(older, tokens));
    }
  });
  return changed ? { changed } : { changed, postponedBecause };
}
