// What the clouds have in common.
import { UsageError } from "../../core/errors.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { checkedUrl } from "../endpoints.ts";
import type { Endpoint, HttpPost } from "../wire.ts";

export interface CloudRequest {
  /** An alias, the vendor's id for a model, or the cloud's own. */
  name: string;
  env: Environment;
  /** The setting modelOverrides. */
  renamed: Record<string, string>;
  /** How a gateway that holds the cloud's credentials knows the user. */
  gatewayLogin(): Pick<Endpoint, "key" | "keySource" | "login">;
}

export interface CloudModel {
  /** The cloud's own name for the model. */
  name: string;
  endpoint: Omit<Endpoint, "provider">;
  /** The cloud's price as a multiple of the vendor's. Absent if that is not known. */
  priceFactor?: number;
}

/** Bedrock and Vertex charge a tenth more for keeping requests within a region. */
export const REGIONAL_PRICE = 1.1;

/** The first of these variables that is set. It will be part of an address, so it must be a plain name. */
export function plainName(env: Environment, ...variables: string[]): string | undefined {
  const variable = variables.find((name) => env[name]?.trim());
  const value = variable && env[variable]?.trim().toLowerCase();
  if (!value || /^[a-z\d-]+$/.test(value)) return value;
  throw new UsageError(`${variable} must be a name of letters, digits and hyphens. Correct it.`);
}

/** The address in the first of these variables that is set, or else the usual one. */
export function addressIn(env: Environment, variables: [string, ...string[]], usual?: string) {
  const baseUrlSource = variables.find((name) => env[name]?.trim()) ?? variables[0];
  return { baseUrlSource, baseUrl: checkedUrl(env[baseUrlSource]?.trim() || usual, baseUrlSource) };
}

/** The fields of a request to Anthropic, less the model, which these clouds take from the address. */
export function fieldsOf({ body }: HttpPost): Record<string, unknown> {
  const { model: _, ...fields } = JSON.parse(Buffer.from(body).toString());
  return fields;
}

/** For a part of a path. Colons and at signs stay, as in the vendors' own clients, since gateways match on them. */
export function pathPart(text: string): string {
  return encodeURIComponent(text).replaceAll("%3A", ":").replaceAll("%40", "@");
}
