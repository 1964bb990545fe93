import { UsageError } from "../core/errors.ts";
import { CLOUD_PROVIDERS, type CloudProvider } from "../platform/cloud-choice.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { wholeNumberIn } from "../platform/process/variables.ts";
import { gatewayHeaders } from "./gateway.ts";
import { ollamaUrl } from "./local/ollama-host.ts";
import type { Endpoint, WireName } from "./wire.ts";

/** A provider as the user describes it. */
export interface Provider {
  wire?: WireName;
  baseUrl?: string;
  apiKeyEnv?: string;
  headers?: Record<string, string>;
  window?: number;
  reasoningFiller?: string;
  /** The setting apiKeyHelper. */
  keyCommand?: string;
}

export type Providers = Record<string, Provider>;

const OPENAI = { baseUrl: "https://api.openai.com/v1", baseUrlEnv: "OPENAI_BASE_URL", apiKeyEnv: "OPENAI_API_KEY" };

const BUILT_IN: Record<string, Provider & { baseUrlEnv?: string }> = {
  anthropic: {
    wire: "anthropic",
    baseUrl: "https://api.anthropic.com",
    baseUrlEnv: "ANTHROPIC_BASE_URL",
    apiKeyEnv: "ANTHROPIC_API_KEY",
  },
  openai: { wire: "openai", ...OPENAI },
  "openai-chat": OPENAI,
  google: {
    wire: "google",
    baseUrl: "https://generativelanguage.googleapis.com",
    baseUrlEnv: "GOOGLE_GEMINI_BASE_URL",
    apiKeyEnv: "GEMINI_API_KEY",
  },
  openrouter: { baseUrl: "https://openrouter.ai/api/v1", apiKeyEnv: "OPENROUTER_API_KEY" },
  ollama: { baseUrl: "http://127.0.0.1:11434/v1", baseUrlEnv: "OLLAMA_HOST" },
};

/** Where a provider's key may be in more than one variable. The first wins. */
const KEY_VARIABLES: Record<string, string[]> = {
  anthropic: ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
  google: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
};

const HELPER_LIFETIME_MS = 300_000;

const SUBSCRIPTION_NOTE =
  "With only a subscription, you need no key for `gaffer run` and `gaffer dispatch` with --worker claude or " +
  "--worker codex, nor for `gaffer verify --hook`.";

/** `lack` is the problem without the advice, for a front end that gives its own. */
export class MissingKey extends UsageError {
  readonly lack: string;

  constructor(lack: string, wayOut?: string) {
    super([lack, wayOut, SUBSCRIPTION_NOTE].filter(Boolean).join(" "));
    this.lack = lack;
  }
}

export function providersOf({ providers = {}, apiKeyHelper }: { providers?: Providers; apiKeyHelper?: string }) {
  return apiKeyHelper ? { ...providers, anthropic: { ...providers.anthropic, keyCommand: apiKeyHelper } } : providers;
}

export function providerNames(providers: Providers): string[] {
  return [...new Set([...Object.keys(BUILT_IN), ...CLOUD_PROVIDERS, ...Object.keys(providers)])];
}

/** A provider with an address in the settings is the user's own server, whatever it is called. */
export function isCloud(provider: string, providers: Providers): provider is CloudProvider {
  return CLOUD_PROVIDERS.some((cloud) => cloud === provider) && !providers[provider]?.baseUrl;
}

export function hasKey(provider: string, providers: Providers, env: Environment): boolean {
  return (
    Boolean(providers[provider]?.keyCommand) || keyVariables(provider, providers).some((name) => env[name]?.trim())
  );
}

function keyVariables(provider: string, providers: Providers): string[] {
  const named = providers[provider]?.apiKeyEnv;
  return named ? [named] : (KEY_VARIABLES[provider] ?? [BUILT_IN[provider]?.apiKeyEnv ?? []].flat());
}

/** The key in the first of these variables that is set. */
export function keyIn(env: Environment, ...variables: string[]): { key: string; keySource: string } | undefined {
  const keySource = variables.find((name) => env[name]?.trim());
  const key = keySource && env[keySource]?.trim();
  if (!key) return undefined;
  if (!/[^\x20-\x7e]/.test(key)) return { key, keySource };
  throw new UsageError(`${keySource} holds a line break or another character that no key has. Set it again.`);
}

/** The bearer token for a gateway to Claude: that of ANTHROPIC_AUTH_TOKEN, or else what apiKeyHelper prints. */
export function anthropicLogin(providers: Providers, env: Environment) {
  const token = keyIn(env, "ANTHROPIC_AUTH_TOKEN");
  const command = providers.anthropic?.keyCommand;
  if (token || !command) return token;
  const lifetimeMs = wholeNumberIn(env, "CLAUDE_CODE_API_KEY_HELPER_TTL_MS", 0) ?? HELPER_LIFETIME_MS;
  return { keySource: "the output of apiKeyHelper", login: { command, lifetimeMs } };
}

function loginOf(provider: string, providers: Providers, env: Environment): Partial<Endpoint> | undefined {
  const fromVariable = keyIn(env, ...keyVariables(provider, providers));
  const bearer = provider === "anthropic" && !providers.anthropic?.apiKeyEnv && anthropicLogin(providers, env);
  if (!bearer) return fromVariable && { ...fromVariable, bearer: fromVariable.keySource === "ANTHROPIC_AUTH_TOKEN" };
  if ("key" in bearer) return { ...bearer, bearer: true };
  // A helper may print an API key or a gateway's token, so it goes in both headers, as Claude Code sends it.
  const adapt: Endpoint["adapt"] = (post, { key = "" }) => {
    return { ...post, headers: { "x-api-key": fromVariable?.key ?? key, ...post.headers } };
  };
  return { ...bearer, bearer: true, adapt };
}

/** For any provider but a cloud. Settings win over the environment, and that over what is built in. */
export function endpointOf(provider: string, providers: Providers, env: Environment): Endpoint {
  const own = providers[provider] ?? {};
  const { baseUrlEnv, apiKeyEnv, keyCommand: _, ...merged } = { ...BUILT_IN[provider], ...own };
  const fromEnv = (baseUrlEnv && env[baseUrlEnv]?.trim()) || undefined;
  const chosenUrl = own.baseUrl ?? (fromEnv && provider === "ollama" ? ollamaUrl(fromEnv) : fromEnv);
  const baseUrlSource = (!own.baseUrl && baseUrlEnv) || `the setting providers.${provider}.baseUrl`;
  const login = loginOf(provider, providers, env);
  // A server of the user's own choosing may well need no key.
  if (!login && apiKeyEnv && (own.apiKeyEnv || !chosenUrl)) {
    throw new MissingKey(`There is no key for ${provider}. Set ${apiKeyEnv}.`);
  }
  return {
    ...merged,
    provider,
    baseUrlSource,
    chosen: chosenUrl !== undefined,
    wire: merged.wire ?? "openai-chat",
    baseUrl: checkedUrl(chosenUrl ?? merged.baseUrl, baseUrlSource),
    keySource: apiKeyEnv ?? `the variable that the setting providers.${provider}.apiKeyEnv names`,
    headers: { ...(provider === "anthropic" && gatewayHeaders(env)), ...lowerCased(merged.headers) },
    ...login,
  };
}

export function lowerCased(headers: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

export function checkedUrl(address = "", source: string): string {
  if (/^https?:\/\/[^?#]+$/i.test(address) && URL.canParse(address)) return address.replace(/\/+$/, "");
  throw new UsageError(`Set ${source} to an http or https address with no query, such as http://localhost:8000/v1.`);
}
