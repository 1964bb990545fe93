import type { Entry } from "../log/log.ts";
import type { Usage } from "./message.ts";

export interface Spending {
  usage: Usage;
  /** Null once any part has an unknown price. */
  costUsd: number | null;
}

export function noUsage(): Usage {
  return { input_tokens: 0, output_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };
}

/** The size of the prompt that the provider counted, cached or not. */
export function promptTokens(usage: Usage): number {
  return usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
}

export function addSpending(a: Spending, b: Spending): Spending {
  const usage = noUsage();
  for (const key of Object.keys(usage) as (keyof Usage)[]) usage[key] = (a.usage[key] ?? 0) + (b.usage[key] ?? 0);
  const searches = (a.usage.web_search_requests ?? 0) + (b.usage.web_search_requests ?? 0);
  if (searches > 0) usage.web_search_requests = searches;
  return { usage, costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd };
}

/** What one entry cost, and on which model. */
export function chargeOf(entry: Entry): (Spending & { model: string }) | undefined {
  if (entry.type === "usage") return entry;
  if (entry.type !== "assistant") return undefined;
  return { model: entry.message.model, usage: entry.message.usage, costUsd: entry.costUsd };
}

export function spendingOf(entries: readonly Entry[]): Spending {
  const charges = entries.flatMap((entry) => chargeOf(entry) ?? []);
  return charges.reduce<Spending>(addSpending, { usage: noUsage(), costUsd: 0 });
}

export function spendingByModel(entries: readonly Entry[]): Map<string, Spending> {
  const totals = new Map<string, Spending>();
  for (const charge of entries.flatMap((entry) => chargeOf(entry) ?? [])) {
    const earlier = totals.get(charge.model);
    totals.set(charge.model, earlier ? addSpending(earlier, charge) : charge);
  }
  return totals;
}
