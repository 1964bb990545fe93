import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { newId } from "../core/log/log.ts";
import { isFolder, isInside } from "../platform/files/files.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { switchIn } from "../platform/process/variables.ts";
import { givenKey } from "../platform/secrets/given-key.ts";
import { gafferHome } from "../platform/state/state.ts";
import { claudeHome, findProject, projectDirsOf, projectFolders, removedFrom } from "./locations.ts";
import { allowsScope, applyManagedPolicy, refuseSideloading } from "./managed/policy.ts";
import { loadMcpServers } from "./mcp/load.ts";
import type { PluginContents } from "./plugins/load.ts";
import { mergeLayers, readLayers } from "./settings/layers.ts";
import { readClaudeState } from "./trust/claude-state.ts";
import { usersCloud } from "./trust/models.ts";
import { restrictLayer, untrustedFolderError, withheldProblem, withoutBypass } from "./trust/restrict.ts";
import { isTrusted } from "./trust/trusted-folders.ts";
import type { Config, ConfigOptions, DefinitionFolder, Diagnostics, Layer, Withheld } from "./types.ts";
import { expandVariables, pluginVariables } from "./variables.ts";

/** With a `store` the host keeps its sessions itself, and nothing may be written under GAFFER_HOME. */
type LoadOptions = ConfigOptions & { store?: object; model?: unknown };

/** Reads all that the user's files say, and runs nothing. `cwd` must be a real path. */
export async function loadConfig(options: LoadOptions, env: Environment, cwd: string): Promise<Config> {
  // Throws now for a key that cannot be read, rather than when work has been paid for and is to be signed.
  givenKey();
  const diagnostics: Diagnostics = { problems: [], remarks: [] };
  const withheld: Withheld[] = [];
  const found = findProject(cwd, env);
  // `cwd` may be in a copy of a checkout, which stands to the original as a worktree does to its main checkout.
  const original = options.copyOf === undefined ? found : findProject(options.copyOf, env);
  const main = original.main ?? original.root;
  const project = original === found ? found : { ...found, main, removed: removedFrom(main, join(found.root, ".git")) };
  const claude = options.settingSources && readClaudeState(env, diagnostics.problems);
  // Without `settingSources` no record of trust is read, and the folder is trusted unless the host says otherwise.
  const trusted = claude
    ? options.trust || (await isTrusted(original, env, claude, diagnostics.problems))
    : options.trust !== false;

  const read = await readLayers(options, env, cwd, project, diagnostics);
  const cloud = usersCloud(env, mergeLayers([...read.managed, ...read.given, ...read.user]), options.model);
  const ofProject = read.project
    .map((layer) => withoutBypass(layer, diagnostics.problems))
    .map((layer) => (trusted ? layer : restrictLayer(layer, cloud, withheld)));
  const layers = applyManagedPolicy([...read.managed, ...read.given, ...ofProject, ...read.user], diagnostics.problems);
  refuseSideloading(options, layers);
  const config: Config = {
    projectDir: project.dir,
    projectDirs: projectDirsOf(project),
    sources: [...(options.settingSources ?? [])],
    trusted,
    withheld,
    usersCloud: cloud,
    layers,
    settings: mergeLayers(layers),
    managed: mergeLayers(layers.filter(({ scope }) => scope === "managed")),
    managedFolder: read.managedFolder,
    hooks: hooksOf(layers),
    plugins: [],
    mcpServers: [],
    folders: [],
    yamlCache: options.settingSources && !options.store ? join(gafferHome(env), "yaml-cache-v1.json") : undefined,
    ...diagnostics,
  };
  if (switchIn({ ...env, ...config.settings.env }, "CLAUDE_CODE_DISABLE_AUTO_MEMORY"))
    config.settings.autoMemoryEnabled = false;
  if (claude?.preferredNotifChannel && config.sources.includes("user"))
    config.settings.preferredNotifChannel ??= claude.preferredNotifChannel;
  config.folders = definitionFolders(config, env);
  for (const folder of config.folders) {
    folder.removed = [...(project.removed ?? [])].filter((path) => isInside(folder.path, path));
  }
  const plugins = await addPlugins(config, options, env, cwd);
  config.mcpServers = await loadMcpServers(config, { options, env, cwd, project, claude, plugins });

  if (!trusted && config.folders.some(({ scope }) => scope === "project")) {
    const { withheldDefinitions } = await import("./trust/definitions.ts");
    withheld.push(...(await withheldDefinitions(config)));
  }
  if (withheld.length > 0 && options.untrusted !== "restrict") throw untrustedFolderError(original.root, withheld);
  config.problems.push(...withheld.map(withheldProblem));
  return config;
}

function hooksOf(layers: readonly Layer[]): Config["hooks"] {
  return layers.toReversed().flatMap(({ settings: { hooks }, scope, path }) => (hooks ? [{ hooks, scope, path }] : []));
}

function definitionFolders(config: Config, env: Environment): DefinitionFolder[] {
  const { sources, projectDirs, trusted, managedFolder } = config;
  const kinds = ["skills", "commands", "agents"] as const;
  const inside = (parents: string[], rest: Pick<DefinitionFolder, "scope" | "confinedTo">) =>
    parents.flatMap((parent) => kinds.map((kind) => ({ kind, path: join(parent, kind), ...rest })));
  const ofUser = sources.includes("user") ? [gafferHome(env), claudeHome(env)] : [];
  const ofProject = sources.includes("project") ? projectDirs.flatMap((dir) => projectFolders(dir, env)) : [];
  return [
    ...inside(managedFolder ? [join(managedFolder, ".claude")] : [], { scope: "managed" }),
    ...inside(ofUser, { scope: "user" }),
    ...inside(ofProject, { scope: "project", confinedTo: trusted ? undefined : projectDirs }),
  ].filter(
    ({ kind, scope, path }) => allowsScope(config, kind === "agents" ? kind : "skills", scope) && isFolder(path),
  );
}

async function addPlugins(config: Config, options: LoadOptions, env: Environment, cwd: string) {
  const dirs = (options.pluginDirs ?? []).map((dir) => resolve(cwd, dir));
  if (dirs.length === 0 && !config.settings.enabledPlugins) return [];
  const { loadPlugins } = await import("./plugins/load.ts");
  const plugins = await loadPlugins(dirs, config, env);
  for (const contents of plugins) {
    if (options.store) contents.plugin.dataDir = join(env.TMPDIR || tmpdir(), `gaffer-plugin-${newId()}`);
    config.plugins.push(contents.plugin);
    config.hooks.push(...contents.hooks);
    config.folders.push(...contents.folders);
    await addLanguageServers(config, contents, env);
  }
  return plugins;
}

/** A plugin's language servers are weaker than those of any settings file. */
async function addLanguageServers(config: Config, { plugin, lspServers }: PluginContents, env: Environment) {
  for (const { path, entries } of lspServers) {
    const check = (await import("./settings/validate.ts")).settingsChecker(config);
    const variables = { ...env, ...config.settings.env, ...pluginVariables(plugin) };
    const settings = check(
      { lspServers: expandVariables(entries, variables) },
      { scope: "plugin", path, root: plugin.root },
    );
    config.settings = mergeLayers([config, { settings }]);
  }
}

/** For reports on the configuration: neither an untrusted folder nor an unreadable file makes it throw. */
export function inspectConfig(options: LoadOptions, env: Environment, cwd: string): Promise<Config> {
  return loadConfig({ onUnreadable() {}, ...options, untrusted: "restrict" }, env, cwd);
}
