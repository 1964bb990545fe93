import type { ModelEvent, ModelRequest } from "../core/model/model.ts";
import type { Environment, Processes } from "../platform/process/spawn.ts";

export type WireName = "anthropic" | "openai" | "openai-chat" | "google";

/** Where a provider's requests go, and as whom. */
export interface Endpoint {
  provider: string;
  wire: WireName;
  /** Without a slash at its end. */
  baseUrl: string;
  /** Whether the user gave the address. */
  chosen?: boolean;
  /** Where the user sets the address and the key, for error messages. */
  baseUrlSource: string;
  keySource: string;
  key?: string;
  /** Sends the key as a bearer token, on a wire that otherwise has a header of its own for it. */
  bearer?: boolean;
  headers?: Record<string, string>;
  window?: number;
  reasoningFiller?: string;
  /** The vendor's id of the model, where the provider's own name for it may not show it, as an ARN does not. */
  standsFor?: string;
  /** Gives the key, in place of `key`. */
  login?: Login;
  /** Rewrites the wire's request, for a provider that serves the same API in another form. */
  adapt?(post: HttpPost, target: Target): HttpPost | Promise<HttpPost>;
  /** Yields the JSON of each event, for a provider that may answer with something other than server-sent events. */
  binaryEvents?(body: AsyncIterable<Uint8Array>): AsyncIterable<string>;
}

export interface HttpPost {
  url: string;
  /** By their names in lower case. */
  headers: Record<string, string>;
  body: string | Uint8Array;
}

export type CloudLogin = "aws" | "google" | "azure";

/** A source of credentials that expire: a cloud's library, or the command of `apiKeyHelper`. */
export type Login = { cloud: CloudLogin } | { command: string; lifetimeMs: number };

/** Where a login's programs run. It is outside the sandbox. */
export interface LoginPlace {
  processes: Processes;
  cwd: string;
}

export interface Credential {
  /** The secret that travels with a request. For AWS it is the session token, if there is one. */
  key?: string;
  aws?: { accessKeyId: string; secretAccessKey: string };
  /** Google's credentials may name a project, and one to bill in a header. */
  project?: string;
  headers?: Record<string, string>;
  /** In milliseconds since 1970. */
  expiresAt?: number;
}

export type LoginReply = Credential | { error: string; transient?: boolean };

/** One model at one endpoint. */
export interface Target extends Endpoint {
  /** `provider/name`. */
  id: string;
  /** The model's name at its provider. */
  name: string;
  maxOutput: number;
  /** `maxOutput` if the catalogue or the settings give one. Otherwise it is a guess, which a server may refuse. */
  knownMaxOutput?: number;
  env: Environment;
  /** What `login` gave for this request. */
  credential?: Credential;
  warn(text: string): void;
}

/** Makes one attempt, and throws ModelError. The request holds no other model's thinking or signatures. */
export type Wire = (target: Target, request: ModelRequest, signal: AbortSignal) => AsyncIterable<ModelEvent>;
