// Claude Code states its cost only in its result, so one that is stopped is priced from the counts in its stream.
import * as z from "zod";
import type { Usage } from "../../../core/model/message.ts";
import { noUsage } from "../../../core/model/spending.ts";
import aliases from "../../../providers/catalogue/aliases.json" with { type: "json" };
import { costAt, lookUp } from "../../../providers/catalogue.ts";
import { jsonLine } from "../program.ts";

const Counts = z.record(z.string(), z.unknown());
const Message = z.object({ id: z.string(), model: z.string(), usage: Counts });
const Line = z.object({
  parent_tool_use_id: z.string().nullish(),
  message: Message.optional(),
  event: z.object({ message: Message.optional(), usage: Counts.optional() }).optional(),
});

export function createMeter() {
  const replies = new Map<string, { model: string; usage: Usage }>();
  /** A reply's last counts come without its id, so each agent's newest reply is kept. */
  const newest = new Map<string, Usage>();
  return {
    /** Returns whether the line held counts. */
    read(written: string): boolean {
      const line = written.includes('"usage"') ? jsonLine(Line, written) : undefined;
      if (!line) return false;
      const message = line.message ?? line.event?.message;
      const agent = line.parent_tool_use_id ?? "";
      if (message && !replies.has(message.id)) {
        const usage = noUsage();
        replies.set(message.id, { model: message.model, usage });
        newest.set(agent, usage);
      }
      const usage = message ? replies.get(message.id)?.usage : newest.get(agent);
      const counts = message?.usage ?? line.event?.usage ?? {};
      if (!usage) return false;
      for (const key of Object.keys(usage) as (keyof Usage)[])
        usage[key] = Math.max(usage[key] ?? 0, Number(counts[key]) || 0);
      return true;
    },
    /** Null if a model's price is unknown. */
    async cost(): Promise<number | null> {
      let sum = 0;
      // Its own notices come as replies of the model "<synthetic>".
      for (const { model, usage } of [...replies.values()].filter(({ model }) => !model.startsWith("<"))) {
        const price = await priceOf(model);
        if (!price) return null;
        sum += costAt(price, usage);
      }
      return sum;
    },
  };
}

/** Claude Code is often newer than our catalogue. The newest known model of the family is then the best guess. */
async function priceOf(model: string) {
  const family = (["opus", "sonnet", "haiku"] as const).find((name) => model.includes(name));
  return (await lookUp("anthropic", model)).price ?? (family && (await lookUp("anthropic", aliases[family])).price);
}
