import type { Entry } from "../core/log/log.ts";
import { promptTokens, type Spending, spendingByModel, spendingOf } from "../core/model/spending.ts";
import { withCommas } from "../core/util/format.ts";

/** What `/cost` prints: the whole session, and then each model. */
export function costReport(entries: readonly Entry[]): string {
  const models = [...spendingByModel(entries)].map(([model, spending]) => `  ${model}: ${describe(spending)}`);
  return [`Total: ${describe(spendingOf(entries))}`, ...models].join("\n");
}

function describe({ usage, costUsd }: Spending): string {
  const input = promptTokens(usage);
  const cost = costUsd === null ? "price unknown" : `$${costUsd.toFixed(4)}`;
  const hitRate = input === 0 ? 0 : Math.round((100 * usage.cache_read_input_tokens) / input);
  return `${cost}, ${withCommas(input)} tokens in, ${withCommas(usage.output_tokens)} out, cache hit rate ${hitRate}%`;
}
