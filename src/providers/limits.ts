import type { Usage } from "../core/model/message.ts";
import type { Model } from "../core/model/model.ts";
import { costAt, type Facts } from "./catalogue.ts";

/** Cautious limits for a model that the catalogue does not list. */
const UNKNOWN = { window: 128_000, maxOutput: 8_192 };
/** Room for a reply is kept free in the window, so asking for all that a model can write would waste it. */
const AMPLE_OUTPUT = 32_000;

/** A model's limits and price: what the user says, or else what is listed. An unknown price stays unknown. */
export function limitsOf(own: Facts, listed: Facts): Pick<Model, "window" | "maxOutput" | "cost"> {
  const window = own.window ?? listed.window ?? UNKNOWN.window;
  // Every listed model that is new enough to have so large a window can also write at length.
  const largest = listed.maxOutput ?? ((listed.window ?? 0) >= 400_000 ? AMPLE_OUTPUT : UNKNOWN.maxOutput);
  const maxOutput = own.maxOutput ?? outputWithin(window, Math.min(largest, AMPLE_OUTPUT));
  const price = own.price ?? listed.price;
  return { window, maxOutput, ...(price && { cost: (usage: Usage) => costAt(price, usage) }) };
}

export function outputWithin(window: number, maxOutput: number): number {
  return Math.min(maxOutput, Math.ceil(window / 4));
}
