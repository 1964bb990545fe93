export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for a text that is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * A value that `JSON.stringify` accepts, which is the value itself if it does so already. Otherwise a BigInt becomes
 * its digits, and a reference to an enclosing object becomes "[circular]". Undefined if nothing can be saved.
 */
export function serializable(value: unknown): unknown {
  try {
    return JSON.stringify(value) === undefined ? undefined : value;
  } catch {
    return repaired(value);
  }
}

function repaired(value: unknown): unknown {
  const enclosing: unknown[] = [];
  function replacer(this: unknown, _key: string, inner: unknown): unknown {
    if (typeof inner === "bigint") return inner.toString();
    if (typeof inner !== "object" || inner === null) return inner;
    while (enclosing.length > 0 && enclosing.at(-1) !== this) enclosing.pop();
    if (enclosing.includes(inner)) return "[circular]";
    enclosing.push(inner);
    return inner;
  }
  try {
    return JSON.parse(JSON.stringify(value, replacer));
  } catch {
    // A getter or a toJSON throws, or the value is too deep.
    return undefined;
  }
}
