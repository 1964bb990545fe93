// What one plugin brings: the default layout, and whatever its manifest adds.
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { HookSource } from "../../core/services.ts";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { isInside } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome } from "../../platform/state/state.ts";
import { stringsOf, tryJson } from "../json.ts";
import type { DefinitionFolder, Plugin, Problem } from "../types.ts";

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
export async function readPlugin(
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
