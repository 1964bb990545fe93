// Compacts before a request that is nearly too large, and again if the server refuses it as too large.

import { emitWarning, type Step } from "../../core/extension.ts";
import type { AssistantMessage } from "../../core/model/message.ts";
import { ModelError } from "../../core/model/model.ts";
import { Halt } from "../../core/run/ending.ts";
import type { CompactionRequest } from "./compact.ts";
import { formatTokens, totalTokens } from "./tokens.ts";
import { COMPACT_AT, type CompactionContext } from "./types.ts";

const MAX_OVERFLOW_RETRIES = 3;
/** A compaction thrashes if, within SOON_IN_TURNS, hooks and features fill REFILLED_SHARE of the room again. */
const MAX_THRASHES = 3;
const REFILLED_SHARE = 0.4;
const SOON_IN_TURNS = 2;

export function createAutoCompactor(context: CompactionContext, compacts: boolean) {
  const { host, meter } = context;
  /** After a hook's block or a failed summary, the next try waits until the request does not fit. */
  let waiting = false;
  let thrashes = 0;
  let compactedAt: number | undefined;

  async function compact(step: Step, request: CompactionRequest): Promise<boolean> {
    const { changed, postponedBecause } = await (await import("./compact.ts")).compact(context, step, request);
    waiting = postponedBecause !== undefined;
    if (postponedBecause) emitWarning(host, `Compaction is put off, because ${postponedBecause}`);
    if (changed) compactedAt = context.view().originals.length;
    return changed;
  }

  async function stopIfThrashing(step: Step, room: number): Promise<void> {
    const since = compactedAt === undefined ? [] : context.view().originals.slice(compactedAt);
    const injected = since.filter(({ source }) => !["user", "assistant", "tool"].includes(source));
    const soon = since.filter(({ source }) => source === "assistant").length <= SOON_IN_TURNS;
    thrashes = soon && totalTokens(injected) > room * REFILLED_SHARE ? thrashes + 1 : 0;
    if (thrashes < MAX_THRASHES) return;
    const { overflowError } = await import("./breakdown.ts");
    throw overflowError(context, step, injected, `${MAX_THRASHES} compactions in a row gained no room`);
  }

  async function makeRoom(step: Step): Promise<void> {
    const { used, limit, window, pressure, room } = meter.read(step);
    const urgent = used > limit;
    if (compacts && (urgent || (pressure > COMPACT_AT && !waiting))) {
      await stopIfThrashing(step, room);
      await compact(step, { trigger: "auto", urgent });
      const spare = limit - meter.read(step).used;
      if (spare < 0) throw (await import("./breakdown.ts")).overflowError(context, step, context.view().items);
      // Context that hooks add after a compaction must reach this request. It gets half, as the estimate may be low.
      host.deliverContext(spare / 2);
    } else if (urgent) {
      const sizes = `about ${formatTokens(used)} tokens, and the window of ${step.model.id} is ${formatTokens(window)}`;
      throw new Halt("overflow", `The request leaves no room for a reply: it has ${sizes}. Compaction is off.`);
    }
  }

  /** Handles an overflow error, and returns whether to retry. `before` is the window that the request assumed. */
  async function recover(step: Step, error: ModelError, before: number): Promise<boolean> {
    if (!error.details.window) meter.refused(step);
    const { window, used, limit } = meter.read(step);
    const changed = compacts && (await compact(step, { trigger: "overflow", urgent: true }));
    // With nothing to remove, a smaller window still lowers the allowance for the reply.
    return changed || (window < before && used <= limit);
  }

  return {
    /** Makes the view fit `step`, and calls `send` until the server takes the request. */
    async send(step: Step, send: () => Promise<AssistantMessage>) {
      await makeRoom(step);
      for (let retries = 0; ; retries++) {
        const { window } = meter.read(step);
        try {
          return await send();
        } catch (error) {
          const overflow = error instanceof ModelError && error.kind === "overflow";
          if (!overflow || retries === MAX_OVERFLOW_RETRIES || !(await recover(step, error, window))) throw error;
        }
      }
    },
    runEnded() {
      thrashes = 0;
    },
  };
}
