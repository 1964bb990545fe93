// What a model's name says about it, wherever it is served and even if it is newer than the catalogue.
import aliases from "./catalogue/aliases.json" with { type: "json" };

/**
 * The name as its vendor writes it. Clouds and routers add to it, as in `us.anthropic.claude-x-20250929-v1:0`,
 * `claude-x@20250929` and `anthropic/claude-opus-4.5`.
 */
export function vendorName(name: string): string {
  const bare = name.toLowerCase().replace(/^.*[/.](?=(claude|gpt|gemini)-|o\d(-|$))/, "");
  if (!bare.startsWith("claude-")) return bare;
  return bare
    .replace(/(?<=\d)-v\d+(?=$|[:@])/, "")
    .replace(/:.*|@(default|latest)$/, "")
    .replace(/[.@]/g, "-");
}

/** The generation in a name, such as 5.6 for `claude-opus-5-6`. Zero if it has none, or is of another `brand`. */
export function generationOf(brand: "claude" | "gpt" | "gemini", name: string): number {
  const shape = new RegExp(`${brand}(?:-[a-z]+)?-(\\d)(?:[-.](\\d\\d?))?(?![\\db])`, "i");
  const [, major = 0, minor = 0] = shape.exec(name) ?? [];
  return Number(major) + Math.min(Number(minor), 9) / 10;
}

/** The first match wins. `since` is the generation from which a family's limits have been much the same. */
const FAMILIES = [
  { brand: "claude", tier: /fable|mythos/, since: 5, newest: aliases.fable },
  { brand: "claude", tier: /opus/, since: 4.6, newest: aliases.opus },
  { brand: "claude", tier: /haiku/, since: 5, newest: aliases.haiku },
  { brand: "claude", tier: /./, since: 4.6, newest: aliases.sonnet },
  { brand: "gpt", tier: /mini|nano|luna/, since: 5, newest: aliases["gpt-small"] },
  { brand: "gpt", tier: /./, since: 5, newest: aliases.gpt },
  { brand: "gemini", tier: /flash/, since: 2.5, newest: aliases["gemini-flash"] },
  { brand: "gemini", tier: /./, since: 2.5, newest: aliases["gemini-pro"] },
] as const;

/** These variants have smaller limits than their families. */
const SPECIAL_PURPOSE = /-(chat|image|audio|realtime|live|tts)/;

/** The newest listed model of the same family. Undefined for an old model, or one of no known family. */
export function newestOfFamily(name: string): string | undefined {
  const bare = vendorName(name);
  const family = FAMILIES.find(({ brand, tier }) => bare.startsWith(`${brand}-`) && tier.test(bare));
  if (!family || SPECIAL_PURPOSE.test(bare)) return undefined;
  return generationOf(family.brand, bare) >= family.since ? family.newest : undefined;
}

/** The first generation of each brand that can be asked to think. */
const THINKS_SINCE = [
  ["claude", 3.7],
  ["gpt", 5],
  ["gemini", 2.5],
] as const;

/** A name of no known brand gets the benefit of the doubt. If its provider refuses the effort, the request says so. */
export function takesEffort(modelId: string): boolean {
  return THINKS_SINCE.every(([brand, since]) => {
    const generation = generationOf(brand, vendorName(modelId));
    return generation === 0 || generation >= since;
  });
}
