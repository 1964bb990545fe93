// Options for a session in another process. What is data is copied. What is code stays here, and is called over the pipe.
import { UsageError } from "../../core/errors.ts";
import type { Entry } from "../../core/log/log.ts";
import type { Usage } from "../../core/model/message.ts";
import type { Model, ModelRequest } from "../../core/model/model.ts";
import { noUsage } from "../../core/model/spending.ts";
import type { Approver, Question } from "../../core/run/question.ts";
import { specOf, type Tool, traitsOf } from "../../core/tools/tool.ts";
import { serializable } from "../../core/util/json.ts";
import type { SessionOptions } from "../options.ts";
import type { CallContext, Handler } from "./rpc.ts";

/** Stands where code was. `method` names the call that reaches it. */
export type RemoteRef = { loan: string; method: string } & (
  | { kind: "function" | "approver" | "summarize" | "models" }
  | { kind: "store"; existing: readonly Entry[] }
  | { kind: "tool"; tool: Omit<Tool, "run" | "schema"> }
  | ({ kind: "model"; rates?: Usage } & Pick<Model, "id" | "window" | "maxOutput">)
);

/** No text of the user's can be mistaken for a loan, since none of their formats has a key with this value. */
export const REMOTE_REF = "\0gaffer-loan";
const PROBED_TOKENS = 1000;

/** Whether a tool works from another process. Rules are matched at once, so they cannot wait for a call. */
export function canBeSerialized({ effect, subject, normalize }: Tool): boolean {
  return typeof effect === "string" && !subject && !normalize;
}

/** Returns the options as JSON, and adds what they call to `handlers`. Throws rather than leave anything out. */
export function serializeOptions(options: SessionOptions, handlers: Map<string, Handler>): unknown {
  const lend = (kind: RemoteRef["kind"], handler: Handler) => {
    const method = `${kind}-${handlers.size}`;
    handlers.set(method, handler);
    return { loan: REMOTE_REF, kind, method };
  };
  const lendModel = (model: Model | string | undefined) =>
    typeof model === "object" ? { ...lend("model", streamOf(model)), ...factsOf(model) } : model;
  const lendTool = (tool: Tool) => {
    if (!canBeSerialized(tool))
      throw refusal(`The tool ${tool.name} has a subject, normalize or an effect of its input`);
    const { name, description, effect, concurrent, deferred, maxChars } = tool;
    const facts = { name, description, effect, concurrent, deferred, jsonSchema: specOf(tool).input_schema };
    return {
      ...lend("tool", runOf(tool)),
      tool: { ...facts, ...traitsOf(tool), ...(Number.isFinite(maxChars) && { maxChars }) },
    };
  };
  const lendFunctions = (value: unknown): unknown =>
    JSON.parse(
      JSON.stringify(value ?? null, (_, inner) =>
        typeof inner === "function" ? lend("function", (input, { signal }) => inner(input, { signal })) : inner,
      ),
    ) ?? undefined;

  const { approver, contextStrategy: strategy, store, parentModel, extensions, outputSchema, ...rest } = options;
  if (extensions?.length || rest.teammate) throw refusal("An extension needs the session's own process");
  if (outputSchema && "safeParse" in outputSchema) throw refusal("A zod outputSchema is code: give a JSON Schema");
  return {
    ...rest,
    outputSchema,
    onEvent: undefined,
    model: lendModel(options.model),
    fallbackModel: lendModel(options.fallbackModel),
    fastModel: lendModel(options.fastModel),
    goodModel: lendModel(options.goodModel),
    parentModel: parentModel && lend("models", async (name: string) => lendModel(await parentModel(name))),
    tools: options.tools?.map(lendTool),
    hooks: lendFunctions(options.hooks),
    parent: lendFunctions(options.parent),
    approver: typeof approver === "function" ? lend("approver", askOf(approver)) : approver,
    store: store && { ...lend("store", (entry: Entry) => store.write(entry)), existing: store.existing },
    contextStrategy:
      typeof strategy === "object"
        ? lend("summarize", (request: Parameters<typeof strategy.summarize>[0], { signal }) =>
            strategy.summarize({ ...request, signal }),
          )
        : strategy,
  };
}

const refusal = (cause: string) => new UsageError(`A session cannot start in a process of its own. ${cause}.`);

function askOf(approver: Approver) {
  return (question: Question, { signal }: CallContext) => approver(question, signal);
}

function runOf(tool: Tool) {
  return async (call: { input: unknown; callId: string; cwd: string }, { signal, part }: CallContext) => {
    const { input, callId, cwd } = call;
    const output = await tool.run(tool.schema.parse(input), { callId, cwd, signal, progress: part });
    return typeof output === "object" ? { ...output, data: serializable(output?.data) } : output;
  };
}

/** A price is asked for at once too. The rates serve for estimates, and each reply brings its exact price. */
function factsOf(model: Model) {
  const { id, window, maxOutput } = model;
  const rateOf = (key: string) => (model.cost?.({ ...noUsage(), [key]: PROBED_TOKENS }) ?? 0) / PROBED_TOKENS;
  const rates = model.cost && Object.fromEntries(Object.keys(noUsage()).map((key) => [key, rateOf(key)]));
  return { id, window, maxOutput, rates };
}

function streamOf(model: Model) {
  return async (request: ModelRequest, { signal, part }: CallContext) => {
    const usage = noUsage();
    for await (const event of model.stream(request, signal)) {
      if (event.type !== "usage") part(event);
      else part({ ...event, usage: Object.assign(usage, event.usage), costUsd: model.cost?.(usage) });
    }
  };
}
