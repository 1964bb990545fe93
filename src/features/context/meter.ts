// How full the window is: the provider's last count, plus an estimate of what came since.

import { emitWarning, type Host, type Step } from "../../core/extension.ts";
import { flatBlocks } from "../../core/model/message.ts";
import type { JsonSchema, ToolSpec } from "../../core/model/model.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import { formatTokens, sum, tokensOfBlock } from "./tokens.ts";
import type { ProviderCount, View } from "./view.ts";

/** Shares of the window: kept free for the reply, and for errors of the estimate. */
const REPLY_SHARE = 1 / 8;
const MARGIN_SHARE = 0.04;
/** Bounds on the provider's count divided by our estimate. No known tokenizer lies outside them. */
const MIN_SCALE = 0.6;
const MAX_SCALE = 2;
/** A count below this share of the estimate suggests that the server truncated the prompt. */
const TRUNCATED_BELOW = 0.4;
/** No model has a smaller window. A smaller count is a server's placeholder, not a sign of truncation. */
const SMALLEST_WINDOW = 1_000;
/** A refusal of a smaller request than this is not taken as a measure of the window. */
const SMALLEST_GUESS = 8_000;

export interface ContextUsage {
  /** In the provider's tokens. */
  window: number;
  /** The most that a request may hold. */
  limit: number;
  /** The system prompt and the tools. */
  fixed: number;
  used: number;
  /** Provider's tokens for each estimated one, taken as 1 at least. */
  scale: number;
  /** What the limit leaves for messages, in estimated tokens. Every budget is a share of this. */
  room: number;
  /** The share of that room which is in use. */
  pressure: number;
}

export type Meter = ReturnType<typeof createMeter>;

export function createMeter(host: Host, currentView: () => View) {
  const scales = new Map<string, number>();
  const guessedWindows = new Map<string, number>();
  const schemaTokens = new WeakMap<JsonSchema, number>();
  let calibratedWith: ProviderCount | undefined;
  let anchor: (ProviderCount & { fixed: number }) | undefined;
  let warned = false;

  /** Cached by schema, because extensions copy the spec each turn and keep its schema object. */
  function tokensOfTool({ name, description, input_schema }: ToolSpec): number {
    const tokens = schemaTokens.get(input_schema) ?? tokensOfSpec({ name: "", description: "", input_schema });
    schemaTokens.set(input_schema, tokens);
    return tokens + estimateTokens(name + description);
  }

  function calibrate(view: View, fixed: number): void {
    const { count } = view;
    // A rewind can leave the conversation without a reply.
    if (!count) anchor = undefined;
    if (!count || count === calibratedWith) return;
    calibratedWith = count;
    const estimate = fixed + count.viewTokens;
    if (count.reported >= estimate * TRUNCATED_BELOW) {
      anchor = { ...count, fixed };
      scales.set(count.model, Math.min(MAX_SCALE, Math.max(MIN_SCALE, count.reported / estimate)));
    } else if (!warned && looksTruncated(view, count.reported, estimate)) {
      warned = true;
      emitWarning(host, truncationWarning(count, estimate));
    }
  }

  function read(step: Step): ContextUsage {
    const view = currentView();
    const { id, maxOutput } = step.model;
    const estimate = estimateTokens(step.system) + sum(step.tools.map(tokensOfTool));
    calibrate(view, estimate);
    const measuredScale = scales.get(id) ?? 1;
    const scale = Math.max(1, measuredScale);
    const fixed = estimate * measuredScale;
    const used =
      anchor?.model === id && anchor.rewrites === view.rewrites
        ? anchor.reported + (view.tokens - anchor.viewTokens + estimate - anchor.fixed) * scale
        : fixed + view.tokens * scale;
    const window = Math.min(step.model.window, guessedWindows.get(id) ?? Infinity);
    const limit = window * (1 - MARGIN_SHARE) - Math.min(step.maxTokens ?? maxOutput, window * REPLY_SHARE);
    const room = Math.floor((limit - fixed) / scale);
    const pressure = (used - fixed) / Math.max(1, limit - fixed);
    return { window, limit: Math.floor(limit), fixed: Math.ceil(fixed), used: Math.ceil(used), scale, room, pressure };
  }

  /** Guesses the window after an overflow error that states none. A stated window is applied to the Model itself. */
  function refused(step: Step): void {
    const { used, fixed } = read(step);
    if (used > Math.max(SMALLEST_GUESS, 2 * fixed)) guessedWindows.set(step.model.id, used);
  }

  return { read, refused };
}

export function tokensOfSpec(spec: ToolSpec): number {
  return estimateTokens(JSON.stringify(spec));
}

/**
 * A lower `maxTokens`, when the usual one would not fit beside the input: some servers count both.
 * It is halved rather than fitted exactly: the thinking budget derives from it, and each change invalidates the cache.
 */
export function outputAllowance(step: Step, { window, limit, used }: ContextUsage): Pick<Step, "maxTokens"> {
  const margin = window * MARGIN_SHARE;
  const reserved = Math.floor(window - margin - limit);
  const free = window - 2 * margin - used;
  let maxTokens = step.maxTokens ?? step.model.maxOutput;
  if (maxTokens <= Math.max(free, reserved)) return {};
  while (maxTokens > Math.max(free, reserved)) maxTokens = Math.floor(maxTokens / 2);
  return { maxTokens: Math.max(maxTokens, reserved) };
}

/** Providers drop old thinking and price images and PDFs as they like, so none counts as missing. */
function looksTruncated(view: View, reported: number, estimate: number): boolean {
  if (reported < SMALLEST_WINDOW) return false;
  const uncertain = flatBlocks(view.items.map((item) => item.message)).filter(
    (block) => block.type === "thinking" || block.type === "image" || block.type === "document",
  );
  return reported < (estimate - sum(uncertain.map(tokensOfBlock))) * TRUNCATED_BELOW;
}

function truncationWarning({ model, reported }: ProviderCount, estimate: number): string {
  return (
    `${model} counted ${formatTokens(reported)} tokens of a request of about ${formatTokens(estimate)}: the server ` +
    "may be truncating prompts. Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), " +
    "or give its real window with --context-window."
  );
}
