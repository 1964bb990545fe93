// `gaffer mcp list` and `get`.
import type { McpServerSource } from "../../config/types.ts";
import { describeStatus, probeServer } from "../../features/mcp/index.ts";
import { createProcesses } from "../../platform/process/spawn.ts";
import { print, table, warn } from "../output.ts";
import { readServers, type Servers, serverNamed } from "./servers.ts";

export async function listServers(): Promise<void> {
  const servers = await readServers();
  const { redactMessage } = servers.context.redactor;
  for (const { path, message } of servers.problems) warn(redactMessage(`${path}: ${message}`));
  if (servers.all.length === 0) return print("No MCP server is configured. `gaffer mcp add` adds one.");
  const lines = servers.all.map(async (source) => {
    return `${source.name} (${source.scope}): ${targetOf(source)} - ${await healthOf(source, servers)}`;
  });
  for (const line of await Promise.all(lines)) print(redactMessage(line));
}

export async function getServer(name: string): Promise<void> {
  const servers = await readServers();
  const source = serverNamed(servers, name);
  const { server } = source;
  // Only their names are shown, since any value may be a secret.
  const namesIn = (map = {}) => Object.keys(map).join(", ");
  const fields = {
    Name: name,
    Scope: source.scope,
    File: source.path,
    Type: server.type ?? "stdio",
    ...("url" in server
      ? { URL: server.url, Headers: namesIn(server.headers), Client: server.oauth?.clientId }
      : { Command: targetOf(source), Variables: namesIn(server.env) }),
    Status: await healthOf(source, servers),
  };
  const { redactMessage } = servers.context.redactor;
  table(Object.entries(fields).flatMap(([label, value]) => (value ? [[label, redactMessage(value)]] : [])));
}

function targetOf({ server }: McpServerSource): string {
  return "url" in server ? server.url : [server.command, ...(server.args ?? [])].join(" ");
}

export async function healthOf(source: McpServerSource, { config, cwd, withheld, context }: Servers): Promise<string> {
  // Even the user's own command, such as `npx`, may run the folder's files.
  if (withheld.includes(source) || (!config.trusted && "command" in source.server)) {
    return "not tried, since this folder is not trusted. `gaffer trust` trusts it.";
  }
  const { env, hostEnv, redactor } = context;
  const processes = createProcesses(env, config.settings.processes?.keep, redactor);
  const dependencies = { processes, env, hostEnv, cwd, projectDir: config.projectDir };
  return describeStatus(await probeServer(source, dependencies).finally(() => processes.close()));
}
