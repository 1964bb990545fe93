// Options for a session in another process. What is data is copied. What is code stays here, and is called over the pipe.
import * as z from "zod";
import { UsageError } from "../../core/errors.ts";
import type { Entry } from "../../core/log/log.ts";
import type { Usage } from "../../core/model/message.ts";
import { type Model, ModelError, type ModelEvent, type ModelRequest } from "../../core/model/model.ts";
import { noUsage } from "../../core/model/spending.ts";
import type { Approver, Question } from "../../core/run/question.ts";
import { specOf, type Tool, type ToolContext, toolTraits } from "../../core/tools/tool.ts";
import { createChannel } from "../../core/util/channel.ts";
import { serializable } from "../../core/util/json.ts";
import type { SessionOptions } from "../options.ts";
import type { Handler, RequestContext, Rpc } from "./rpc.ts";

/** Takes the place of a function, tool or model in the JSON. `method` is the RPC method that calls the original. */
export type RemoteRef = { marker: string; method: string } & (
  | { kind: "function" | "approver" | "summarize" | "models" }
  | { kind: "store"; existing: readonly Entry[] }
  | { kind: "tool"; tool: Omit<Tool, "run" | "schema"> }
  | ({ kind: "model"; rates?: Required<Usage> } & Pick<Model, "id" | "window" | "maxOutput" | "searchesWeb">)
);

/** Tells a RemoteRef from the user's own data, which holds no NUL character in such a place. */
const REMOTE_REF = "\0gaffer-remote-ref";
const PROBED_TOKENS = 1000;

/** Whether a tool works from another process. Rules call these functions synchronously, which RPC cannot do. */
export function canBeSerialized({ effect, subject, normalize }: Tool): boolean {
  return typeof effect === "string" && !subject && !normalize;
}

/** Returns the options as JSON, and adds what they call to `handlers`. Throws rather than leave anything out. */
export function serializeOptions(options: SessionOptions, handlers: Map<string, Handler>): unknown {
  const expose = (kind: RemoteRef["kind"], handler: Handler) => {
    const method = `${kind}-${handlers.size}`;
    handlers.set(method, handler);
    return { marker: REMOTE_REF, kind, method };
  };
  const exposeModel = (model: Model | string | undefined) =>
    typeof model === "object" ? { ...expose("model", modelHandler(model)), ...describeModel(model) } : model;
  const exposeTool = (tool: Tool) => {
    if (!canBeSerialized(tool)) {
      throw refusal(`The tool ${tool.name} has a subject, normalize or an effect of its input`);
    }
    const { name, description, effect, concurrent, deferred, maxChars } = tool;
    const facts = { name, description, effect, concurrent, deferred, jsonSchema: specOf(tool).input_schema };
    return {
      ...expose("tool", toolHandler(tool)),
      tool: { ...facts, ...toolTraits(tool), ...(Number.isFinite(maxChars) && { maxChars }) },
    };
  };
  const exposeFunctions = (value: unknown): unknown =>
    JSON.parse(
      JSON.stringify(value ?? null, (_, inner) =>
        typeof inner === "function" ? expose("function", (input, { signal }) => inner(input, { signal })) : inner,
      ),
    ) ?? undefined;

  const { approver, contextStrategy: strategy, store, parentModel, extensions, outputSchema, ...rest } = options;
  if (extensions?.length || rest.teammate) throw refusal("An extension needs the session's own process");
  if (rest.inProcessServers) throw refusal("An in-process MCP server needs the session's own process");
  if (outputSchema && "safeParse" in outputSchema) throw refusal("A zod outputSchema is code: give a JSON Schema");
  return {
    ...rest,
    outputSchema,
    onEvent: undefined,
    model: exposeModel(options.model),
    fallbackModel: exposeModel(options.fallbackModel),
    fastModel: exposeModel(options.fastModel),
    goodModel: exposeModel(options.goodModel),
    parentModel: parentModel && expose("models", async (name: string) => exposeModel(await parentModel(name))),
    tools: options.tools?.map(exposeTool),
    hooks: exposeFunctions(options.hooks),
    parent: exposeFunctions(options.parent),
    approver: typeof approver === "function" ? expose("approver", approverHandler(approver)) : approver,
    store: store && { ...expose("store", (entry: Entry) => store.write(entry)), existing: store.existing },
    contextStrategy:
      typeof strategy === "object"
        ? expose("summarize", (request: Parameters<typeof strategy.summarize>[0], { signal }) =>
            strategy.summarize({ ...request, signal }),
          )
        : strategy,
  };
}

const refusal = (cause: string) => new UsageError(`A session cannot start in a process of its own. ${cause}.`);

function approverHandler(approver: Approver) {
  return (question: Question, { signal }: RequestContext) => approver(question, signal);
}

function toolHandler(tool: Tool) {
  return async (call: { input: unknown; callId: string; cwd: string }, { signal, progress }: RequestContext) => {
    const { input, callId, cwd } = call;
    const output = await tool.run(tool.schema.parse(input), { callId, cwd, signal, progress });
    return typeof output === "object" ? { ...output, data: serializable(output?.data) } : output;
  };
}

/** `cost` is synchronous, so the other process gets rates to estimate with. Each reply brings its exact price. */
function describeModel(model: Model) {
  const { id, window, maxOutput, searchesWeb } = model;
  const rateOf = (key: string) => (model.cost?.({ ...noUsage(), [key]: PROBED_TOKENS }) ?? 0) / PROBED_TOKENS;
  const keys = [...Object.keys(noUsage()), "web_search_requests"];
  const rates = model.cost && Object.fromEntries(keys.map((key) => [key, rateOf(key)]));
  return { id, window, maxOutput, searchesWeb, rates };
}

function modelHandler(model: Model) {
  return async (request: ModelRequest, { signal, progress }: RequestContext) => {
    const usage = noUsage();
    for await (const event of model.stream(request, signal)) {
      if (event.type !== "usage") progress(event);
      else progress({ ...event, usage: Object.assign(usage, event.usage), costUsd: model.cost?.(usage) });
    }
  };
}

// The reverse: turns each RemoteRef into a proxy that calls the process which holds the code.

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

function modelProxy(ref: Extract<RemoteRef, { kind: "model" }>, rpc: Rpc): Model {
  const { method, id, window, maxOutput, searchesWeb, rates } = ref;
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
    searchesWeb,
    stream,
    cost:
      rates && ((usage) => reportedCost(usage) ?? keys.reduce((sum, key) => sum + (usage[key] ?? 0) * rates[key], 0)),
  };
  return model;
}
