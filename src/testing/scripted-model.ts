import type { Model, ModelRequest } from "../core/model/model.ts";
import { estimateTokens } from "../core/model/tokens.ts";
import { sleep } from "../core/util/abort.ts";
import { completeReply, type Reply, type Script, turnOf } from "./script.ts";

export type { Reply, Script };

export interface ScriptedModel extends Model {
  /** Every request so far. */
  readonly requests: ModelRequest[];
}

/** A model that plays a list of turns in order, or asks a function for each. It costs nothing. */
export function scriptedModel(script: Script, overrides: Partial<Omit<Model, "stream">> = {}): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    id: "scripted/model",
    window: 200_000,
    maxOutput: 8_000,
    cost: () => 0,
    ...overrides,
    requests,
    async *stream(request, signal) {
      const index = requests.push(request) - 1;
      const reply: Reply | Error = await turnOf(script, request, index);
      if (reply instanceof Error) throw reply;
      if (reply.delayMs) await sleep(reply.delayMs, signal);
      const { text, thinking, calls, usage, stopReason } = completeReply(reply, () =>
        estimateTokens(JSON.stringify(request)),
      );
      if (thinking) yield { type: "thinking", text: thinking, signature: "scripted" };
      if (text) yield { type: "text", text };
      for (const call of calls) yield { type: "tool_call", ...call };
      yield { type: "usage", usage };
      yield { type: "stop", reason: stopReason };
    },
  };
}
