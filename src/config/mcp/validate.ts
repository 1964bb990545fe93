// Whether a configured MCP server may start: its fields are valid, and no policy blocks it.

import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { isObject } from "../../core/util/json.ts";
import { literalPattern } from "../../core/util/text.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { formatPath, parsePartial } from "../settings/parse-partial.ts";
import type {
  Config,
  Diagnostics,
  McpServerPattern,
  McpServerSetting,
  McpServerSource,
  Plugin,
  Scope,
} from "../types.ts";
import { expandVariables, pluginVariables } from "../variables.ts";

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
      dropsGuard: issue.place[0] === "tools",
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
    const oauth = z.strictObject({
      clientId: z.string(),
      callbackPort: z.int().min(1).max(65_535),
      scopes: z.string(),
    });
    return z.strictObject({
      type: z.enum(["http", "sse"]),
      url: z.string().min(1),
      headers: textMap,
      oauth: oauth.partial().optional(),
      timeout,
    });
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

// Which MCP servers the lists allowedMcpServers and deniedMcpServers let start.

const URL_PARTS = /^([^:/]+):\/\/([^/?#]+)(.*)$/s;

/** The setting that keeps a server from starting, if one does. `env` is the host's, which no project can change. */
export function blockingSetting(source: McpServerSource, { settings, managed }: Config, env: Environment) {
  const expanded = (patterns: McpServerPattern[]) => expandVariables(patterns, { ...env, ...managed.env });
  const denied = expanded(settings.deniedMcpServers ?? []);
  if (denied.some((pattern) => matches(pattern, source, "deny"))) return "deniedMcpServers";

  const allowed = (managed.allowManagedMcpServersOnly ? managed : settings).allowedMcpServers;
  if (!allowed) return undefined;
  // Anyone can give a server any name, so names count only if the list has no URL or command to compare.
  const exactKey = "url" in source.server ? "serverUrl" : "serverCommand";
  const candidates = allowed.some((pattern) => pattern[exactKey])
    ? allowed.filter((pattern) => pattern[exactKey])
    : allowed;
  return expanded(candidates).some((pattern) => matches(pattern, source, "allow")) ? undefined : "allowedMcpServers";
}

function matches(pattern: McpServerPattern, { name, server }: McpServerSource, kind: "allow" | "deny"): boolean {
  if ("url" in server && pattern.serverUrl) return matchesUrl(pattern.serverUrl, server.url, kind);
  if ("command" in server && pattern.serverCommand) {
    return isDeepStrictEqual(pattern.serverCommand, [server.command, ...(server.args ?? [])]);
  }
  return pattern.serverName?.replace(/^plugin:([^:]+):/, "plugin_$1_") === name;
}

/** Each part is compared with its own, so that a `*` in the host cannot reach into the path. */
function matchesUrl(pattern: string, address: string, kind: "allow" | "deny"): boolean {
  if (!URL.canParse(address)) return kind === "deny";
  const url = new URL(address);
  const [, scheme, host, path] = URL_PARTS.exec(pattern) ?? [];
  if (!scheme || !host) return matchesWildcards(pattern, url.href);
  const hostname = url.hostname.replace(/\.$/, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  // A pattern without a port allows only the usual one, and denies all.
  const hosts = url.port && kind === "allow" ? [`${hostname}:${port}`] : [`${hostname}:${port}`, hostname];
  return (
    matchesWildcards(scheme.toLowerCase(), url.protocol.slice(0, -1)) &&
    hosts.some((one) => matchesWildcards(host.toLowerCase().replace(/\.(?=:|$)/, ""), one)) &&
    [url.pathname, url.pathname + url.search].some((one) => matchesWildcards(path || "*", one))
  );
}

function matchesWildcards(pattern: string, text: string): boolean {
  const literals = pattern.split("*").map(literalPattern);
  return new RegExp(`^${literals.join(".*")}$`, "s").test(text);
}
