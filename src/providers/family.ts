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

/** The generation in a name, such as 5.6 for `claude-opus-5-6` and for `gpt-5.6-sol`. Zero if it has none. */
export function generationOf(name: string): number {
  const [, major = 0, minor = 0] =
    /^(?:claude(?:-[a-z]+)?|gpt|gemini)-(\d)(?:[-.](\d\d?))?(?!\d)/.exec(vendorName(name)) ?? [];
  return Number(major) + Math.min(Number(minor), 9) / 10;
}

/** The first match wins. `since` is the generation from which a family's limits have been much the same. */
const FAMILIES: { shape: RegExp; since: number; newest: string }[] = [
  { shape: /^claude-.*(fable|mythos)/, since: 5, newest: aliases.fable },
  { shape: /^claude-.*opus/, since: 4.6, newest: aliases.opus },
  { shape: /^claude-.*haiku/, since: 5, newest: aliases.haiku },
  { shape: /^claude-/, since: 4.6, newest: aliases.sonnet },
  { shape: /^gpt-.*-(mini|nano|luna)/, since: 5, newest: aliases["gpt-small"] },
  { shape: /^gpt-/, since: 5, newest: aliases.gpt },
  { shape: /^gemini-.*-flash/, since: 2.5, newest: aliases["gemini-flash"] },
  { shape: /^gemini-/, since: 2.5, newest: aliases["gemini-pro"] },
];

/** These variants have smaller limits than their families. */
const SPECIAL_PURPOSE = /-(chat|image|audio|realtime|live|tts)/;

/** The newest listed model of the same family. Undefined for an old model, or one of no known family. */
export function newestOfFamily(name: string): string | undefined {
  const bare = vendorName(name);
  const family = FAMILIES.find(({ shape }) => shape.test(bare));
  return family && generationOf(bare) >= family.since && !SPECIAL_PURPOSE.test(bare) ? family.newest : undefined;
}
