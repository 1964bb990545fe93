// Typed reading of a definition's fields. A value of the wrong kind is reported, and counts as absent.
import { isObject } from "../../core/util/json.ts";
import { splitRules } from "../settings/rule-syntax.ts";
import type { Diagnostics } from "../types.ts";
import { splitAtCommas } from "./front-matter-fields.ts";
import { plainKey } from "./front-matter-keys.ts";

export type Fields = ReturnType<typeof fieldsOf>;

export function fieldsOf(data: Record<string, unknown>, path: string, { problems }: Diagnostics) {
  const values = new Map<string, unknown>();
  for (const key of Object.keys(data)) values.set(plainKey(key), data[key]);
  const raw = (key: string): unknown => values.get(plainKey(key)) ?? undefined;
  const read = <Value>(key: string, expected: string, convert: (value: unknown) => Value | undefined) => {
    const written = raw(key);
    if (written === undefined || written === "") return undefined;
    const value = convert(written);
    if (value === undefined) problems.push({ path, message: `"${key}" is skipped.`, fix: `Make it ${expected}.` });
    return value;
  };
  const listBy = (split: (text: string) => string[]) => (value: unknown) => {
    const items = Array.isArray(value) ? value.map(itemText) : [textOf(value)];
    // Joined first, since YAML splits `[Agent(a, b)]` at its comma.
    return items.every((item) => item !== undefined) ? split(items.join(", ")) : undefined;
  };
  return {
    raw,
    has: (key: string) => raw(key) !== undefined && raw(key) !== "",
    text: (key: string) => read(key, "text", textOf),
    flag: (key: string) => read(key, "true or false", flagOf),
    count: (key: string) => read(key, "a whole number above 0", countOf),
    /** A list, or text with commas between the items. */
    list: (key: string) => read(key, "a list", listBy(splitAtCommas)),
    /** Tools or permission rules: a list, or text with commas or spaces between them. */
    rules: (key: string) => read(key, "a list of tools", listBy(splitRules)),
    oneOf: <Choice extends string>(key: string, choices: readonly Choice[]) =>
      read(key, `one of ${choices.join(", ")}`, (value) =>
        choices.find((choice) => choice.toLowerCase() === String(value).toLowerCase()),
      ),
  };
}

function textOf(value: unknown): string | undefined {
  return typeof value === "object" ? undefined : String(value).trim();
}

/** To YAML, a rule such as `Bash(echo a: b)` is a map. */
function itemText(item: unknown): string | undefined {
  if (item === null) return "";
  const entries = isObject(item) ? Object.entries(item) : [];
  const [key, value] = entries[0] ?? [];
  return entries.length === 1 && key?.includes("(") ? `${key}: ${value}` : textOf(item);
}

function flagOf(value: unknown): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(String(value))) return true;
  return /^(false|no|off|0)$/i.test(String(value)) ? false : undefined;
}

function countOf(value: unknown): number | undefined {
  return /^[1-9]\d*$/.test(String(value)) ? Number(value) : undefined;
}
