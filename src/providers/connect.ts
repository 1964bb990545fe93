import type { Model } from "../core/model/model.ts";
import { ModelError, type ModelEvent } from "../core/model/model.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { factsOf, largestOutputOf, limitsOf, type ModelInfo } from "./catalogue.ts";
import { endpointOf, isCloud, type Providers } from "./endpoints.ts";
import { mayBeSelfHosted, ownServer } from "./local/server.ts";
import { checkAvailable, readModelName } from "./names.ts";
import { withAdaptiveOutput } from "./output-limit.ts";
import { recovering } from "./recovery.ts";
import { withWebSearch } from "./search.ts";
import { claudeLimits } from "./variables.ts";
import type { ServedModel } from "./window.ts";
import type { LoginPlace, Target, Wire, WireName } from "./wire.ts";

export interface Connection {
  env: Environment;
  providers: Providers;
  /** Wins over the catalogue, by `provider/id` or bare id. */
  overrides: Record<string, ModelInfo>;
  /** Wins over all else. */
  window?: number;
  /** If set, no other model may be used. */
  available?: readonly string[];
  /** A cloud's own names for models, by Anthropic's ids. */
  renamed?: Record<string, string>;
  /** The provider of the session's model, once that is chosen. */
  home?: string;
  loginPlace: LoginPlace;
  warn(text: string): void;
}

const WIRES: Record<WireName, () => Promise<{ stream: Wire }>> = {
  anthropic: () => import("./wires/anthropic.ts"),
  openai: () => import("./wires/responses.ts"),
  "openai-chat": () => import("./wires/chat.ts"),
  google: () => import("./wires/gemini.ts"),
};

/** The Model for a name that `--model` takes. It sends nothing, and loads its wire with the first request. */
export async function connect(given: string, connection: Connection): Promise<ServedModel> {
  const { env, overrides, warn } = connection;
  const { name, endpoint, listed } = await locate(given, connection);
  const id = `${endpoint.provider}/${name}`;
  const inSettings = { ...overrides[name], ...overrides[id] };
  const setWindow = connection.window ?? inSettings.window ?? endpoint.window;
  const inVariables = endpoint.wire === "anthropic" ? claudeLimits(env, listed, setWindow) : {};
  const own = { ...inVariables, ...inSettings };
  const window = setWindow ?? inVariables.window;
  const limits = withWebSearch(endpoint, name, limitsOf({ ...own, window }, listed));
  const knownMaxOutput = (own.maxOutput ?? listed.maxOutput) === undefined ? undefined : limits.maxOutput;
  const target = { ...endpoint, id, name, env, window, warn, knownMaxOutput, maxOutput: limits.maxOutput };

  // Only Anthropic's API demands a limit. Elsewhere a guess is not sent, so there is none to raise.
  const sendsLimit = knownMaxOutput !== undefined || endpoint.wire === "anthropic";
  const largestOutput = sendsLimit ? largestOutputOf({ ...own, window }, listed) : limits.maxOutput;

  const usual: Wire = async function* (...call) {
    yield* (await WIRES[endpoint.wire]()).stream(...call);
  };
  const server = mayBeSelfHosted(target) ? ownServer(target, usual) : undefined;

  let borrowedFrom = own.window === undefined ? listed.borrowedFrom : undefined;
  const attempt: Model["stream"] = async function* (request, signal) {
    if (borrowedFrom) warn(`${id} is not in the catalogue, so it is given the limits of ${borrowedFrom}.`);
    borrowedFrom = undefined;
    const send = (to: Target) => validateEvents(id, (server?.stream ?? usual)(to, request, signal));
    if (!endpoint.login) return yield* send(target);
    yield* (await import("./login.ts")).withLogin(target, endpoint.login, connection.loginPlace, send, signal);
  };
  const model = withAdaptiveOutput({ id, ...limits, stream: recovering(id, attempt, warn) }, largestOutput, warn);
  return Object.assign(model, { server });
}

/** The provider's own name for a model, where its requests go, and what the catalogue knows of it. */
async function locate(given: string, connection: Connection) {
  const { env, providers, available, home } = connection;
  const { provider, name } = readModelName(given, providers, env, home);
  if (!isCloud(provider, providers)) {
    if (available) checkAvailable(provider, name, available, env);
    return { name, endpoint: endpointOf(provider, providers, env), listed: await factsOf(provider, name) };
  }
  const found = await (await import("./clouds/index.ts")).inCloud(provider, name, connection);
  if (available) checkAvailable(provider, found.standsFor, available, env);
  return found;
}

// A wire trusts its API's published types, and a server that imitates the API may not keep to them.

const TEXT_FIELDS = ["text", "id", "name", "arguments", "signature", "refusal"] as const;

/** Checks field types: a bad value would be logged and fail every later request, and a NaN would disable the budget. */
async function* validateEvents(modelId: string, events: AsyncIterable<ModelEvent>): AsyncGenerator<ModelEvent> {
  try {
    for await (const event of events) yield validate(event);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new ModelError("server", `${modelId} sent an event that does not have its API's form: ${error.message}.`);
  }
}

function validate(event: ModelEvent): ModelEvent {
  if (event.type === "usage") {
    const counts = Object.entries(event.usage).map(([name, count]) => [name, Number(count)] as const);
    return { ...event, usage: Object.fromEntries(counts.filter(([, count]) => Number.isFinite(count))) };
  }
  const fields: Partial<Record<"type" | (typeof TEXT_FIELDS)[number], unknown>> = event;
  for (const name of TEXT_FIELDS) {
    if (!(name in fields)) continue;
    fields[name] ??= name === "id" || name === "signature" || name === "refusal" ? undefined : "";
    if (typeof (fields[name] ?? "") !== "string") throw new TypeError(`its ${name} is not text`);
  }
  return event;
}
