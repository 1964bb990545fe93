// For front matter that is not valid YAML, mostly because prose or a glob lacks quotes. It is split into
// fields and the library reads each alone, so that one bad field does not cost the others.
import { objectOf } from "../json.ts";
import { guardKeyOf, isKnownKey } from "./front-matter-keys.ts";
import type { YamlReader, YamlResult } from "./yaml.ts";

export interface Field {
  key: string;
  line: number;
  /** What follows the colon, then the lines below it. */
  lines: string[];
}

export const KEY_LINE = /^["']?([A-Za-z_\u00c0-\uffff][\w.\u00c0-\uffff-]*(?: \w+){0,2})["']?[ \t]*:(.*)$/s;

/** Their values are text, even where YAML would read a list, a map or a number. */
const TEXT_KEY = /^(name|title|description|when[-_ ]?to[-_ ]?use|argument[-_ ]?hint)$/i;
/** Their text may go on without indentation, until a known key. */
const PROSE_KEY = /^(description|when[-_ ]?to[-_ ]?use)$/i;
/** Sample dialogue in a description, whose lines look like keys. */
const DIALOGUE_LINE = /^(user|assistant|Context):/;

/** `strays` are the lines that belong to no field. `firstLine` is the line of the file at which `block` starts. */
export function splitFields(block: string, firstLine: number) {
  const fields: Field[] = [];
  const strays: { line: number; text: string }[] = [];
  const indent = /^([ \t]*)[^\s#]/m.exec(block)?.[1] ?? "";
  for (const [index, indented] of block.split("\n").entries()) {
    const line = firstLine + index;
    const text = indented.startsWith(indent) ? indented.slice(indent.length) : indented;
    const open = fields.at(-1);
    const candidate = open && isIndentedGuard(text, open) ? text.trimStart() : text;
    const [, key, value = ""] = KEY_LINE.exec(candidate) ?? [];
    const inProse = open !== undefined && PROSE_KEY.test(open.key) && isUnquoted(open);
    const startsField = key && (inProse ? isKnownKey(key) && !DIALOGUE_LINE.test(text) : isKeyOutsideProse(key, value));
    if (startsField) fields.push({ key, line, lines: [value] });
    else if (text.startsWith("#")) continue;
    else if (open && (/^($|[\s\]}-])/.test(text) || (inProse && !isAssignment(text)))) open.lines.push(text);
    else if (text.trim()) strays.push({ line, text });
  }
  return { fields, strays };
}

/** Nothing can be nested below `key: value`, so a guard key there was indented by mistake. */
function isIndentedGuard(text: string, above: Field): boolean {
  const key = /^\s+([a-z][\w-]*): /.exec(text)?.[1];
  const isWhole = /^([^"'|>&![{]|".*"$|'.*'$|\[.*\]$)/.test(withoutComment(above.lines[0] ?? ""));
  return key !== undefined && isWhole && guardKeyOf(key) === key;
}

/** Without a space after the colon, as in `https://`, only a known word is a key. */
function isKeyOutsideProse(key: string, value: string): boolean {
  return /^(\s|$)/.test(value) || isKnownKey(key);
}

/** A known key with `=` or a full-width colon, such as `status = draft`. */
function isAssignment(text: string): boolean {
  const key = /^["']?([\w-]+)["']? *[=：]/.exec(text)?.[1];
  return key !== undefined && isKnownKey(key);
}

function isUnquoted({ lines }: Field): boolean {
  return !/^\s*(["'|>&]|!!)/.test(lines[0]?.trim() || (lines[1] ?? ""));
}

/** Whether a field is text that its author did not quote. `*name` is an alias. */
export function isPlainText(field: Field): boolean {
  return TEXT_KEY.test(field.key) && isUnquoted(field) && !/^\s*\*[\w-]+\s*$/.test(field.lines[0] ?? "");
}

export function hasDialogue(field: Field): boolean {
  return isPlainText(field) && field.lines.some((line) => DIALOGUE_LINE.test(line));
}

/** Joins the lines as YAML does. Only `#` with a space after it starts a comment, so `#12` and `#general` stay. */
export function textOf({ lines }: Field): string {
  const text = lines.map(withoutComment).join("\n");
  return text.trim().replace(/\n+/g, (breaks) => breaks.slice(1) || " ");
}

function withoutComment(line: string): string {
  return line.replace(/\s#(\s.*)?$/s, "").trim();
}

/** Each field with its value, or with the reason why it has none. */
export async function readFields(fields: readonly Field[], yaml: YamlReader): Promise<[Field, YamlResult][]> {
  const results: [Field, YamlResult][] = [];
  // The fields so far that define an anchor. A field that uses an alias is read with them.
  let anchors = "";
  for (const field of fields) {
    if (isPlainText(field)) {
      results.push([field, { value: textOf(field) }]);
      continue;
    }
    const source = `${field.key}: ${field.lines.join("\n")}\n`.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
    const read = await yaml(/\*\w/.test(source) ? anchors + source : source);
    if ("value" in read && /[\s[{,]&\w/.test(source)) anchors += source;
    const result = "value" in read ? { value: objectOf(read.value)[field.key] } : (readUnquoted(field) ?? read);
    results.push([field, result]);
  }
  return results;
}

/** One line or a flat list whose only fault is a missing pair of quotes, as with globs and permission rules. */
function readUnquoted(field: Field): YamlResult | undefined {
  const text = textOf(field);
  if (TEXT_KEY.test(field.key)) return { value: unquote(text) };
  const lines = field.lines.map(withoutComment).filter(Boolean);
  const isFlat = (item: string) => !/^([[{]|-\s|[^\s(]+:(\s|$))/.test(item) || /^\{[^:]*\}/.test(item);
  let items: string[] | undefined;
  if (lines.every((line) => /^-\s/.test(line))) items = lines.map((line) => line.slice(1).trim());
  else if (text.startsWith("[") && text.endsWith("]")) items = splitAtCommas(text.slice(1, -1));
  if (items) return items.every(isFlat) ? { value: items.map(unquote) } : undefined;
  if (lines.length !== 1 || !isFlat(text)) return undefined;
  if (!/^["']/.test(text)) return { value: text };
  const quoted = splitAtCommas(text);
  return quoted.every((item) => unquote(item) !== item) ? { value: quoted.map(unquote) } : undefined;
}

function unquote(text: string): string {
  return text.replace(/^(["'])(.*)\1$/s, "$2");
}

/** Splits at commas that are outside quotes and brackets, as in `Agent(a, b)` or `*.{ts,tsx}`. */
export function splitAtCommas(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const [token] of text.matchAll(/(?<=^|,)\s*("(?:[^"\\]|\\.)*"|'[^']*')|[^,()[\]{}]+|./gs)) {
    if (token.length === 1 && "([{".includes(token)) depth++;
    if (token.length === 1 && ")]}".includes(token)) depth = Math.max(0, depth - 1);
    if (token === "," && depth === 0) items.push("");
    else items[items.length - 1] += token;
  }
  return items.map((item) => item.trim()).filter(Boolean);
}
