// Completes the caller's options, once, from the environment, the settings files and the agent definition.
import { realpathSync } from "node:fs";
import { loadConfig } from "../config/load.ts";
import type { Config, Problem } from "../config/types.ts";
import { UsageError } from "../core/errors.ts";
import { withBuiltIn } from "../features/subagents/definitions.ts";
import type { AgentDefinition } from "../features/subagents/load-agents.ts";
import { cloudLoginVariables } from "../platform/cloud-choice.ts";
import { isFolder } from "../platform/files/files.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { refuseBadOptions, SESSION_OPTIONS } from "./option-names.ts";
import type { SessionOptions } from "./options.ts";
import { resumedModel } from "./resumed-model.ts";

export interface ResolvedOptions {
  /** The caller's, completed by the agent definition if the session runs as one. */
  readonly options: Readonly<SessionOptions>;
  /** The workspace's real path. */
  readonly cwd: string;
  /** The caller's environment. It alone decides where state is kept. */
  readonly hostEnv: Environment;
  /** `hostEnv`, with the settings' `env` on top. */
  readonly env: Environment;
  readonly config: Config;
  /** The built-in agent definitions and the user's. */
  readonly agents: readonly AgentDefinition[];
  readonly agentProblems: readonly Problem[];
  /** Whether `options.model` comes from the log of the session that goes on. */
  readonly isModelResumed: boolean;
}

export async function resolveOptions(ofCaller: SessionOptions): Promise<ResolvedOptions> {
  refuseBadOptions("createSession", ofCaller, SESSION_OPTIONS);
  const cwd = workspaceAt(ofCaller.cwd ?? process.cwd());
  const hostEnv = ofCaller.env ?? process.env;
  const resumed = resumedModel(ofCaller, hostEnv, cwd);
  const given = resumed ? { ...ofCaller, ...resumed } : ofCaller;
  const config = given.inherited?.config ?? (await loadConfig(given, hostEnv, cwd));
  const env = { ...hostEnv, ...config.settings.env };
  const { agents, problems: agentProblems } = await agentsOf(config, given);
  const resolved = { options: given, cwd, hostEnv, env, config, agents, agentProblems, isModelResumed: !!resumed };
  if (!given.unattended && !given.inherited) withholdCloudLogins(resolved);

  const agent = given.child ? undefined : (given.agent ?? config.settings.agent);
  if (!agent) return resolved;
  const { asAgent } = await import("./child/definition.ts");
  return { ...resolved, options: await asAgent(given, agent, agents, config, env) };
}

/** A cloud's keys are the harness's own login while it uses that cloud. Unattended work gets no secrets in any case. */
function withholdCloudLogins({ config: { settings }, options, env, agents }: ResolvedOptions): void {
  const ofOptions = [options.model, options.fallbackModel, options.fastModel, options.goodModel];
  const ofSettings = [settings.model, settings.fallbackModel, ...Object.values(settings.models ?? {})];
  const ofAgents = [env.CLAUDE_CODE_SUBAGENT_MODEL, ...agents.map(({ model }) => model)];
  const names = cloudLoginVariables(env, [...ofOptions, ...ofSettings, ...ofAgents]);
  if (names.length === 0) return;
  settings.sandbox = { ...settings.sandbox, unsetEnv: [...(settings.sandbox?.unsetEnv ?? []), ...names] };
}

export function workspaceAt(path: string): string {
  if (isFolder(path)) return realpathSync.native(path);
  throw new UsageError(`The working folder ${path} does not exist.`);
}

async function agentsOf(config: Config, options: SessionOptions) {
  if (options.inherited) return { agents: options.inherited.agents, problems: [] };
  if (!options.agents && !config.folders.some(({ kind }) => kind === "agents")) {
    return { agents: withBuiltIn([]), problems: [] };
  }
  const { loadAgents } = await import("../features/subagents/load-agents.ts");
  const { agents, problems } = await loadAgents(config, options);
  return { agents: withBuiltIn(agents), problems };
}
