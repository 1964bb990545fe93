// The YAML between two lines of `---` at the top of a Markdown file.
import { isObject } from "../../core/util/json.ts";
import {
  type Field,
  hasDialogue,
  isPlainText,
  KEY_LINE,
  readFields,
  splitFields,
  textOf,
} from "./front-matter-fields.ts";
import { guardKeyOf, isKnownKey, plainKey } from "./front-matter-keys.ts";
import { readYaml, type YamlReader } from "./yaml.ts";

export interface FrontMatter {
  data: Record<string, unknown>;
  body: string;
  /** Whether the text had front matter at all. */
  found: boolean;
  /** What could not be read, each with its line. */
  problems: string[];
  /** One of the problems, if a guard key may have been lost through it. The file must then not be used. */
  fatal?: string;
}

type Faults = Pick<FrontMatter, "problems" | "fatal">;

/** The library's check for repeated keys takes quadratic time. */
const MAX_CHARACTERS = 100_000;
const TOO_LONG = `The front matter has more than ${MAX_CHARACTERS} characters.`;
/** A key without its colon, such as `status = draft` or `status draft`. */
const MISTYPED_FIELD = /^["']?([\w-]+)["']?(?: *[=：]| +\S+ *$)/;
const NEVER_CLOSED = "The front matter is never closed with a line of ---.";

/** `text` has no BOM and only LF line ends, as from `readStrictText`. A text without front matter is all body. */
export async function parseFrontMatter(text: string, yaml: YamlReader = readYaml): Promise<FrontMatter> {
  const none = { data: {}, body: text, found: false, problems: [] };
  const opening = findOpening(text);
  if (!opening) return none;
  const rest = text.slice(opening.end);
  const closing = /^---[^\S\n]*(\n|$)/m.exec(rest);
  const written = rest.slice(0, closing?.index);
  // Below a heading, a line of dashes is more often an underline or a rule.
  if (opening.headings && !(closing && hasKnownKey(written))) return none;
  if (!closing || written.length > MAX_CHARACTERS) {
    const fatal = closing ? TOO_LONG : NEVER_CLOSED;
    return startsWithKey(written) ? { ...none, problems: [fatal], fatal } : none;
  }

  // Text copied from a web page has no-break spaces, which would make a rule match nothing.
  const block = written.replaceAll("\u00a0", " ");
  const faults: Faults = { problems: [] };
  const firstLine = text.slice(0, opening.end).split("\n").length;
  const entries = await readBlock(block, firstLine, yaml, faults);
  if (!entries) return none;
  const data = correctGuardKeys(entries, faults);
  return { data, body: opening.headings + rest.slice(closing.index + closing[0].length), found: true, ...faults };
}

/** Blank lines, HTML comments and headings may stand above the opening line. */
function findOpening(text: string): { end: number; headings: string } | undefined {
  const next = /\s*(?:<!--[\s\S]*?-->|(#.*\n)|(---[^\S\n]*\n))/y;
  let headings = "";
  for (let match = next.exec(text); match; match = next.exec(text)) {
    if (match[2]) return { end: next.lastIndex, headings };
    headings += match[1] ?? "";
  }
  return undefined;
}

function startsWithKey(block: string): boolean {
  return KEY_LINE.test(/^[ \t]*([^\s#].*)/m.exec(block)?.[1] ?? "");
}

function hasKnownKey(block: string): boolean {
  const { fields, strays } = splitFields(block, 1);
  return strays.some(isMistypedGuard) || (startsWithKey(block) && fields.some(({ key }) => isKnownKey(key)));
}

function isMistypedGuard({ text }: { text: string }): boolean {
  return guardKeyOf(MISTYPED_FIELD.exec(text)?.[1] ?? "") !== undefined;
}

/** Tries the library on the whole block, then field by field. Undefined for prose between two horizontal rules. */
async function readBlock(block: string, firstLine: number, yaml: YamlReader, faults: Faults) {
  const whole = await yaml(block);
  const { fields, strays } = splitFields(block, firstLine);
  if ("value" in whole && isObject(whole.value) && !fields.some(hasDialogue)) {
    const written = new Map(fields.filter(isPlainText).map((field) => [field.key, field]));
    return Object.entries(whole.value).map(([key, value]): Entry => [key, asText(value, written.get(key))]);
  }
  if (fields.length === 0 && strays.length > 0 && !strays.some(isMistypedGuard)) return undefined;

  for (const { line, text } of strays) {
    report(faults, `Line ${line} of the front matter is not "key: value".`, /[\w-]+/.exec(text)?.[0] ?? "");
  }
  return (await readFields(fields, yaml)).flatMap(([{ key, line }, result]): Entry[] => {
    if ("value" in result) return [[key, result.value]];
    report(faults, `"${key}" on line ${line} cannot be read: ${result.error}.`, key);
    return [];
  });
}

type Entry = [key: string, value: unknown];

/** To YAML, `argument-hint: [file]` is a list and `title: Fix #12` ends at the `#`. People mean the text. */
function asText(value: unknown, field: Field | undefined): unknown {
  if (!field || (typeof value === "string" && !field.lines.some((line) => line.includes("#")))) return value;
  // splitFields lets prose run on over unknown keys. Here YAML has read those as keys, so the text ends at the first.
  const end = field.lines.findIndex((line, index) => index > 0 && /^[^\s-]/.test(line));
  return textOf(end < 0 ? field : { ...field, lines: field.lines.slice(0, end) });
}

function correctGuardKeys(entries: readonly Entry[], faults: Faults): Record<string, unknown> {
  const values = new Map<string, Entry>();
  for (const [written, value] of entries) {
    const key = guardKeyOf(written) ?? written;
    if (key !== written) faults.problems.push(`"${written}" is read as "${key}".`);
    if (values.has(plainKey(key))) report(faults, `"${key}" is set again further down.`, key);
    values.set(plainKey(key), [key, value]);
  }
  return Object.fromEntries(values.values());
}

function report(faults: Faults, problem: string, key: string): void {
  faults.problems.push(problem);
  if (guardKeyOf(key)) faults.fatal ??= problem;
}
