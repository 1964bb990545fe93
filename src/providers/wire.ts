import type { ModelEvent, ModelRequest } from "../core/model/model.ts";
import type { Environment } from "../platform/process/spawn.ts";

export type WireName = "anthropic" | "openai" | "openai-chat" | "google";

/** Where a provider's requests go, and as whom. */
export interface Endpoint {
  provider: string;
  wire: WireName;
  /** Without a slash at its end. */
  baseUrl: string;
  /** Where the user sets the address and the key, for error messages. */
  baseUrlSource: string;
  keySource: string;
  key?: string;
  /** Sends the key as a bearer token, on a wire that otherwise has a header of its own for it. */
  bearer?: boolean;
  headers?: Record<string, string>;
  window?: number;
  reasoningFiller?: string;
}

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
}

/** Makes one attempt, and throws ModelError. The request holds no other model's thinking or signatures. */
export type Wire = (target: Target, request: ModelRequest, signal: AbortSignal) => AsyncIterable<ModelEvent>;
