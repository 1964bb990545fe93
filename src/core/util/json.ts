import { orUndefined } from "../errors.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for a text that is not JSON. */
export function jsonIn(text: string): unknown {
  return orUndefined(() => JSON.parse(text));
}

/** The value itself, or undefined if `JSON.stringify` does not accept it, as with a BigInt or a cycle. */
export function serializable(value: unknown): unknown {
  return orUndefined(() => JSON.stringify(value)) === undefined ? undefined : value;
}
