// Gathers MCP servers from every scope. The first source that has a name keeps it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { ConfigFileError, objectOf, readJson, stringsOf, tryJson } from "../json.ts";
import { inMainCheckout, isInForce, type Project } from "../locations.ts";
import { ASK_ADMINISTRATOR } from "../managed/files.ts";
import { allowsScope } from "../managed/policy.ts";
import type { PluginContents } from "../plugins/load.ts";
import { readOption, reportUnreadable } from "../settings/layers.ts";
import type { ClaudeState } from "../trust/claude-state.ts";
import type { Config, ConfigOptions, McpServerSource, Scope } from "../types.ts";
import { PROJECT_SERVERS_FILE, userServersFile } from "./own-files.ts";
import type { ServerEntry } from "./validate.ts";

interface McpInputs {
  options: ConfigOptions;
  env: Environment;
  cwd: string;
  project: Project;
  claude?: ClaudeState;
  plugins: readonly PluginContents[];
}

/** Adds to the config's `problems` and `withheld`. */
export async function loadMcpServers(config: Config, inputs: McpInputs): Promise<McpServerSource[]> {
  const entries = await managedEntries(config, inputs.options);
  const given: ServerEntry[] = [];
  for (const value of inputs.options.mcpConfig ?? []) {
    const { path, raw } = await readOption(value, "--mcp-config", inputs.cwd, config);
    given.unshift(...entriesOf(serversIn(raw), "local", path));
  }
  entries.push(...given);
  if (!inputs.options.strictMcpConfig) entries.push(...(await configuredEntries(config, inputs)));
  return usableServers(entries, config, inputs.env);
}

/** The servers that an agent's definition brings. Adds to the config's `problems`. */
export function serversOfAgent(
  written: unknown,
  source: Pick<ServerEntry, "scope" | "path">,
  config: Config,
  env: Environment,
) {
  const maps = [written].flat().filter(isObject).reverse();
  const entries = maps.flatMap((map) => entriesOf(serversIn(map), source.scope, source.path));
  return usableServers(entries, config, env);
}

async function usableServers(entries: ServerEntry[], config: Config, env: Environment): Promise<McpServerSource[]> {
  if (entries.length === 0) return [];
  const { checkServer, blockingSetting } = await import("./validate.ts");
  const variables = { ...env, ...config.settings.env, CLAUDE_PROJECT_DIR: config.projectDir };
  const exclusive = managedServersFile(config);
  const blocked = ({ path, name }: ServerEntry, by: string) => {
    const fix = "Remove the server, or have that setting changed.";
    config.problems.push({ path: `${path} (${name})`, message: `The server is blocked by ${by}.`, fix });
    return [];
  };
  const strongest = entries.filter((entry, at) => entries.findIndex(({ name }) => name === entry.name) === at);
  return strongest.flatMap((entry) => {
    if (exclusive && entry.path !== exclusive) return blocked(entry, exclusive);
    if (!allowsScope(config, "mcp", entry.scope)) return blocked(entry, "strictPluginOnlyCustomization");
    const source = checkServer(entry, variables, config);
    const list = source && blockingSetting(source, config, env);
    return list ? blocked(entry, list) : (source ?? []);
  });
}

/** Where this file exists, its servers are the only ones. */
function managedServersFile({ managedFolder }: Config): string | undefined {
  const path = managedFolder && join(managedFolder, "managed-mcp.json");
  return path && existsSync(path) ? path : undefined;
}

async function managedEntries(config: Config, options: ConfigOptions): Promise<ServerEntry[]> {
  const path = managedServersFile(config);
  if (!path) return [];
  try {
    return entriesOf(serversIn((await readJson(path, config.problems)) ?? {}), "managed", path);
  } catch (error) {
    if (!(error instanceof ConfigFileError)) throw error;
    reportUnreadable(options, new ConfigFileError(error.problem.path, error.problem.message, ASK_ADMINISTRATOR));
    return [];
  }
}

async function configuredEntries(config: Config, inputs: McpInputs): Promise<ServerEntry[]> {
  const { env, cwd, claude, plugins } = inputs;
  const recordsIn = (projects: unknown) =>
    [...new Set([cwd, ...config.projectDirs])].map((dir) => objectOf(objectOf(projects)[dir]));
  const recorded = (key: string) => recordsIn(claude?.projects).flatMap((record) => stringsOf(record[key]));
  const path = userServersFile(env);
  const readsOwn = config.sources.some((scope) => scope !== "project");
  const { projects, ...own } = (readsOwn && (await tryJson(path, config.problems))) || {};
  const files = [{ path, projects, mcpServers: serversIn(own) }, ...(claude ? [claude] : [])];
  const local = files.flatMap((file) =>
    recordsIn(file.projects).flatMap((record) => entriesOf(objectOf(record.mcpServers), "local", file.path)),
  );
  const user = files.flatMap((file) => entriesOf(file.mcpServers, "user", file.path));
  const all = [
    ...(config.sources.includes("local") ? local : []),
    ...(config.sources.includes("project") ? await projectEntries(config, inputs, recorded) : []),
    ...(config.sources.includes("user") ? user : []),
    ...plugins.flatMap(({ plugin, mcpServers }) =>
      mcpServers
        .flatMap(({ path, entries }) => entriesOf(entries, "plugin", path))
        .map((entry) => ({ ...entry, name: `plugin_${plugin.name}_${entry.name}`, plugin })),
    ),
  ];
  const off = recorded("disabledMcpServers").map((name) => name.replace(/^plugin:([^:]+):/, "plugin_$1_"));
  return all.filter(({ name }) => !off.includes(name));
}

async function projectEntries(config: Config, { project, env }: McpInputs, recorded: (key: string) => string[]) {
  const { enableAllProjectMcpServers, enabledMcpjsonServers = [], disabledMcpjsonServers = [] } = config.settings;
  const approved = [...enabledMcpjsonServers, ...recorded("enabledMcpjsonServers")];
  const rejected = [...disabledMcpjsonServers, ...recorded("disabledMcpjsonServers")];
  const entries: ServerEntry[] = [];
  for (const level of project.levels) {
    for (const name of [PROJECT_SERVERS_FILE, ".mcp.json"]) {
      const path = [level, ...inMainCheckout(project, level)]
        .map((dir) => join(dir, name))
        .find((file) => isInForce(project, file));
      // In the home folder, this is the user's own file.
      if (!path || realIfPresent(path) === realIfPresent(userServersFile(env))) continue;
      entries.push(...entriesOf(serversIn((await tryJson(path, config.problems)) ?? {}), "project", path));
    }
  }
  const wanted = entries.filter(
    ({ name }) => !rejected.includes(name) && (enableAllProjectMcpServers !== false || approved.includes(name)),
  );
  if (config.trusted) return wanted;
  config.withheld.push(...wanted.map(({ path, name }) => ({ path, what: `the server ${JSON.stringify(name)}` })));
  return [];
}

/** The outer `mcpServers` key is optional. An object beside it counts as a server too, so that none is lost. */
function serversIn({ $schema: _, ...json }: JsonObject): JsonObject {
  const { mcpServers, ...beside } = json;
  if (!isObject(mcpServers)) return json;
  return { ...Object.fromEntries(Object.entries(beside).filter(([, value]) => isObject(value))), ...mcpServers };
}

function entriesOf(servers: JsonObject, scope: Scope, path: string): ServerEntry[] {
  return Object.entries(servers).map(([name, raw]) => ({ name, scope, path, raw }));
}
