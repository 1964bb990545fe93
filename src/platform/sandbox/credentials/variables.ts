// Which variables a confined program goes without.

import { wordList } from "../../../core/util/text.ts";
import { FORGE_TOKEN_VARIABLES } from "../../forges.ts";
import type { Environment } from "../../process/spawn.ts";
import { type SecretSources, withoutSecrets } from "../../secrets/index.ts";

/** What an agent and its harness log in with. No sandboxed command gets these, even when a person is there. */
const AGENT_VARIABLES = wordList(`
  ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY CODEX_API_KEY
  AZURE_OPENAI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_API_KEY OLLAMA_API_KEY GITLAB_TOKEN CI_JOB_TOKEN
  AWS_BEARER_TOKEN_BEDROCK ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_AUTH_TOKEN AZURE_OPENAI_AD_TOKEN
  CLAUDE_CODE_CLIENT_KEY_PASSPHRASE
  ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN SSH_AUTH_SOCK GIT_ASKPASS SSH_ASKPASS
  TEMPORAL_API_KEY TEMPORAL_TLS_CLIENT_KEY_DATA TEMPORAL_GRPC_META_AUTHORIZATION TEMPORAL_CODEC_AUTH`);
/** A shorter value is taken for a dummy, which other variables could contain by chance. */
const MIN_SECRET_LENGTH = 16;

export interface VariableConfig extends SecretSources {
  settings: SecretSources["settings"] & { sandbox?: { unsetEnv?: string[] }; dispatch?: { workerEnv?: string[] } };
}

export function agentVariables({ settings }: VariableConfig): string[] {
  const ofProviders = Object.values(settings.providers ?? {}).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  return [...AGENT_VARIABLES, ...FORGE_TOKEN_VARIABLES, ...ofProviders];
}

/** An overlay for attended work: it removes the agents' logins, git's, and any variable that holds a copy of one. */
export function withoutLoginVariables(env: Environment, config: VariableConfig): Environment {
  const names = agentVariables(config);
  const values = names.map((name) => env[name] ?? "").filter((value) => value.length >= MIN_SECRET_LENGTH);
  const copies = Object.keys(env).filter((name) => values.some((value) => env[name]?.includes(value)));
  const ofGit = Object.entries(withoutSecrets(env, config)).filter(([name]) => name.startsWith("GIT_CONFIG_"));
  const unset = config.settings.sandbox?.unsetEnv ?? [];
  return { ...removing([...names, ...copies, ...unset]), ...Object.fromEntries(ofGit) };
}

/** An overlay for unattended work: it removes every secret-like variable but those of `dispatch.workerEnv` and `kept`. */
export function withoutSecretVariables(
  env: Environment,
  config: VariableConfig,
  kept: readonly string[] = [],
): Environment {
  const { dispatch, sandbox } = config.settings;
  const allowed = [...(dispatch?.workerEnv ?? []), ...kept];
  const removed = Object.entries(withoutSecrets(env, config)).filter(([name]) => !allowed.includes(name));
  return { ...Object.fromEntries(removed), ...removing(sandbox?.unsetEnv ?? []) };
}

/**
 * Like `withoutSecretVariables`, for the variables that a server's own settings give it. One that only passes on an
 * allowed variable under another name, as `"API_KEY": "${MY_KEY}"` does, is allowed too.
 */
export function withoutOwnSecrets(own: Environment, env: Environment, config: VariableConfig): Environment {
  const allowedValues = (config.settings.dispatch?.workerEnv ?? []).flatMap((name) => env[name] || []);
  const passedOn = Object.keys(own).filter((name) => allowedValues.includes(own[name] ?? ""));
  const overlay = withoutSecretVariables({ ...env, ...own }, config, passedOn);
  return Object.fromEntries(Object.entries(overlay).filter(([name]) => own[name] !== undefined));
}

/** The first of these variables whose value is among a program's arguments. */
export function variableAmong(
  words: readonly string[],
  names: readonly string[],
  env: Environment,
): string | undefined {
  return names.find((name) => {
    const value = env[name] ?? "";
    // A variable such as KUBECONFIG or SSH_AUTH_SOCK only holds a path.
    return value.length >= MIN_SECRET_LENGTH && !value.startsWith("/") && words.some((word) => word.includes(value));
  });
}

function removing(names: readonly string[]): Environment {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}
