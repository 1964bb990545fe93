// Reads the plugins that are switched on. Gaffer installs none: it uses those that are on disk.
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { HookSource } from "../../core/services.ts";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { isFolder, isInside } from "../../platform/files/files.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { expandHome, gafferHome } from "../../platform/state/state.ts";
import { objectOf, stringsOf, tryJson } from "../json.ts";
import { claudeHome } from "../locations.ts";
import type { Config, DefinitionFolder, Plugin, Problem } from "../types.ts";

interface PluginLocation {
  root: string;
  name?: string;
  /** The marketplace's entry, which may stand in for a manifest. */
  entry?: JsonObject;
  /** Whether managed settings switch it on. */
  isManaged?: boolean;
}

/** A plugin in `dirs` replaces an installed one of the same name, unless managed settings switch that on. */
export async function loadPlugins(
  dirs: readonly string[],
  config: Config,
  env: Environment,
): Promise<PluginContents[]> {
  const missing = dirs.find((dir) => !isFolder(dir));
  if (missing) throw new UsageError(`There is no folder ${missing}. Give --plugin-dir the folder of a plugin.`);
  const enabled = await locateEnabled(config, env);
  const locations: PluginLocation[] = [
    ...enabled.filter(({ isManaged }) => isManaged),
    ...dirs.map((root) => ({ root })),
    ...enabled.filter(({ isManaged }) => !isManaged),
  ];
  const plugins = new Map<string, PluginContents>();
  for (const { root, name, entry, isManaged } of locations) {
    const contents = await readPlugin(realIfPresent(root), { ...(name && { name }), ...entry }, env, config.problems);
    if (isManaged) contents.hooks = contents.hooks.map((source) => ({ ...source, scope: "managed" }));
    if (!plugins.has(contents.plugin.name)) plugins.set(contents.plugin.name, contents);
  }
  return [...plugins.values()];
}

async function locateEnabled(config: Config, env: Environment): Promise<PluginLocation[]> {
  const ids = Object.entries(config.settings.enabledPlugins ?? {}).flatMap(([id, on]) => (on ? [id] : []));
  if (ids.length === 0) return [];
  const record = async (file: string) =>
    objectOf(await tryJson(join(claudeHome(env), "plugins", file), config.problems));
  const installed = objectOf((await record("installed_plugins.json")).plugins);
  const markets = { ...(await record("known_marketplaces.json")), ...config.settings.extraKnownMarketplaces };
  const locations: PluginLocation[] = [];
  for (const id of ids) {
    const [, name = id, marketName = ""] = /^(.+)@([^@]+)$/.exec(id) ?? [];
    const market = objectOf(markets[marketName]);
    const local = localFolder(market, config.projectDir, env);
    const listed = await findInMarketplace(local ?? market.installLocation, name, config.problems);
    const copy = installedCopy(installed[id], config.projectDirs);
    // A marketplace in a local folder runs in place; any other from its installed copy.
    const root = local ? (listed.root ?? copy) : copy;
    if (root) locations.push({ root, name, entry: listed.entry, isManaged: config.managed.enabledPlugins?.[id] });
    else config.problems.push(notInstalled(id, config));
  }
  return locations;
}

function localFolder(market: JsonObject, projectDir: string, env: Environment): string | undefined {
  const { source, path } = objectOf(market.source);
  if (source !== "directory" || typeof path !== "string") return undefined;
  return resolve(projectDir, expandHome(path, env));
}

async function findInMarketplace(folder: unknown, name: string, problems: Problem[]): Promise<Partial<PluginLocation>> {
  if (typeof folder !== "string") return {};
  const market = await tryJson(join(folder, ".claude-plugin", "marketplace.json"), problems);
  const entry = [market?.plugins]
    .flat()
    .map(objectOf)
    .find((one) => one.name === name);
  if (typeof entry?.source !== "string") return { entry };
  const { pluginRoot } = objectOf(market?.metadata);
  const base = typeof pluginRoot === "string" ? [pluginRoot, "."] : ["."];
  const source = entry.source;
  return { entry, root: base.map((inner) => resolve(folder, inner, source)).find(isFolder) };
}

/** The copy that was installed for this project, else the user's, else any. */
function installedCopy(record: unknown, projectDirs: readonly string[]): string | undefined {
  const rank = ({ projectPath }: JsonObject) => {
    if (typeof projectPath !== "string") return 1;
    return projectDirs.some((dir) => isInside(projectPath, dir)) ? 0 : 2;
  };
  const copies = [record].flat().map(objectOf);
  const paths = copies.toSorted((a, b) => rank(a) - rank(b)).map((copy) => copy.installPath);
  return paths.filter((path) => typeof path === "string").find(isFolder);
}

function notInstalled(id: string, { layers }: Config): Problem {
  const layer = layers.find(({ settings }) => settings.enabledPlugins?.[id]);
  return {
    path: `${layer?.path} (enabledPlugins)`,
    message: `The plugin ${id} is enabled but not installed, so its hooks and skills are missing.`,
    fix: "Install it with Claude Code, or pass its folder to --plugin-dir.",
  };
}

// What one plugin brings: the default layout, and whatever its manifest adds.

/** Hooks or servers by name, from one file or from the manifest itself. */
interface Section {
  path: string;
  entries: JsonObject;
}

export interface PluginContents {
  plugin: Plugin;
  folders: DefinitionFolder[];
  hooks: HookSource[];
  mcpServers: Section[];
  lspServers: Section[];
}

/** `listing` is what the marketplace says of the plugin. The manifest is optional, and wins over it. */
async function readPlugin(
  root: string,
  listing: JsonObject,
  env: Environment,
  problems: Problem[],
): Promise<PluginContents> {
  const manifestPath = join(root, ".claude-plugin", "plugin.json");
  const manifest = { ...listing, ...(await tryJson(manifestPath, problems)) };
  const name = stringsOf(manifest.name)[0] || basename(root);
  const plugin = { name, root, dataDir: join(gafferHome(env), "plugin-data", name.replace(/[^\p{L}\p{N}_-]/gu, "-")) };

  const pathsOf = (key: string, usual: string): string[] => {
    const named = stringsOf(manifest[key]).map((path) => resolve(root, path.replace(/^\$\{CLAUDE_PLUGIN_ROOT\}/, ".")));
    const bad = named.filter((path) => !isInside(root, path) || !existsSync(path));
    for (const path of bad) {
      const message = `Skipped: the plugin holds nothing at ${path}.`;
      problems.push({ path: `${manifestPath} (${key})`, message, fix: "Name a path inside the plugin." });
    }
    return [...new Set([join(root, usual), ...named])].filter((path) => !bad.includes(path));
  };
  const sectionsOf = async (key: string, usual: string): Promise<Section[]> => {
    const found = [];
    for (const path of pathsOf(key, usual)) found.push({ path, json: await tryJson(path, problems) });
    found.push(...[manifest[key]].flat().map((json) => ({ path: manifestPath, json })));
    return found.flatMap(({ path, json }) => (isObject(json) ? [{ path, entries: unwrap(json, key) }] : []));
  };

  const hooks = await sectionsOf("hooks", "hooks/hooks.json");
  return {
    plugin,
    folders: (["skills", "commands", "agents"] as const).flatMap((kind) =>
      pathsOf(kind, kind).map((path) => ({ kind, scope: "plugin" as const, path, plugin })),
    ),
    hooks: hooks.map(({ path, entries }) => ({ hooks: entries, scope: "plugin", path, plugin })),
    mcpServers: await sectionsOf("mcpServers", ".mcp.json"),
    lspServers: await sectionsOf("lspServers", ".lsp.json"),
  };
}

function unwrap(json: JsonObject, key: string): JsonObject {
  return isObject(json[key]) ? json[key] : json;
}
