import * as z from "zod";
import { isObject } from "../../core/util/json.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { formatPath, parsePartial } from "../settings/parse-partial.ts";
import type { Diagnostics, McpServerSetting, McpServerSource, Plugin, Scope } from "../types.ts";
import { expandVariables, pluginVariables } from "../variables.ts";

export { blockingSetting } from "./policy.ts";

/** Checks and expands one server. An invalid one is skipped whole, since it must not run with an argument missing. */
export function checkServer(
  entry: ServerEntry,
  env: Environment,
  diagnostics: Diagnostics,
): McpServerSource | undefined {
  const { name, scope, path, raw, plugin } = entry;
  const place = `${path} (${name})`;
  const skip = (cause: string): undefined => {
    const fix = 'A server has "command" with "args" and "env", or "url" with "type" and "headers".';
    diagnostics.problems.push({ path: place, message: `The server is skipped: ${cause}.`, fix });
  };
  if (!isObject(raw)) return skip("it is not an object");
  const { disabled, ...fields } = raw;
  if (disabled === true) return undefined;
  const isRemote = fields.type === undefined ? "url" in fields : fields.type !== "stdio";
  if (isRemote && (fields.type === undefined || /^streamable-?http$/i.test(String(fields.type)))) fields.type = "http";

  const { value, issues } = parsePartial(serverSchema(isRemote), fields);
  const wrong = issues.find((issue) => issue.expected);
  if (wrong || !value) return skip(`${formatPath(wrong?.place ?? []) || "it"} ${wrong?.expected}`);
  for (const issue of issues) {
    diagnostics.remarks.push({
      path: place,
      message: `"${formatPath(issue.place)}" is not used.`,
      fix: "Correct or remove it.",
    });
  }

  const unset = new Set<string>();
  const server = expandVariables(value, { ...env, ...pluginVariables(plugin) }, unset);
  if (unset.size > 0) {
    const message = `Not set, and so passed on as written: ${[...unset].join(", ")}.`;
    diagnostics.problems.push({
      path: place,
      message,
      fix: "Set the variable, or give it a default after :- in the braces.",
    });
  }
  if (plugin && "command" in server) server.env = { ...pluginVariables(plugin), ...server.env };
  return { name, scope, path, server };
}

function serverSchema(isRemote: boolean): z.ZodType<McpServerSetting> {
  const textMap = z.record(z.string(), z.string()).optional();
  const timeout = z.number().positive().optional();
  if (isRemote) {
    return z.strictObject({ type: z.enum(["http", "sse"]), url: z.string().min(1), headers: textMap, timeout });
  }
  return z.strictObject({
    type: z.literal("stdio").optional(),
    command: z.string().min(1),
    args: z.array(z.string()).optional(),
    env: textMap,
    cwd: z.string().optional(),
    timeout,
  });
}

export interface ServerEntry {
  name: string;
  scope: Scope;
  path: string;
  raw: unknown;
  plugin?: Plugin;
}
