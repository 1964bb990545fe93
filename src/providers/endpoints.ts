import { UsageError } from "../core/errors.ts";
import type { Environment } from "../platform/process/spawn.ts";
import type { Endpoint, WireName } from "./wire.ts";

/** A provider as the user describes it. */
export interface Provider {
  wire?: WireName;
  baseUrl?: string;
  apiKeyEnv?: string;
  headers?: Record<string, string>;
  window?: number;
  reasoningFiller?: string;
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
  ollama: { baseUrl: "http://127.0.0.1:11434/v1", window: 32_768 },
};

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

export function providerNames(providers: Providers): string[] {
  return Object.keys({ ...BUILT_IN, ...providers });
}

/** The variable that holds a provider's key, if one is set. */
export function keyVariable(provider: string, providers: Providers, env: Environment): string | undefined {
  const named = providers[provider]?.apiKeyEnv;
  const usual =
    provider === "anthropic" ? ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"] : [BUILT_IN[provider]?.apiKeyEnv];
  return (named ? [named] : usual).find((name) => name && env[name]?.trim());
}

/** Settings win over the environment, and that over what is built in. */
export function endpointOf(provider: string, providers: Providers, env: Environment): Endpoint {
  const own = providers[provider] ?? {};
  const { baseUrlEnv, apiKeyEnv, ...merged } = { ...BUILT_IN[provider], ...own };
  const chosenUrl = own.baseUrl ?? ((baseUrlEnv && env[baseUrlEnv]?.trim()) || undefined);
  const baseUrlSource = (!own.baseUrl && baseUrlEnv) || `the setting providers.${provider}.baseUrl`;
  const variable = keyVariable(provider, providers, env);
  // A server of the user's own choosing may well need no key.
  if (!variable && apiKeyEnv && (own.apiKeyEnv || !chosenUrl)) {
    throw new MissingKey(`There is no key for ${provider}. Set ${apiKeyEnv}.`);
  }
  const key = variable && env[variable]?.trim();
  if (key && /[^\x20-\x7e]/.test(key)) {
    throw new UsageError(`${variable} holds a line break or another character that no key has. Set it again.`);
  }
  const headers = Object.entries(merged.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  return {
    ...merged,
    provider,
    key,
    baseUrlSource,
    bearer: variable === "ANTHROPIC_AUTH_TOKEN",
    wire: merged.wire ?? "openai-chat",
    baseUrl: checkedUrl(chosenUrl ?? merged.baseUrl, baseUrlSource),
    keySource: variable ?? apiKeyEnv ?? `the variable that the setting providers.${provider}.apiKeyEnv names`,
    headers: Object.fromEntries(headers),
  };
}

function checkedUrl(address = "", source: string): string {
  if (/^https?:\/\/[^?#]+$/i.test(address) && URL.canParse(address)) return address.replace(/\/+$/, "");
  throw new UsageError(`Set ${source} to an http or https address with no query, such as http://localhost:8000/v1.`);
}
