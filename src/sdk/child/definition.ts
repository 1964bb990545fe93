// Turns an agent definition into session options: for a child, and for the session that `--agent` starts.

import { bypassDisabledBy } from "../../config/managed/policy.ts";
import { serversOfAgent } from "../../config/mcp/load.ts";
import type { Config } from "../../config/types.ts";
import { UsageError } from "../../core/errors.ts";
import { findAgent, noSuchAgent } from "../../features/subagents/definitions.ts";
import type { AgentDefinition } from "../../features/subagents/load-agents.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { providersOf } from "../../providers/endpoints.ts";
import { configuredModel, readModelName, smallModel } from "../../providers/names.ts";
import type { SessionOptions } from "../options.ts";

/** The caller's own options win. The definition's servers and problems are added to `config`. */
export async function asAgent(
  options: SessionOptions,
  name: string,
  agents: readonly AgentDefinition[],
  config: Config,
  env: Environment,
) {
  const definition = findAgent(agents, name);
  if (!definition) throw new UsageError(`--agent: ${noSuchAgent(agents, name)}`);
  const { permissionMode, scope } = definition;
  // As in settings, a repository cannot switch approvals off.
  const mayChoose = permissionMode !== "bypassPermissions" || (scope !== "project" && !bypassDisabledBy(config));
  return {
    ...(await withDefinition(options, definition, config, env)),
    model: options.model ?? modelFor(definition, options, config, env),
    initialPrompt: definition.initialPrompt,
    effort: options.effort ?? definition.effort,
    maxTurns: options.maxTurns ?? definition.maxTurns,
    permissionMode: options.permissionMode ?? (mayChoose ? permissionMode : undefined),
  };
}

/** `fast` and `good` mean the user's models. Only a full `provider/id` may move the work to another vendor. */
function modelFor({ model, path }: AgentDefinition, options: SessionOptions, config: Config, env: Environment) {
  if (!model || model === "inherit") return undefined;
  if (model.includes("/")) return model;
  const { models: tiers, model: setting } = config.settings;
  const providers = providersOf(config.settings);
  if (model === "good") return options.goodModel ?? tiers?.good;
  const { provider, name } = readModelName(configuredModel(setting, providers, env), providers, env);
  if (model === "fast") return options.fastModel ?? tiers?.fast ?? smallModel(`${provider}/${name}`, providers, env);
  const own = readModelName(model, providers, env, provider);
  if (own.provider === provider) return `${provider}/${own.name}`;
  const message = `Its model ${model} belongs to another provider, so the session runs on ${provider}/${name}.`;
  config.problems.push({ path, message, fix: "To use it, write it as provider/id." });
  return undefined;
}

/** Applies the parts of a definition that mean the same for a child and for an `--agent` session. */
export async function withDefinition(
  options: SessionOptions,
  definition: AgentDefinition,
  config: Config,
  env: Environment,
): Promise<SessionOptions> {
  await addServers(definition, config, env);
  const appended = [options.appendSystemPrompt, ...(await skillTexts(definition, config, options))];
  return {
    ...options,
    systemPrompt: options.systemPrompt ?? (definition.prompt || undefined),
    appendSystemPrompt: appended.filter(Boolean).join("\n\n"),
    onlyTools: definition.tools,
    disallowedTools: [...(options.disallowedTools ?? []), ...(definition.disallowedTools ?? [])],
    agentHooks: definition.hooks,
    ...(definition.omitClaudeMd && { instructions: false }),
  };
}

async function skillTexts({ skills: names = [], path }: AgentDefinition, config: Config, options: SessionOptions) {
  if (names.length === 0) return [];
  const { findSkill, loadSkills } = await import("../../features/skills/index.ts");
  const { skills } = await loadSkills(config, options);
  return names.flatMap((name) => {
    const skill = findSkill(skills, name);
    if (!skill) config.problems.push({ path, message: `There is no skill named ${name}.`, fix: 'Correct "skills".' });
    return skill ? `The skill ${skill.name}, from ${skill.path}:\n${skill.body}` : [];
  });
}

/** Adds the servers that the definition configures itself. One that it only names is in `config` already. */
async function addServers({ mcpServers, scope, path }: AgentDefinition, config: Config, env: Environment) {
  const own = await serversOfAgent(mcpServers, { scope, path }, config, env);
  const isNew = ({ name }: { name: string }) => !config.mcpServers.some((known) => known.name === name);
  config.mcpServers.push(...own.filter(isNew));
}
