// Writes src/providers/catalogue from two data packages, so that a run loads one small table and not a megabyte.
// To refresh it, update both packages and PRICES_ON, and run this script. With --check it writes nothing, and fails on
// a difference.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { findProvider } from "@pydantic/genai-prices";
import { MODEL_CONFIGS } from "llm-zoo";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const FOLDER = "src/providers/catalogue";
/** The packages also list prices that begin later. A fixed day gives the same table whenever the script runs. */
const PRICES_ON = new Date("2027-01-01");
const PROVIDERS = ["anthropic", "openai", "google", "openrouter"];
const RATES = ["input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok"];

/** Each alias is the highest version of its family. */
const FAMILIES = {
  fable: ["anthropic", /^claude-fable-([\d-]+)$/],
  opus: ["anthropic", /^claude-opus-([\d-]+)$/],
  sonnet: ["anthropic", /^claude-sonnet-([\d-]+)$/],
  haiku: ["anthropic", /^claude-haiku-([\d-]+)$/],
  gpt: ["openai", /^gpt-([\d.]+)(?:-sol)?$/],
  "gpt-small": ["openai", /^gpt-([\d.]+)-(?:mini|luna)$/],
  "gemini-pro": ["google", /^gemini-([\d.]+)-pro(?:-preview)?$/],
  "gemini-flash": ["google", /^gemini-([\d.]+)-flash$/],
};

/**
 * Models that the packages do not list yet. The names are in Anthropic's SDK, and the figures are those that Claude
 * Code 2.1.358 works with. A model is no longer taken from here once the packages have it.
 */
const ADDED = {
  anthropic: [
    claude("claude-fable-5-2", [8, 40, 0.2, 10]),
    claude("claude-opus-5-6", [4, 20, 0.2, 5]),
    claude("claude-sonnet-5-6", [2, 10, 0.1, 2.5]),
  ],
};

function claude(id, rates) {
  const prices = Object.fromEntries(RATES.map((name, at) => [name, rates[at]]));
  const match = { or: [{ equals: id }, { regex: `^${id}-\\d{8}$` }] };
  return { id, match, context_window: 1_000_000, maxOutput: 128_000, prices };
}

function modelsOf(providerId) {
  const { models } = findProvider({ providerId });
  const added = (ADDED[providerId] ?? []).filter(({ id }) => !models.some((model) => model.id === id));
  return [...added, ...models];
}

const literal = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** The package's matching rules, as a pattern to be tried at the start of a name. */
function patternOf(rule) {
  if (rule.or) return rule.or.map(patternOf).join("|");
  if (rule.and) return rule.and.map((part) => `(?=${patternOf(part)})`).join("");
  if (rule.equals) return `${literal(rule.equals)}$`;
  if (rule.starts_with) return literal(rule.starts_with);
  if (rule.ends_with) return `.*${literal(rule.ends_with)}$`;
  if (rule.contains) return `.*${literal(rule.contains)}`;
  if (rule.regex) return `.*(?:${rule.regex})`;
  throw new Error(`Unknown matching rule: ${JSON.stringify(rule)}`);
}

/** The latest prices that have begun, as rates and, for long prompts, a threshold with the rates above it. */
function pricesOf({ prices }) {
  const begun = ({ constraint }) => !(new Date(constraint?.start_date) > PRICES_ON);
  const current = Array.isArray(prices) ? prices.findLast(begun).prices : prices;
  if (current.input_mtok === undefined || current.output_mtok === undefined) return [];
  const rates = RATES.map((name) => current[name] ?? current.input_mtok);
  const base = rates.map((rate) => rate.base ?? rate);
  const threshold = current.input_mtok.tiers?.[0].start;
  return threshold ? [base, threshold, rates.map((rate) => rate.tiers?.at(-1).price ?? rate.base ?? rate)] : [base];
}

function tableOf(provider) {
  const models = modelsOf(provider).map((model) => ({ ...model, pattern: patternOf(model.match) }));
  const limits = new Map();
  for (const config of Object.values(MODEL_CONFIGS)) {
    const name = provider === "openrouter" ? config.openrouterFullName : config.fullName;
    const model = name && models.find(({ pattern }) => new RegExp(`^(?:${pattern})`, "i").test(name));
    if (model && !limits.has(model)) limits.set(model, config);
  }
  return models
    .filter(({ id }) => !/embedding|tts|whisper|transcribe/.test(id))
    .map((model) => {
      const { contextWindow = 0, maxOutputTokens = model.maxOutput ?? 0 } = limits.get(model) ?? {};
      return [model.pattern, model.context_window ?? contextWindow, maxOutputTokens, ...pricesOf(model)];
    });
}

function newest([provider, family]) {
  const version = (id) => Number(family.exec(id)[1].replace("-", "."));
  const ids = modelsOf(provider).flatMap(({ id }) => (family.test(id) ? id : []));
  return ids.toSorted((a, b) => version(b) - version(a))[0];
}

const aliases = Object.fromEntries(Object.entries(FAMILIES).map(([alias, family]) => [alias, newest(family)]));
const files = { aliases, ...Object.fromEntries(PROVIDERS.map((provider) => [provider, tableOf(provider)])) };
for (const [name, data] of Object.entries(files)) {
  const path = `${FOLDER}/${name}.json`;
  const text = JSON.stringify(data);
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (JSON.stringify(JSON.parse(readFileSync(path, "utf8"))) !== text) {
    throw new Error(`${path} is out of date. Run node scripts/catalogue.mjs.`);
  }
}
if (!process.argv.includes("--check")) execFileSync("node_modules/.bin/biome", ["format", "--write", FOLDER]);
