// What was read from a forge, kept on disk so that a new process need not ask again for what has not changed.
import { dirname } from "node:path";
import { jsonIn } from "../../../core/util/json.ts";
import { readText, writeAtomically } from "../../../platform/files/files.ts";
import { makePrivateDir } from "../../../platform/state/state.ts";

export interface Cache<Value> {
  /** Calls `read` unless the key's value was read at this `version`. Without a version, it is always called. */
  get(key: string, version: string | undefined, read: () => Promise<Value>): Promise<Value>;
  /** Forgets all that `isWanted` refuses, and writes the rest to disk. */
  keepOnly(isWanted: (key: string, value: Value) => boolean): void;
}

type Entries<Value> = Record<string, { version: string; value: Value }>;

/** The file can be deleted at any time. */
export function cacheIn<Value>(path: string): Cache<Value> {
  let stored = readText(path, Number.POSITIVE_INFINITY) ?? "{}";
  const entries = new Map(Object.entries((jsonIn(stored) ?? {}) as Entries<Value>));
  return {
    async get(key, version, read) {
      const known = entries.get(key);
      if (known && known.version === version) return known.value;
      entries.delete(key);
      const value = await read();
      if (version !== undefined) entries.set(key, { version, value });
      return value;
    },
    keepOnly(isWanted) {
      for (const [key, { value }] of entries) if (!isWanted(key, value)) entries.delete(key);
      const text = JSON.stringify(Object.fromEntries(entries));
      if (text === stored) return;
      makePrivateDir(dirname(path));
      writeAtomically(path, text);
      stored = text;
    },
  };
}
