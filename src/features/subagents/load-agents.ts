// Agent definitions from every scope. Loading them runs nothing.
import { basename } from "node:path";
import { fieldsOf } from "../../config/definitions/fields.ts";
import { guardKeyOf } from "../../config/definitions/front-matter-keys.ts";
import { type Definition, readDefinitions } from "../../config/definitions/read.ts";
import { objectOf } from "../../config/json.ts";
import { allowsScope } from "../../config/managed/policy.ts";
import { readOption } from "../../config/settings/layers.ts";
import { isRestricted, modelNeedsTrust } from "../../config/trust/definitions.ts";
import type { Config, ConfigOptions, Diagnostics, Scope } from "../../config/types.ts";
import { pluginVariables } from "../../config/variables.ts";
import { UsageError } from "../../core/errors.ts";
import { EFFORTS, type Effort } from "../../core/model/model.ts";
import type { HookSource } from "../../core/services.ts";
import { PERMISSION_MODES, type PermissionMode } from "../../core/tools/permission-mode.ts";

export interface AgentDefinition {
  /** For a plugin's agent, `<plugin>:<name>`. */
  name: string;
  description: string;
  /** The system prompt. */
  prompt: string;
  /** Absent means all of the parent's tools; an empty list means none. */
  tools?: string[];
  disallowedTools?: string[];
  /** As written: an alias, an id or `inherit`. */
  model?: string;
  effort?: Effort;
  permissionMode?: PermissionMode;
  maxTurns?: number;
  /** Skills whose bodies the agent starts with. */
  skills?: string[];
  /** Ready for `services.addHooks`. */
  hooks?: HookSource;
  /** As written: names of the session's servers, or definitions. */
  mcpServers?: unknown;
  background?: boolean;
  isolation?: "worktree";
  omitClaudeMd?: boolean;
  initialPrompt?: string;
  color?: string;
  scope: Scope;
  path: string;
}

const PRECEDENCE: readonly Scope[] = ["managed", "local", "project", "user", "plugin"];

/** Of two agents with one name the stronger stays: the administrator's, `options.agents`, the project's, the user's. */
export async function loadAgents(
  config: Config,
  options: Pick<ConfigOptions, "agents"> = {},
): Promise<Diagnostics & { agents: AgentDefinition[] }> {
  const diagnostics: Diagnostics = { problems: [], remarks: [] };
  const folders = config.folders.filter(({ kind }) => kind === "agents");
  const definitions = [
    ...(await givenAgents(options, config, diagnostics)),
    ...(await readDefinitions(folders, config, diagnostics)),
  ];
  const agents = new Map<string, AgentDefinition>();
  for (const definition of definitions.sort((a, b) => PRECEDENCE.indexOf(a.scope) - PRECEDENCE.indexOf(b.scope))) {
    const agent = agentOf(definition, config, diagnostics);
    if (agent && !agents.has(agent.name)) agents.set(agent.name, agent);
  }
  return { agents: [...agents.values()], ...diagnostics };
}

async function givenAgents({ agents }: Pick<ConfigOptions, "agents">, config: Config, diagnostics: Diagnostics) {
  if (!agents) return [];
  if (!allowsScope(config, "agents", "local")) {
    throw new UsageError("Managed settings forbid --agents, with strictPluginOnlyCustomization.");
  }
  const { path, raw } = await readOption(agents, "--agents", config.projectDir, diagnostics);
  return Object.entries(raw).map(([name, value]): Definition => {
    const corrected = Object.entries(objectOf(value)).map(([key, inner]) => [guardKeyOf(key) ?? key, inner]);
    const fields = fieldsOf({ ...Object.fromEntries(corrected), name }, `${path} (${name})`, diagnostics);
    const body = fields.text("prompt") ?? "";
    return { kind: "agents", scope: "local", path, pathName: name, hasFrontMatter: true, fields, body };
  });
}

function agentOf(definition: Definition, config: Config, diagnostics: Diagnostics): AgentDefinition | undefined {
  const { fields, scope, path, plugin } = definition;
  const name = fields.text("name") ?? basename(path).replace(/\.md$/i, "");
  const description = fields.text("description");
  const model = fields.text("model");
  // Skills call this list `allowed-tools`, and people carry that name over.
  const toolsKey = fields.has("tools") ? "tools" : "allowed-tools";
  const tools = fields.rules(toolsKey);
  const disallowedTools = fields.rules("disallowedTools");
  const skip = (list: Diagnostics["problems"], cause: string, fix: string): undefined => {
    list.push({ path, message: `The agent ${name} is skipped: ${cause}.`, fix });
  };
  if (!definition.hasFrontMatter) {
    if (/^readme/i.test(name)) return undefined;
    return skip(
      diagnostics.remarks,
      "the file has no front matter",
      'If it is an agent, give it "name" and "description".',
    );
  }
  if (!description) return skip(diagnostics.problems, 'it has no "description"', "Say when it should be used.");
  if (fields.has(toolsKey) && !tools)
    return skip(diagnostics.problems, "it would get every tool", `Correct "${toolsKey}".`);
  if (fields.has("tools") && fields.has("allowed-tools")) {
    return skip(diagnostics.problems, 'it has both "tools" and "allowed-tools"', 'Keep only "tools".');
  }
  if (fields.has("disallowedTools") && !disallowedTools) {
    return skip(diagnostics.problems, "it would get tools that it should not have", 'Correct "disallowedTools".');
  }
  return {
    name: plugin ? `${plugin.name}:${name}` : name,
    description,
    prompt: withPluginPaths(definition),
    tools: tools?.includes("*") ? undefined : tools,
    disallowedTools,
    model: isRestricted(definition, config) && modelNeedsTrust(model, config) ? undefined : model,
    effort: fields.oneOf("effort", EFFORTS),
    maxTurns: fields.count("maxTurns"),
    skills: fields.list("skills"),
    background: fields.flag("background"),
    isolation: fields.oneOf("isolation", ["worktree"]),
    omitClaudeMd: fields.flag("omitClaudeMd"),
    initialPrompt: fields.text("initialPrompt"),
    color: fields.text("color"),
    ...privilegedFields(definition, config, diagnostics),
    scope,
    path,
  };
}

function withPluginPaths({ body, plugin }: Definition): string {
  const paths = Object.entries(pluginVariables(plugin));
  return paths.reduce((text, [name, path]) => text.replaceAll(`\${${name}}`, () => path), body.trim());
}

/** The fields that run something or loosen permissions. A plugin's agents lose them, as do an untrusted project's. */
function privilegedFields(definition: Definition, config: Config, { problems }: Diagnostics): Partial<AgentDefinition> {
  const { fields, scope, path, plugin } = definition;
  const hooks = fields.raw("hooks");
  const mcpServers = fields.raw("mcpServers");
  const mode = fields.oneOf("permissionMode", [...PERMISSION_MODES, "manual"]);
  const permissionMode = mode === "manual" ? "default" : mode;
  if (plugin && hooks) {
    problems.push({ path, message: "A plugin's agent cannot have hooks.", fix: "Copy it to .claude/agents." });
  }
  if (plugin || isRestricted(definition, config)) return permissionMode === "plan" ? { permissionMode } : {};
  return { permissionMode, mcpServers, hooks: hooks ? { hooks, scope, path } : undefined };
}
