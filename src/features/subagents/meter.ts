// The parent sends every request of a child. That way it knows the cost even if the child dies, and enforces the budget.
import { messageOf } from "../../core/errors.ts";
import { type Model, withStream } from "../../core/model/model.ts";
import { addToReply, emptyReply } from "../../core/model/reply.ts";
import { promptTokens, type Spending } from "../../core/model/spending.ts";
import type { SubagentContext } from "./types.ts";

export function metered(
  { host, budget }: SubagentContext,
  model: Model,
  id: string,
  onCharge: (spent: Spending) => void,
): Model {
  function charge({ usage }: Pick<Spending, "usage">) {
    if (promptTokens(usage) + usage.output_tokens === 0) return;
    const spent = { usage: { ...usage }, costUsd: model.cost?.(usage) ?? null };
    try {
      host.log.append({ type: "usage", model: model.id, purpose: `agent ${id}`, ...spent });
    } catch (error) {
      host.halt("error", messageOf(error));
    }
    onCharge(spent);
  }

  return withStream(model, async function* (request, signal) {
    const reservation = await budget?.reserve({ ...request, model }, signal);
    const reply = emptyReply();
    let settled = false;
    // An abort settles at once: a model that ignores it may never return.
    const settle = () => {
      if (settled) return;
      settled = true;
      charge(reply);
      if (reservation) budget?.settle(reservation.step, reply);
      reservation?.release();
    };
    signal.addEventListener("abort", settle);
    try {
      signal.throwIfAborted();
      const affordable = reservation ? { ...request, maxTokens: reservation.step.maxTokens } : request;
      for await (const event of model.stream(affordable, signal)) {
        addToReply(reply, event);
        yield event;
      }
    } finally {
      signal.removeEventListener("abort", settle);
      settle();
    }
  });
}
