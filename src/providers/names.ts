// From what the user calls a model to a provider and that provider's name for it.
import { UsageError } from "../core/errors.ts";
import { AWAITS_TRUST, type CloudChoice, chosenClouds } from "../platform/cloud-choice.ts";
import type { Environment } from "../platform/process/spawn.ts";
import aliases from "./catalogue/aliases.json" with { type: "json" };
import { hasKey, isCloud, MissingKey, type Providers, providerNames } from "./endpoints.ts";
import { vendorName } from "./family.ts";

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

interface ModelName {
  provider: string;
  /** At a cloud it may still be an alias, or the vendor's id: the cloud's own depends on the region. */
  name: string;
}

/** `home` is the provider of the session's model. If it is a cloud, a name without a provider stays there. */
export function readModelName(given: string, providers: Providers, env: Environment, home?: string): ModelName {
  const choice = chosenCloud(env, providers);
  const text = withoutSuffix(given);
  if (text === "default") return readModelName(defaultModel(providers, env, home), providers, env, home);
  const known = providerNames(providers);
  const [, prefix = "", rest = ""] = /^([^/]+)\/(\S+)$/.exec(text) ?? [];
  if (known.includes(prefix)) {
    if (choice && prefix !== choice.provider) throw staysInCloud(choice, given);
    return servesClaude(prefix, providers) ? claudeAt(prefix, rest, env) : { provider: prefix, name: rest };
  }
  const isWord = /^\S+$/.test(text);
  const vendor = aliasOf(text) ? "anthropic" : isWord && !prefix && vendorOf(text);
  if (choice && vendor && vendor !== "anthropic") throw staysInCloud(choice, given);
  const cloud = choice?.provider ?? (home && isCloud(home, providers) ? home : undefined);
  if (cloud === "azure" && vendor === "openai") return { provider: cloud, name: text };
  // A cloud's own ids, such as ARNs and the names of deployments, need not show their vendor.
  const mayBeClaude = vendor ? vendor === "anthropic" : isWord && (!prefix || text.startsWith("arn:"));
  if (cloud && cloud !== "azure" && mayBeClaude) return claudeAt(cloud, text, env);
  if (vendor) return vendor === "anthropic" ? claudeAt(vendor, text, env) : { provider: vendor, name: text };
  throw new UsageError(
    `The model ${JSON.stringify(given)} names no known provider. Write provider/id, with one of ${known.join(", ")}, ` +
      "or add a provider under `providers` in settings.",
  );
}

/** Claude Code's settings ask for the long window with this suffix. Here the catalogue knows the window. */
function withoutSuffix(name = ""): string {
  return name.trim().replace(/\[1m\]$/i, "");
}

function aliasOf(text: string) {
  return ALIASES.find((alias) => alias === text.toLowerCase().replace(/^(opusplan|best)$/, "opus"));
}

function servesClaude(provider: string, providers: Providers): boolean {
  return provider !== "azure" && isCloud(provider, providers);
}

function claudeAt(provider: string, name: string, env: Environment): ModelName {
  const alias = aliasOf(name);
  if (!alias) return { provider, name };
  const pinned = withoutSuffix(env[`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`]);
  return { provider, name: pinned || (provider === "anthropic" ? aliases[alias] : alias) };
}

/** The cloud that a variable chooses. Throws if it cannot be used, so that requests do not silently go elsewhere. */
function chosenCloud(env: Environment, providers: Providers): CloudChoice | undefined {
  const choices = chosenClouds(env);
  const awaited = choices.find(({ variable }) => env[variable] === AWAITS_TRUST);
  if (awaited) {
    throw new UsageError(
      `This project's settings choose ${awaited.name}, and the folder is not trusted. Gaffer will not send its work ` +
        "there or elsewhere. Read the settings, then run `gaffer trust`.",
    );
  }
  const [choice, second] = choices;
  if (!choice) return undefined;
  if (!choice.provider) {
    throw staysInCloud({ ...choice, name: `${choice.name}, which only --worker claude can use` }, "another provider");
  }
  if (second?.provider) throw new UsageError(`${choice.variable} and ${second.variable} are both set. Set one to 0.`);
  if (isCloud(choice.provider, providers)) return choice;
  throw staysInCloud(choice, `the address in the setting providers.${choice.provider}.baseUrl`);
}

export function staysInCloud({ variable, name }: CloudChoice, elsewhere: string): UsageError {
  return new UsageError(
    `${variable} chooses ${name}, so Gaffer will not send your work to ${elsewhere}. If that is allowed, ` +
      `set ${variable} to 0 where it is set: in your shell, or under "env" in settings.`,
  );
}

/**
 * Throws a UsageError unless an entry of the setting availableModels covers the model. An entry that names no provider
 * is about the model's vendor, or about the cloud that a variable chooses.
 */
export function checkAvailable(provider: string, name: string, available: readonly string[], env: Environment): void {
  const isChosen = chosenClouds(env).some((choice) => choice.provider === provider);
  const covers = (entry: string) => {
    const written = withoutSuffix(entry);
    const namesProvider = written.startsWith(`${provider}/`);
    const text = namesProvider ? written.slice(provider.length + 1) : written;
    const alias = aliasOf(text);
    const vendor = alias ? "anthropic" : vendorOf(text);
    if (!namesProvider && !isChosen && provider !== (vendor ?? "anthropic")) return false;
    if (alias) return name.includes(`-${alias}`);
    if (!namesProvider && !vendor) return name === text;
    return [name, vendorName(name)].some((spelling) => `${spelling}-`.startsWith(`${text}-`));
  };
  if (available.some(covers)) return;
  const choices = available.join(", ") || "none";
  throw new UsageError(`The setting availableModels does not allow ${provider}/${name}. It allows: ${choices}.`);
}

export function vendorOf(name: string): string | undefined {
  return VENDORS.find(([shape]) => shape.test(name))?.[1];
}

/** Whether `provider/name` is served by the model's own vendor, and not by a cloud, a router or the user's server. */
export function isAtVendor(modelId: string): boolean {
  const [provider = "", name = ""] = modelId.split("/");
  return provider === "anthropic" || vendorOf(name) === provider.replace(/-chat$/, "");
}

/** The model when no option names one. ANTHROPIC_MODEL outranks the setting, but never moves work to another provider. */
export function configuredModel(setting: string | undefined, providers: Providers, env: Environment): string {
  const name = setting ?? defaultModel(providers, env);
  const pinned = env.ANTHROPIC_MODEL?.trim();
  if (!pinned) return name;
  const { provider } = readModelName(name, providers, env);
  if (servesClaude(provider, providers)) return `${provider}/${pinned === "default" ? "sonnet" : pinned}`;
  if (provider !== "anthropic") return name;
  // A gateway's ids need not look like Anthropic's.
  return pinned === "default" || aliasOf(withoutSuffix(pinned)) ? pinned : `anthropic/${pinned}`;
}

/** With no model named, the cloud that is chosen decides, or else the key that is set. */
function defaultModel(providers: Providers, env: Environment, home = ""): string {
  if (chosenCloud(env, providers) || servesClaude(home, providers)) return "sonnet";
  for (const [provider, { main }] of DEFAULTS) {
    if (!hasKey(provider, providers, env)) continue;
    return `${provider}/${(provider === "anthropic" && env.ANTHROPIC_DEFAULT_SONNET_MODEL) || main}`;
  }
  throw new MissingKey(
    "No model is chosen and no key is set.",
    "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or name a local model with --model ollama/<name>.",
  );
}

/**
 * The small model of the same provider. Undefined for a server that only implements a vendor's API, and for a cloud
 * unless a variable names one: an account there has only the models that its owner has enabled.
 */
export function smallModel(modelId: string, providers: Providers, env: Environment): string | undefined {
  const [provider = "", name = ""] = modelId.split("/");
  const pinned = env.ANTHROPIC_SMALL_FAST_MODEL?.trim() || env.ANTHROPIC_DEFAULT_HAIKU_MODEL?.trim();
  if (pinned && (provider === "anthropic" || servesClaude(provider, providers))) return `${provider}/${pinned}`;
  if (vendorOf(name) !== provider.replace(/-chat$/, "")) return undefined;
  const small = DEFAULTS.get(provider)?.small;
  return provider === "anthropic" ? "haiku" : small && `${provider}/${small}`;
}
