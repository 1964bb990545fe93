import type { Usage } from "../core/model/message.ts";
import type { Model } from "../core/model/model.ts";
import { promptTokens } from "../core/model/spending.ts";
import { newestOfFamily, vendorName } from "./family.ts";
import { vendorOf } from "./names.ts";

/** US dollars per million tokens. A cache rate that is not given is the input rate. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** What a whole request costs once its prompt has more than `above` tokens. */
  long?: { above: number; price: Price };
}

export interface ModelInfo {
  window?: number;
  maxOutput?: number;
  price?: Price;
}

type Rates = [input: number, output: number, cacheRead: number, cacheWrite: number];
/** As scripts/catalogue.mjs writes it. A limit of 0 is unknown. */
type Row = [pattern: string, window: number, maxOutput: number, rates?: Rates, above?: number, longRates?: Rates];

const TABLES = new Map<string, () => Promise<{ default: unknown }>>([
  ["anthropic", () => import("./catalogue/anthropic.json", { with: { type: "json" } })],
  ["openai", () => import("./catalogue/openai.json", { with: { type: "json" } })],
  ["google", () => import("./catalogue/google.json", { with: { type: "json" } })],
  ["openrouter", () => import("./catalogue/openrouter.json", { with: { type: "json" } })],
]);

/** What is known of a provider's model. Only that provider's table is loaded. */
export async function lookUp(provider: string, name: string): Promise<ModelInfo> {
  const table = await TABLES.get(provider === "openai-chat" ? "openai" : provider)?.();
  const row = ((table?.default ?? []) as Row[]).find(([pattern]) => new RegExp(`^(?:${pattern})`, "i").test(name));
  if (!row) return {};
  const [, window, maxOutput, rates, above, longRates] = row;
  const long = above && longRates ? { above, price: priceOf(longRates) } : undefined;
  return {
    window: window || undefined,
    maxOutput: maxOutput || undefined,
    price: rates && { ...priceOf(rates), long },
  };
}

/**
 * What is known of a model at any provider. It has its vendor's limits everywhere, and if it is not listed, those of
 * the newest of its family. A price is never borrowed: a budget that rested on a guess would be no ceiling.
 */
export async function factsOf(provider: string, name: string): Promise<ModelInfo & { borrowedFrom?: string }> {
  const bare = vendorName(name);
  const vendor = vendorOf(bare) ?? "";
  const [here, atVendor] = await Promise.all([lookUp(provider, name), lookUp(vendor, bare)]);
  const borrowedFrom = (here.window ?? atVendor.window) ? undefined : newestOfFamily(name);
  const limits = borrowedFrom ? await lookUp(vendor, borrowedFrom) : atVendor;
  return {
    window: here.window ?? limits.window,
    maxOutput: here.maxOutput ?? limits.maxOutput,
    price: here.price,
    borrowedFrom,
  };
}

function priceOf([input, output, cacheRead, cacheWrite]: Rates): Price {
  return { input, output, cacheRead, cacheWrite };
}

export function costAt(price: Price, usage: Usage): number {
  if (price.long && promptTokens(usage) > price.long.above) return costAt(price.long.price, usage);
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  const cached = usage.cache_read_input_tokens * cacheRead + usage.cache_creation_input_tokens * cacheWrite;
  return (usage.input_tokens * input + usage.output_tokens * output + cached) / 1e6;
}

/** Cautious limits for a model that the catalogue does not list. */
const UNKNOWN = { window: 128_000, maxOutput: 8_192 };
/** Room for a reply is kept free in the window, so asking for all that a model can write would waste it. */
const AMPLE_OUTPUT = 32_000;

/** A model's limits and price: what the user says, or else what is listed. An unknown price stays unknown. */
export function limitsOf(own: ModelInfo, listed: ModelInfo): Pick<Model, "window" | "maxOutput" | "cost"> {
  const window = own.window ?? listed.window ?? UNKNOWN.window;
  // Every listed model that is new enough to have so large a window can also write at length.
  const largest = listed.maxOutput ?? ((listed.window ?? 0) >= 400_000 ? AMPLE_OUTPUT : UNKNOWN.maxOutput);
  const maxOutput = own.maxOutput ?? outputWithin(window, Math.min(largest, AMPLE_OUTPUT));
  const price = own.price ?? listed.price;
  return { window, maxOutput, ...(price && { cost: (usage: Usage) => costAt(price, usage) }) };
}

/** How far the output limit may be raised. One that the user gives stays as it is. */
export function largestOutputOf(own: ModelInfo, listed: ModelInfo): number {
  const { window, maxOutput } = limitsOf(own, listed);
  return own.maxOutput ?? outputWithin(window, listed.maxOutput ?? Math.max(AMPLE_OUTPUT, 2 * maxOutput));
}

export function outputWithin(window: number, maxOutput: number): number {
  return Math.min(maxOutput, Math.ceil(window / 4));
}
