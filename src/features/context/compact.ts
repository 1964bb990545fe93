// Making room: clear old tool output; if that gains too little, summarise; if that fails, evict.

import { messageOf } from "../../core/errors.ts";
import type { Step } from "../../core/extension.ts";
import { Halt } from "../../core/run/ending.ts";
import { tooBig } from "./breakdown.ts";
import { applyRewrite, askHooks } from "./compaction.ts";
import { clearings, cutsOfUnread, olderPart, requiredInput } from "./division.ts";
import { budgetFor, keptInstructions, pinnedText } from "./keep.ts";
import { clipToTokens, totalTokens } from "./size.ts";
import { pointersTo, summarize } from "./summary.ts";
import type { Rewrite, Trigger } from "./topics.ts";
import type { CompactionContext } from "./types.ts";
import { type Item, rewritten } from "./view.ts";

/** Clearing is enough if it brings the pressure down to this. A smaller gain would soon reset the cache again. */
const CLEARED_ENOUGH = 0.5;
/** What the shortest record of the older messages takes. */
const SMALLEST_ROOM = 400;

export interface CompactionRequest {
  trigger: Trigger;
  /** The request cannot be sent as it is. Neither a hook nor a failed summary may then stand in the way. */
  urgent: boolean;
  focus?: string;
}

/** `held` says why a compaction that was not urgent did not happen. Throws Halt when nothing could ever fit. */
export async function compact(
  scope: CompactionContext,
  step: Step,
  demand: CompactionRequest,
): Promise<{ changed: boolean; held?: string }> {
  const view = scope.view();
  const reading = scope.meter.read(step);
  const room = reading.room - totalTokens(requiredInput(view));
  if (room < SMALLEST_ROOM) {
    if (reading.used > reading.limit) throw tooBig(scope, step, requiredInput(view));
    return { changed: false, held: "the instructions and tools alone nearly fill the window" };
  }

  const cuts = cutsOfUnread(view, room);
  const cutOnly: Rewrite = { method: "clear", cuts, blocks: [], kept: view.kept, pinned: pinnedText(scope, room) };
  const older = olderPart(rewritten(view, cutOnly), room, demand.trigger !== "manual");
  const apply = async (rewrite: Rewrite) => ({
    changed: await applyRewrite(scope, step, demand.trigger, () => rewrite),
  });

  if (demand.trigger === "auto") {
    const cleared = { ...cutOnly, cuts: [...clearings(older), ...cuts] };
    const freed = view.tokens - rewritten(view, cleared).tokens;
    if (reading.pressure - freed / reading.room <= CLEARED_ENOUGH) return apply(cleared);
  }
  const onlyRecords = older.every((item) => item.block);
  if (older.length === 0 || (onlyRecords && !demand.urgent && demand.trigger === "auto")) {
    return cuts.length > 0 ? apply(cutOnly) : { changed: false };
  }
  return replace(scope, step, demand, { older, room, base: cutOnly });
}

async function replace(
  scope: CompactionContext,
  step: Step,
  demand: CompactionRequest,
  plan: { older: Item[]; room: number; base: Rewrite },
) {
  const { host } = scope;
  const { older, room, base } = plan;
  const warn = (text: string) => host.emit({ type: "notice", level: "warning", text });
  const { block, output } = await askHooks(scope, demand.trigger, demand.focus);
  if (block !== undefined && !demand.urgent) return { changed: false, held: `a PreCompact hook blocked it: ${block}` };
  if (block !== undefined) warn(`The window is full, so compaction goes ahead against a PreCompact hook: ${block}`);

  const tokens = budgetFor("summary", room);
  const span = { first: 1, last: older.at(-1)?.last ?? 1 };
  const tier = 1 + Math.max(0, ...older.flatMap((item) => item.block?.tier ?? []));
  const kept = keptInstructions(scope.view(), [span], room);
  const withBlock = (method: Rewrite["method"], text: string): Rewrite => {
    return { ...base, method, kept, blocks: [{ ...span, tier, summary: clipToTokens(text, tokens) }] };
  };
  let held: string | undefined;
  const changed = await applyRewrite(scope, step, demand.trigger, async () => {
    try {
      const focus = [demand.focus, ...output].filter(Boolean).join("\n");
      return withBlock("summary", await summarize(scope, step, older, tokens, focus));
    } catch (error) {
      if (host.signal.aborted || error instanceof Halt) throw error;
      held = `the summary failed: ${messageOf(error)}`;
      if (!demand.urgent) return undefined;
      warn(`Older messages left the view without a summary, and Recall still finds them. The cause: ${held}`);
      return withBlock("evict", pointersTo(older, tokens));
    }
  });
  return changed ? { changed } : { changed, held };
}
