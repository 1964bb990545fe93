// Finds the `@path` mentions in a text. Where a name ends depends on what exists, since a name can hold `#`, `:` or `,`.
import { join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { pathKind } from "../../platform/files/files.ts";
import { existingPath, type Place, unquoted } from "./written-paths.ts";

export interface Mention {
  /** As it stands in the text, with its `@`. */
  written: string;
  path: string;
  /** `isPlace` is true of `:57`, which points into a file as a compiler's message does, and selects nothing. */
  lines?: { first: number; last: number; isPlace: boolean };
}

interface Mentions {
  found: Mention[];
  /** Those that name nothing, and were clearly meant to. */
  missing: string[];
  /** Those that name nothing, and may be a person, a package or a decorator as well as a mistyped name. */
  unsure: string[];
}

/** One way to read a mention: a name, and the text after it. */
interface Reading {
  name: string;
  rest: string;
}

const FENCED_CODE = /^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?^[ \t]*\1/gms;
/** Only ASCII spaces end a bare name: macOS puts U+202F in the name of a screenshot. */
const MENTION = /(?<=^|[\s(,])@("(?:\\.|[^"\\\n])+"|(?:'[^'\n]+'|\\')+)?((?:\\ |(?!,@)[^ \t\r\n])*)/g;
/** `#L10`, `#L10-20`, `#L10-L20`, `#L10C2-L20C8`, `#L10:20`; and `:10`, `:10-20`, `:10:3`, where 3 is a column. */
const RANGE = /^(?:#L(\d+)(?:C\d+)?(?:[-–:]L?(\d+)(?:C\d+)?)?|:(\d+)(?:[-–](\d+)|:\d+)?)/i;
/** What can follow a name with no space between: punctuation, `'s`, or words of Korean, Japanese or Chinese. */
const ENDING =
  /^(?:['’]s)?[.,;:!?)\]"'`]*(?:[\s\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}、。，？！].*)?$/su;
const PARTICLE = /^(?:에서|으로|이랑|하고|부터|까지|처럼|보다|[은는이가을를의에와과도만로랑]){1,2}(?!\p{L})/u;
const LETTER = /^\p{L}/u;
const MAX_PATH_CHARS = 1024;
const MAX_LINE = 1e9;

const EXTENSIONS =
  `c cc cfg conf cpp cs css csv dart env ex gif go gradle h hpp html ini ipynb java jpeg jpg js json jsonl jsx
  kt lock log lua md mdx mjs cjs mts pdf php png proto py rb rs rst scala scss sh sql svelte svg swift tf toml ts tsx txt vue
  webp xml yaml yml zig`.split(/\s+/);

export function findMentions(text: string, place: Place): Mentions {
  const found = new Map<string, Mention>();
  const missing = new Set<string>();
  const unsure = new Set<string>();
  // A fence stays in the block's place, so that an `@` right after it does not come to begin a line.
  for (const [whole, quoted, bare = ""] of text.replace(FENCED_CODE, "$1").matchAll(MENTION)) {
    if (whole.length > MAX_PATH_CHARS) continue;
    const readings = quoted ? quotedReadings(quoted, bare) : bareReadings(bare);
    const mention = firstThatExists(whole, readings, place);
    const shortest = readings.at(-1);
    if (mention) found.set(JSON.stringify([mention.path, mention.lines]), mention);
    else if (shortest) {
      // In C# and Objective-C, @"…" is a string.
      const isQuotedName = quoted !== undefined && !/^[;)\]]/.test(bare);
      if (isQuotedName || looksLikePath(shortest, place)) missing.add(withoutEnding(whole, shortest));
      else if (/^[^(@]*\p{L}[^(@]*$/u.test(shortest.name)) unsure.add(withoutEnding(whole, shortest));
    }
  }
  return { found: [...found.values()], missing: [...missing], unsure: [...unsure] };
}

function firstThatExists(whole: string, readings: readonly Reading[], place: Place): Mention | undefined {
  for (const reading of readings) {
    const path = existingPath(reading.name, place);
    if (path) return { written: withoutEnding(whole, reading), path, lines: linesOf(reading.rest) };
  }
  return undefined;
}

/** Double quotes hold a JSON string, or else the name as it is. */
function quotedReadings(quoted: string, rest: string): Reading[] {
  const names = [orUndefined((): string => JSON.parse(quoted)) ?? unquoted(quoted), quoted.slice(1, -1)];
  return names.map((name) => ({ name, rest }));
}

/** The longest name comes first. */
function bareReadings(bare: string): Reading[] {
  const readings: Reading[] = [];
  for (let end = bare.length; end > 0; end--) {
    const name = bare.slice(0, end);
    const rest = bare.slice(end);
    // These are more likely an ellipsis or an operator than a folder.
    if (/^(\.+|\/+|~)$/.test(name) || !ENDING.test(rest.replace(RANGE, ""))) continue;
    // `docs/설계를` is `docs/설계` and a particle, but `docs/설계` is not `docs/` and a word.
    const splitsWord = /(\/|[^\p{ASCII}])$/u.test(name) && LETTER.test(rest);
    if (splitsWord && !PARTICLE.test(rest)) continue;
    readings.push({ name, rest });
    if (name.includes("\\")) readings.push({ name: name.replace(/\\(.)/g, "$1"), rest });
  }
  return readings;
}

function linesOf(rest: string): Mention["lines"] {
  const [, ...groups] = RANGE.exec(rest) ?? [];
  const numbers = groups.flatMap((digits) => (digits ? [Math.min(MAX_LINE, Math.max(1, Number(digits)))] : []));
  if (numbers.length === 0) return undefined;
  return { first: Math.min(...numbers), last: Math.max(...numbers), isPlace: numbers.length === 1 && rest[0] === ":" };
}

function withoutEnding(whole: string, { rest }: Reading): string {
  return whole.slice(0, whole.length - rest.replace(RANGE, "").length);
}

/** False for what is more likely a person, an agent, a package, a decorator or a time of day. */
function looksLikePath({ name, rest }: Reading, place: Place): boolean {
  if (/^(\.\.?\/|~\/|file:\/\/)/.test(name)) return true;
  if (/[(@]/.test(name) || !/\p{L}/u.test(name)) return false;
  const folder = /^\/?[^/]+(?=\/)/.exec(name)?.[0];
  if (folder && pathKind(join(place.cwd, "node_modules", `@${folder}`))) return false;
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
  if (EXTENSIONS.includes(extension) || name.endsWith("/") || /^\.env\b/.test(name) || RANGE.test(rest)) return true;
  return folder !== undefined && existingPath(folder, place) !== undefined;
}
