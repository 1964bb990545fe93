// Which models can search the web through their provider, and what a search costs.
import type { Model } from "../core/model/model.ts";
import { generationOf } from "./family.ts";
import type { Endpoint } from "./wire.ts";

/** US dollars for each search that the provider counts. Undefined if it has no search for this model. */
function feeOf({ provider, wire }: Endpoint, name: string): number | undefined {
  // Bedrock has no search. A provider from the settings only shares an API, so it may have none.
  if (wire === "anthropic" && ["anthropic", "vertex", "foundry"].includes(provider)) {
    return /claude/.test(name) ? 0.01 : undefined;
  }
  if (wire === "openai" && provider === "openai") return /^(gpt-(4o|4\.1|[5-9])|o[34])/.test(name) ? 0.01 : undefined;
  if (wire !== "google" || provider !== "google" || !name.startsWith("gemini-")) return undefined;
  return isBeforeGemini3(name) ? 0.035 : 0.014;
}

export function isBeforeGemini3(name: string): boolean {
  const generation = generationOf("gemini", name);
  return generation > 0 && generation < 3;
}

type Limits = Pick<Model, "window" | "maxOutput" | "cost" | "searchesWeb">;

/** Marks a model that can search, and adds the fees to the price of its tokens. */
export function withWebSearch(endpoint: Endpoint, name: string, limits: Limits): Limits {
  const fee = feeOf(endpoint, name);
  if (fee === undefined) return limits;
  const { cost } = limits;
  const withFees: Model["cost"] = cost && ((usage) => cost(usage) + fee * (usage.web_search_requests ?? 0));
  return { ...limits, searchesWeb: true, cost: withFees };
}
