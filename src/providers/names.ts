// From what the user calls a model to a provider and that provider's name for it.
import { UsageError } from "../core/errors.ts";
import { chosenCloud } from "../platform/cloud-choice.ts";
import type { Environment } from "../platform/process/spawn.ts";
import aliases from "./catalogue/aliases.json" with { type: "json" };
import { keyVariable, MissingKey, type Providers, providerNames } from "./endpoints.ts";

const VENDORS: [RegExp, string][] = [
  [/^claude-/, "anthropic"],
  [/^(gpt-(?!oss)|chatgpt-|codex-|o\d(-|$))/, "openai"],
  [/^gemini-/, "google"],
];

const ALIASES = ["fable", "opus", "sonnet", "haiku"] as const;

/** In order of preference, when several keys are set. */
const DEFAULTS = new Map([
  ["anthropic", { main: aliases.sonnet, small: aliases.haiku }],
  ["openai", { main: aliases.gpt, small: aliases["gpt-small"] }],
  ["openai-chat", { main: aliases.gpt, small: aliases["gpt-small"] }],
  ["google", { main: aliases["gemini-pro"], small: aliases["gemini-flash"] }],
]);

export function readModelName(given: string, providers: Providers, env: Environment) {
  refuseOtherProvider(env);
  // Claude Code's settings ask for the long window with this suffix. Here the catalogue knows the window.
  const text = given.trim().replace(/\[1m\]$/i, "");
  if (text === "default") return readModelName(defaultModel(providers, env), providers, env);
  const alias = ALIASES.find((one) => one === text.replace(/^opusplan$/, "opus"));
  if (alias) {
    return { provider: "anthropic", name: env[`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`] || aliases[alias] };
  }
  const known = providerNames(providers);
  const [, prefix, name] = /^([^/]+)\/(\S+)$/.exec(text) ?? [];
  if (prefix && name && known.includes(prefix)) return { provider: prefix, name };
  const vendor = /^\S+$/.test(text) && !prefix && vendorOf(text);
  if (vendor) return { provider: vendor, name: text };
  throw new UsageError(
    `The model ${JSON.stringify(given)} names no known provider. Write provider/id, with one of ${known.join(", ")}, ` +
      "or add a provider under `providers` in settings.",
  );
}

/** Throws if the environment chooses a cloud such as Bedrock, so that requests do not silently go elsewhere. */
export function refuseOtherProvider(env: Environment): void {
  const cloud = chosenCloud(env);
  if (!cloud) return;
  throw new UsageError(
    `${cloud.variable} chooses ${cloud.name}, which Gaffer does not support, and it will not send your work to ` +
      "another provider instead. For unattended work, use --worker claude. If another provider is allowed, " +
      `set ${cloud.variable} to 0 where it is set: in your shell, or under "env" in settings.`,
  );
}

/** Throws a UsageError unless an entry of the setting availableModels covers the model. */
export function checkAvailable(provider: string, name: string, available: readonly string[]): void {
  const covers = (entry: string) => {
    const text = entry.replace(/\[1m\]$/i, "").replace(/^opusplan$/, "opus");
    if (ALIASES.some((alias) => alias === text)) return provider === "anthropic" && name.includes(`-${text}`);
    const id = text.includes("/") || vendorOf(text) === undefined ? text : `${vendorOf(text)}/${text}`;
    return `${provider}/${name}-`.startsWith(`${id}-`) || (provider === "anthropic" && name === text);
  };
  if (available.some(covers)) return;
  const choices = available.join(", ") || "none";
  throw new UsageError(`The setting availableModels does not allow ${provider}/${name}. It allows: ${choices}.`);
}

export function vendorOf(name: string): string | undefined {
  return VENDORS.find(([shape]) => shape.test(name))?.[1];
}

/** The model when no option names one. ANTHROPIC_MODEL outranks the setting, but never moves work to another provider. */
export function configuredModel(setting: string | undefined, providers: Providers, env: Environment): string {
  refuseOtherProvider(env);
  const name = setting ?? defaultModel(providers, env);
  const pinned = env.ANTHROPIC_MODEL?.trim();
  if (!pinned || readModelName(name, providers, env).provider !== "anthropic") return name;
  // A gateway's ids need not look like Anthropic's.
  return ["default", ...ALIASES].some((alias) => pinned.startsWith(alias)) ? pinned : `anthropic/${pinned}`;
}

/** With no model named, the key that is set decides. */
function defaultModel(providers: Providers, env: Environment): string {
  for (const [provider, { main }] of DEFAULTS) {
    if (!keyVariable(provider, providers, env)) continue;
    return `${provider}/${(provider === "anthropic" && env.ANTHROPIC_DEFAULT_SONNET_MODEL) || main}`;
  }
  throw new MissingKey(
    "No model is chosen and no key is set.",
    "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or name a local model with --model ollama/<name>.",
  );
}

/** The small model of the same vendor. Undefined for a server that only implements that vendor's API. */
export function smallModel(modelId: string): string | undefined {
  const [provider = "", name = ""] = modelId.split("/");
  if (vendorOf(name) !== provider.replace(/-chat$/, "")) return undefined;
  const small = DEFAULTS.get(provider)?.small;
  return provider === "anthropic" ? "haiku" : small && `${provider}/${small}`;
}
