// The other side of lend.ts: turns each loan back into code, which calls the process that owns it.
import * as z from "zod";
import type { Entry } from "../../core/log/log.ts";
import type { Usage } from "../../core/model/message.ts";
import { type Model, ModelError, type ModelEvent, type ModelRequest } from "../../core/model/model.ts";
import type { ToolContext } from "../../core/tools/tool.ts";
import { createChannel } from "../../core/util/channel.ts";
import type { Rpc } from "./rpc.ts";
import { REMOTE_REF, type RemoteRef } from "./serialize-options.ts";

export function deserializeOptions(value: unknown, peer: Rpc): unknown {
  if (typeof value !== "object" || value === null) return value;
  if ("loan" in value && value.loan === REMOTE_REF) return borrow(value as RemoteRef, peer);
  if (Array.isArray(value)) return value.map((inner) => deserializeOptions(inner, peer));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, deserializeOptions(inner, peer)]));
}

function borrow(loan: RemoteRef, peer: Rpc): unknown {
  const { method } = loan;
  switch (loan.kind) {
    case "function":
      return (input: unknown, context?: { signal: AbortSignal }) => peer.call(method, input, context);
    case "approver":
      return (question: unknown, signal: AbortSignal) => peer.call(method, question, { signal });
    case "summarize":
      return { summarize: ({ signal, ...request }: { signal: AbortSignal }) => peer.call(method, request, { signal }) };
    case "models":
      return async (name: string) => borrow(await peer.call(method, name), peer);
    case "store":
      return { existing: loan.existing, write: (entry: Entry) => peer.tell(method, entry) };
    case "tool": {
      const run = (input: unknown, { callId, cwd, signal, progress }: ToolContext) =>
        peer.call(method, { input, callId, cwd }, { signal, onPart: progress });
      return { ...loan.tool, schema: z.record(z.string(), z.unknown()), run };
    }
    case "model":
      return borrowModel(loan, peer);
  }
}

function borrowModel(
  { method, id, window, maxOutput, rates }: Extract<RemoteRef, { kind: "model" }>,
  peer: Rpc,
): Model {
  const keys = Object.keys(rates ?? {}) as (keyof Usage)[];
  let last: { usage: Partial<Usage>; costUsd?: number } | undefined;
  const exact = (usage: Usage) => (keys.every((key) => usage[key] === last?.usage[key]) ? last?.costUsd : undefined);

  async function* stream(request: ModelRequest, signal: AbortSignal) {
    const events = createChannel<ModelEvent>();
    const done = peer.call(method, request, { signal, onPart: events.push }).finally(events.end);
    done.catch((error) => {
      // `withWindow` does this for the session's own models, but not for one that a skill gets from the parent.
      if (error instanceof ModelError) model.window = Math.min(model.window, error.details.window ?? model.window);
    });
    for await (const event of events) {
      if (event.type === "usage") last = event;
      yield event;
    }
    await done;
  }
  const model: Model = {
    id,
    window,
    maxOutput,
    stream,
    cost: rates && ((usage) => exact(usage) ?? keys.reduce((sum, key) => sum + usage[key] * rates[key], 0)),
  };
  return model;
}
