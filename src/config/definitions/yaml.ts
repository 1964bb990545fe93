import { readFileSync } from "node:fs";
import { codeOf, messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/util/json.ts";
import { writeAtomically } from "../../platform/files/files.ts";

export type YamlResult = { value: unknown } | { error: string };

export type YamlReader = (source: string) => Promise<YamlResult>;

/** The value is plain JSON. Under the schema `failsafe` every scalar stays text, so that `007` keeps its zeros. */
export async function readYaml(source: string, schema: "core" | "failsafe" = "core"): Promise<YamlResult> {
  const { parseDocument } = await import("yaml");
  const document = parseDocument(source, { schema, merge: true, logLevel: "error", prettyErrors: false });
  // A warning means that something was left out, such as the `!` of an unquoted glob, which YAML takes for a tag.
  const fault = document.errors[0] ?? document.warnings[0];
  if (fault) return { error: fault.message };
  try {
    return { value: JSON.parse(JSON.stringify(document.toJS())) };
  } catch (error) {
    // These two calls throw for an alias that is unknown, circular or used too often, and for a bad `<<`.
    return { error: messageOf(error).split("\n", 1).join("") };
  }
}

// Caches parsed YAML between sessions. Parsing hundreds of skills again would double every start.

const MAX_CHARACTERS = 1_000_000;

/** Hooks and MCP servers can hold credentials, which must not be copied into the cache. */
const NEVER_STORED = /(hooks?|servers?)["']?\s*:/i;

export interface YamlCache {
  read: YamlReader;
  save(): void;
}

/** The text itself is the key, so an entry is never out of date. Without a file, nothing is kept. */
export function openYamlCache(file: string | undefined): YamlCache {
  let results: Map<string, YamlResult> | undefined;
  let changed = false;
  return {
    async read(source) {
      results ??= new Map(file ? storedEntries(file) : []);
      const known = results.get(source);
      if (known) return known;
      const result = await readYaml(source);
      if (NEVER_STORED.test(source)) return result;
      results.set(source, result);
      changed = true;
      return result;
    },
    save() {
      if (file && results && changed) store(file, [...results]);
    },
  };
}

function storedEntries(file: string): [string, YamlResult][] {
  try {
    const entries: unknown = JSON.parse(readFileSync(file, "utf8"));
    return Array.isArray(entries) ? entries.filter((entry) => Array.isArray(entry) && isObject(entry[1])) : [];
  } catch {
    // A cache that is missing or damaged is made again.
    return [];
  }
}

/** Drops the oldest entries to stay within the size limit. */
function store(file: string, entries: [string, YamlResult][]): void {
  let size = 0;
  const newest = entries.toReversed().filter(([source]) => (size += source.length) <= MAX_CHARACTERS);
  try {
    writeAtomically(file, JSON.stringify(newest.reverse()));
  } catch (error) {
    // If the folder is missing or read-only, the next start parses again.
    if (!codeOf(error)) throw error;
  }
}
