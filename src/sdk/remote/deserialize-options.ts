// The reverse of serialize-options.ts: turns each RemoteRef into a proxy that calls the process which holds the code.
import * as z from "zod";
import type { Entry } from "../../core/log/log.ts";
import type { Usage } from "../../core/model/message.ts";
import { type Model, ModelError, type ModelEvent, type ModelRequest } from "../../core/model/model.ts";
import type { ToolContext } from "../../core/tools/tool.ts";
import { createChannel } from "../../core/util/channel.ts";
import type { Rpc } from "./rpc.ts";
import { REMOTE_REF, type RemoteRef } from "./serialize-options.ts";

export function deserializeOptions(value: unknown, rpc: Rpc): unknown {
  if (typeof value !== "object" || value === null) return value;
  if ("marker" in value && value.marker === REMOTE_REF) return proxyFor(value as RemoteRef, rpc);
  if (Array.isArray(value)) return value.map((inner) => deserializeOptions(inner, rpc));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, deserializeOptions(inner, rpc)]));
}

function proxyFor(ref: RemoteRef, rpc: Rpc): unknown {
  const { method } = ref;
  switch (ref.kind) {
    case "function":
      return (input: unknown, context?: { signal: AbortSignal }) => rpc.request(method, input, context);
    case "approver":
      return (question: unknown, signal: AbortSignal) => rpc.request(method, question, { signal });
    case "summarize":
      return {
        summarize: ({ signal, ...request }: { signal: AbortSignal }) => rpc.request(method, request, { signal }),
      };
    case "models":
      return async (name: string) => proxyFor(await rpc.request(method, name), rpc);
    case "store":
      return { existing: ref.existing, write: (entry: Entry) => rpc.notify(method, entry) };
    case "tool": {
      const run = (input: unknown, { callId, cwd, signal, progress }: ToolContext) =>
        rpc.request(method, { input, callId, cwd }, { signal, onProgress: progress });
      return { ...ref.tool, schema: z.record(z.string(), z.unknown()), run };
    }
    case "model":
      return modelProxy(ref, rpc);
  }
}

function modelProxy({ method, id, window, maxOutput, rates }: Extract<RemoteRef, { kind: "model" }>, rpc: Rpc): Model {
  const keys = Object.keys(rates ?? {}) as (keyof Usage)[];
  let last: { usage: Partial<Usage>; costUsd?: number } | undefined;
  const reportedCost = (usage: Usage) =>
    keys.every((key) => usage[key] === last?.usage[key]) ? last?.costUsd : undefined;

  async function* stream(request: ModelRequest, signal: AbortSignal) {
    const events = createChannel<ModelEvent>();
    const done = rpc.request(method, request, { signal, onProgress: events.push }).finally(events.end);
    done.catch((error) => {
      // Learn the real window from an overflow. A model that a skill gets from the parent has no `withWindow` to do it.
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
    cost: rates && ((usage) => reportedCost(usage) ?? keys.reduce((sum, key) => sum + usage[key] * rates[key], 0)),
  };
  return model;
}
