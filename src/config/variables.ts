import { isObject } from "../core/util/json.ts";
import type { Environment } from "../platform/process/spawn.ts";
import type { Plugin } from "./types.ts";

export function pluginVariables(plugin: Plugin | undefined): Record<string, string> {
  return plugin ? { CLAUDE_PLUGIN_ROOT: plugin.root, CLAUDE_PLUGIN_DATA: plugin.dataDir } : {};
}

/** Expands `${NAME}` and `${NAME:-default}` in every string. A name that is not set stays as written, and joins `unset`. */
export function expandVariables<Value>(value: Value, variables: Environment, unset = new Set<string>()): Value {
  const expand = (inner: unknown): unknown => {
    if (Array.isArray(inner)) return inner.map(expand);
    if (isObject(inner)) return Object.fromEntries(Object.entries(inner).map(([key, one]) => [key, expand(one)]));
    if (typeof inner !== "string") return inner;
    return inner.replace(/\$\{([A-Za-z_][\w.]*)(?::-([^}]*))?\}/g, (written, name: string, fallback?: string) => {
      const set = Object.hasOwn(variables, name) ? variables[name] : undefined;
      const expanded = fallback === undefined ? set : set || fallback;
      if (expanded === undefined) unset.add(name);
      return expanded ?? written;
    });
  };
  return expand(value) as Value;
}
