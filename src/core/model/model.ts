import type { Message, StopReason, Usage } from "./message.ts";

export type JsonSchema = Record<string, unknown>;
export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

export interface ToolSpec {
  name: string;
  description: string;
  input_schema: JsonSchema;
}

/** @internal Host names, each with its subdomains. If none is allowed, all are. */
export interface WebSearchRequest {
  allowed: string[];
  blocked: string[];
}

/** A page that the provider's search found. */
export interface WebSource {
  url: string;
  title?: string;
  /** The page's host, if `url` only redirects to it. */
  domain?: string;
}

/** @internal For one request, where the provider takes a limit. */
export const MAX_WEB_SEARCHES = 3;

export interface ModelRequest {
  system: string;
  /** By the time a Model sees them, roles alternate, calls are paired and no block is empty. */
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** `none` forbids calls but keeps the tools in the prefix, so that the cache still hits. */
  toolChoice?: "none";
  maxTokens?: number;
  effort?: Effort;
  /** @internal Do not ask for a summary of the thinking. Some accounts and gateways refuse that. */
  hideThinking?: boolean;
  /** @internal Turn reasoning off. On Chat Completions, some models take tools only then. */
  withoutReasoning?: boolean;
  /** The same for every request of one conversation. */
  cacheKey?: string;
  /** @internal Lets the provider search the web. Such a request has no tools. */
  webSearch?: WebSearchRequest;
}

export type ModelEvent =
  /** A piece of text. Consecutive pieces join; a `signature` closes the block. */
  | { type: "text"; text: string; signature?: string }
  /** A piece of thinking. Consecutive pieces join; a `signature` closes the block. */
  | { type: "thinking"; text: string; signature?: string; replay?: Record<string, unknown> }
  /** A whole call, with its arguments as the JSON text that the model wrote. */
  | { type: "tool_call"; id?: string; name: string; arguments: string; signature?: string }
  /** The model is producing something that cannot be shown yet. It resets the stall timer. */
  | { type: "progress" }
  /** The server shows that it is still there, with nothing from the model. It resets the stall timer for a while. */
  | { type: "ping" }
  /** Only in reply to a request for a search of the web. */
  | ({ type: "source" } & WebSource)
  /** Counts so far. Later fields replace earlier ones. */
  | { type: "usage"; usage: Partial<Usage> }
  /** A stream that ends without this event was cut, and is retried. `refusal` is the reason for one, as a sentence. */
  | { type: "stop"; reason: StopReason; refusal?: string };

export interface Model {
  /** `provider/id`. */
  id: string;
  /** Context window and largest reply, in tokens. */
  window: number;
  maxOutput: number;
  /** @internal Whether it takes `webSearch`. */
  searchesWeb?: boolean;
  /** The price of one request in US dollars. Absent when the price is unknown. */
  cost?(usage: Usage): number;
  /** Makes one attempt. Throws ModelError; the core does the retrying. */
  stream(request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent>;
}

export type ModelErrorKind =
  "overflow" | "rate_limit" | "overloaded" | "server" | "network" | "auth" | "billing" | "invalid";

export interface ModelErrorDetails {
  status?: number;
  /** Overrides what the kind implies. */
  retryable?: boolean;
  retryAfterMs?: number;
  /** @internal Fewer retries than the policy allows, for a failure that is seldom temporary. */
  maxRetries?: number;
  /** The context window, when an overflow error states it. */
  window?: number;
  /** @internal The provider's policy forbids the request. Another model may take it. */
  isRefusal?: boolean;
}

const TRANSIENT: readonly ModelErrorKind[] = ["rate_limit", "overloaded", "server", "network"];

export class ModelError extends Error {
  override name = "ModelError";
  readonly kind: ModelErrorKind;
  readonly details: ModelErrorDetails;

  constructor(kind: ModelErrorKind, message: string, details: ModelErrorDetails = {}) {
    super(message);
    this.kind = kind;
    this.details = details;
  }

  get retryable(): boolean {
    return this.details.retryable ?? TRANSIENT.includes(this.kind);
  }
}

/** The model with `stream` replaced. Its limits are getters, because a server can state a smaller window later. */
export function withStream(model: Model, stream: Model["stream"]): Model {
  return {
    id: model.id,
    searchesWeb: model.searchesWeb,
    cost: model.cost?.bind(model),
    get window() {
      return model.window;
    },
    get maxOutput() {
      return model.maxOutput;
    },
    stream,
  };
}

/**
 * Returns `model`, or throws if its provider is not that of `current`. Published skills and agents often ask for
 * `sonnet`, and that must not send the work of someone who uses another provider to Anthropic.
 */
export function ofSameProvider(model: Model, current: Model): Model {
  if (model.id.split("/")[0] === current.id.split("/")[0]) return model;
  throw new Error("It belongs to another provider.");
}
