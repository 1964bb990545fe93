// What `gaffer doctor` reports. It reads files, runs nothing, and holds no secret.

import { readdirSync } from "node:fs";
import { inspectConfig } from "../../config/load.ts";
import { memoryFolders } from "../../config/locations.ts";
import { allowsHooks } from "../../config/managed/policy.ts";
import type { Config, ConfigOptions, Problem, Scope } from "../../config/types.ts";
import { UsageError } from "../../core/errors.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import { totalTokens } from "../../features/context/tokens.ts";
import { readHooks } from "../../features/hooks/schema.ts";
import { stopBlockCap } from "../../features/hooks/session-events.ts";
import { loadInstructions, type MayRead } from "../../features/instructions/load.ts";
import { mcpTimeouts } from "../../features/mcp/timeouts.ts";
import { listingLine, skillListing } from "../../features/skills/listing.ts";
import { loadSkills } from "../../features/skills/load.ts";
import type { Skill, SkillOptions } from "../../features/skills/skill.ts";
import { withBuiltIn } from "../../features/subagents/definitions.ts";
import { loadAgents } from "../../features/subagents/load-agents.ts";
import { isFolder } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { redactorFor } from "../../platform/secrets/index.ts";
import { gafferHome } from "../../platform/state/state.ts";
import { MissingKey } from "../../providers/endpoints.ts";
import { shellSettings } from "../../tools/shell/settings.ts";
import { asAgent } from "../child/definition.ts";
import { chooseModels } from "../models.ts";
import { hookAdvice, matcherAdvice, ruleAdvice, serverAdvice, skillAdvice } from "./advice.ts";
import { hookTarget, serverTarget } from "./targets.ts";
import { unusedVariables } from "./variables.ts";

interface FileEntry {
  scope: Scope;
  path: string;
}

export interface NamedEntry extends FileEntry {
  name: string;
  aliases?: string[];
  /** What it adds to every request, and what it adds when it is used. Estimates. */
  tokens?: number;
  tokensOnUse?: number;
}

/** Hooks and servers that wait for trust are listed too, so that they can be read before it is given. */
interface Runnable extends FileEntry {
  type: string;
  /** The script, program or host, without arguments. */
  target: string;
  active: boolean;
}

export interface Finding extends Problem {
  /** An `error` keeps a session from starting. A `note` needs no action if it is intended. */
  severity: "error" | "warning" | "note";
}

export interface Diagnosis {
  projectDir: string;
  trusted: boolean;
  /** Strongest first. */
  settings: (FileEntry & { keys: string[] })[];
  instructions: (FileEntry & { tokens: number; onDemand: boolean })[];
  /** Folders of notes. */
  memory: (FileEntry & { notes: number })[];
  skills: NamedEntry[];
  commands: NamedEntry[];
  agents: NamedEntry[];
  plugins: NamedEntry[];
  hooks: (Runnable & { event: string; matcher?: string })[];
  mcpServers: (Runnable & { name: string })[];
  /** In every request. `skills` is the listing after its budget, for a window of `window` tokens. */
  tokens: { instructions: number; skills: number; agents: number; window: number };
  problems: Finding[];
}

type Options = ConfigOptions & SkillOptions & { contextWindow?: number };

const USUAL_WINDOW = 200_000;

/** `cwd` must be a real path. `guardOf` says which imports the rules let through. */
export async function diagnose(
  options: Options,
  hostEnv: Environment,
  cwd: string,
  guardOf?: (config: Config) => MayRead,
): Promise<Diagnosis> {
  const errors: Problem[] = [];
  const load = (more: ConfigOptions) => inspectConfig({ ...options, ...more }, hostEnv, cwd);
  const config = await load({ onUnreadable: (problem) => errors.push(problem) });
  const ifTrusted = config.trusted ? config : await load({ trust: true });
  const env = { ...hostEnv, ...ifTrusted.settings.env };
  const { skills, ...ofSkills } = await loadSkills(config, options);
  const { agents, ...ofAgents } = await loadAgents(config, options);
  const instructions = await loadInstructions(config, cwd, { ...hostEnv, ...config.settings.env }, guardOf?.(config));
  const hooks = ifTrusted.hooks.map(readHooks);
  const handlers = hooks.flatMap((read) => read.handlers);
  const inFrontMatter = [...skills, ...agents].flatMap((one) => (one.hooks ? [readHooks(one.hooks)] : []));

  const warnings = [
    ...[config, ifTrusted, ofSkills, ofAgents, instructions, ...hooks, ...inFrontMatter].flatMap(
      (part) => part.problems,
    ),
    ...handlers.flatMap((handler) => [...hookAdvice(handler, ifTrusted, env), ...matcherAdvice(handler)]),
    ...ifTrusted.layers.flatMap(ruleAdvice),
    ...ifTrusted.mcpServers.flatMap((server) => serverAdvice(server, env, cwd)),
    ...skills.flatMap(skillAdvice),
  ];
  errors.push(
    ...(await obstacle("model", () => chooseModels(options, ifTrusted, env))),
    ...(await obstacle("shell", () => shellSettings(env, cwd))),
    ...(await obstacle("mcp", () => ifTrusted.mcpServers.length > 0 && mcpTimeouts(env))),
    ...(await obstacle("hooks", () => handlers.length > 0 && stopBlockCap(env))),
    ...(await obstacle("agent", () => checkAgent(ifTrusted, options, env))),
  );
  const notes = [...[ifTrusted, ofSkills, ofAgents].flatMap((part) => part.remarks), ...unusedVariables(env)];
  const files = instructions.files.map(({ scope, path, text, globs }) => {
    return { scope, path, tokens: estimateTokens(text), onDemand: globs !== undefined };
  });
  const agentEntries = agents.map(({ name, scope, path, description, prompt }) => {
    return {
      name,
      scope,
      path,
      tokens: estimateTokens(`${name}: ${description}`),
      tokensOnUse: estimateTokens(prompt),
    };
  });
  const window = options.contextWindow ?? config.settings.context?.window ?? USUAL_WINDOW;
  // Some messages quote a rule, which can hold a secret.
  const redact = redactorFor(hostEnv, ifTrusted).redactMessage;
  return {
    projectDir: config.projectDir,
    trusted: config.trusted,
    settings: ifTrusted.layers.map(({ scope, path, settings }) => ({ scope, path, keys: Object.keys(settings) })),
    instructions: files,
    memory: memoryEntries(config, hostEnv),
    skills: skills.filter(({ kind }) => kind === "skill").map(skillEntry),
    commands: skills.filter(({ kind }) => kind === "command").map(skillEntry),
    agents: agentEntries,
    plugins: config.plugins.map(({ name, root }) => ({ name, scope: "plugin", path: root })),
    hooks: handlers.map((handler) => {
      const { event, matcher, type, scope, path } = handler;
      const active = allowsHooks(config, handler) && config.hooks.some((source) => source.path === path);
      return { event, matcher, type, target: redact(hookTarget(handler)), scope: scope as Scope, path, active };
    }),
    mcpServers: serverEntries(ifTrusted, config, redact),
    tokens: {
      instructions: totalTokens(files.filter((file) => !file.onDemand)),
      skills: estimateTokens(skillListing(skills, window)),
      agents: totalTokens(agentEntries),
      window,
    },
    problems: findings({ error: errors, warning: warnings, note: notes }, redact),
  };
}

/** Why this step of the start would fail, if it would. A missing key is not a fault of a file. */
async function obstacle(path: string, step: () => unknown): Promise<Problem[]> {
  try {
    await step();
    return [];
  } catch (error) {
    if (error instanceof MissingKey) return [];
    if (!(error instanceof UsageError)) throw error;
    return [{ path, message: `No session starts. ${error.message}`, fix: "" }];
  }
}

async function checkAgent(config: Config, options: Options, env: Environment): Promise<void> {
  const { agent } = config.settings;
  if (!agent) return;
  const { agents } = await loadAgents(config, options);
  // It adds the definition's servers and problems to the Config that it is given.
  const copy = { ...config, mcpServers: [...config.mcpServers], problems: [] };
  await asAgent({}, agent, withBuiltIn(agents), copy, env);
}

function memoryEntries(config: Config, env: Environment): Diagnosis["memory"] {
  const folders = config.settings.autoMemoryEnabled === false ? {} : memoryFolders(config, gafferHome(env), env);
  return Object.values<string | undefined>(folders).flatMap((path) => {
    const notes = path && isFolder(path) ? readdirSync(path).filter((name) => name.endsWith(".md")).length : 0;
    return path && notes > 0 ? [{ scope: "user" as const, path, notes }] : [];
  });
}

function skillEntry(skill: Skill): NamedEntry {
  const { name, aliases, scope, path, body } = skill;
  const tokens = skill.modelInvocable ? estimateTokens(listingLine(skill)) : 0;
  return { name, aliases, scope, path, tokens, tokensOnUse: estimateTokens(body) };
}

function serverEntries(ifTrusted: Config, inForce: Config, redact: (text: string) => string): Diagnosis["mcpServers"] {
  const isIn = ({ mcpServers }: Config, { name, path }: NamedEntry) =>
    mcpServers.some((one) => one.name === name && one.path === path);
  // A server of the user's is in force while the project's of the same name waits for trust.
  const all = [...ifTrusted.mcpServers, ...inForce.mcpServers.filter((source) => !isIn(ifTrusted, source))];
  return all.map(({ server, ...source }) => {
    const target = redact(serverTarget(server));
    return { ...source, type: server.type ?? "stdio", target, active: isIn(inForce, source) };
  });
}

function findings(groups: Record<Finding["severity"], Problem[]>, redact: (text: string) => string): Finding[] {
  const all = (["error", "warning", "note"] as const).flatMap((severity) =>
    groups[severity].map(({ path, message, fix }) => ({ severity, path, message: redact(message), fix })),
  );
  return [...new Map(all.map((finding) => [JSON.stringify(finding), finding])).values()];
}
