import aliases from "./catalogue/aliases.json" with { type: "json" };

/** Each vendor's main models, as `--model` takes them. Claude's go by alias, which the environment can point elsewhere. */
export function usualModels(): string[] {
  return Object.entries(aliases).map(([alias, id]) => (id.startsWith("claude-") ? alias : id));
}
