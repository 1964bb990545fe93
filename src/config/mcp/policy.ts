// Which MCP servers the lists allowedMcpServers and deniedMcpServers let start.

import { isDeepStrictEqual } from "node:util";
import { literalPattern } from "../../core/util/text.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Config, McpServerPattern, McpServerSource } from "../types.ts";
import { expandVariables } from "../variables.ts";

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
