// From an alias to Anthropic's id, and the dates that Bedrock and Vertex demand in the ids of older models.
import aliases from "../catalogue/aliases.json" with { type: "json" };
import type { CloudRequest } from "./cloud.ts";

/** As in Claude Code, whose `haiku` is a generation older in the clouds. */
const IN_CLOUDS = { fable: aliases.fable, opus: aliases.opus, sonnet: aliases.sonnet, haiku: "claude-haiku-4-5" };

const DATES = new Map([
  ["claude-opus-4", "20250514"],
  ["claude-sonnet-4", "20250514"],
  ["claude-opus-4-1", "20250805"],
  ["claude-sonnet-4-5", "20250929"],
  ["claude-haiku-4-5", "20251001"],
  ["claude-opus-4-5", "20251101"],
]);

interface Naming {
  /** The cloud's id for one of Anthropic's, which is given without its date. */
  spell(model: string, date: string | undefined): string;
  /** Aliases that mean another model here. */
  aliases?: Record<string, string>;
  /** A gateway has names of its own, so only an alias is translated for it. */
  viaGateway: boolean;
}

/** The cloud's name for a model. A name that is not Anthropic's is taken to be the cloud's already. */
export function cloudId({ name, renamed }: CloudRequest, naming: Naming): string {
  const meant = new Map(Object.entries({ ...IN_CLOUDS, ...naming.aliases })).get(name);
  const [, model, date = DATES.get(model ?? "")] = /^(claude-[a-z\d-]+?)(?:-(\d{8}))?$/.exec(meant ?? name) ?? [];
  if (!model) return name;
  const override = renamed[`${model}-${date}`] ?? renamed[model];
  return override ?? (naming.viaGateway && !meant ? name : naming.spell(model, date));
}
