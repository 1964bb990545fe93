// The texts to search for: each secret in the forms in which programs print it.
import { MIN_DISTINCTIVE_CHARS, rate, type Secret } from "./values.ts";

/** `before`, `value` and `after` must all be there. Only `value` is replaced. */
export interface Pattern {
  before: string;
  value: string;
  after: string;
  placeholder: string;
}

export const PLACEHOLDER = /\[redacted:[\w.-]+(?:#\d+)?\]/g;

/** What stands between a name and its value in the output of `env`, in YAML and JSON, and in a printed object. */
const SEPARATORS = ["=", '="', "='", ": ", ': "', ": '", '":"', '": "', '\\":\\"', "': '"];
/** A PEM file's first and last lines, and the lines of a JSON object, whose secret members are known separately. */
const FRAME_LINE = /^(-----|"[^"]*"\s*:)/;

/**
 * Gives each text a placeholder of its own, so that it can be put back: `[redacted:NAME]` for the first under a name,
 * `[redacted:NAME#2]` for the next.
 */
export function createPlaceholders(): (name: string, text: string) => string {
  const byText = new Map<string, string>();
  const counts = new Map<string, number>();
  return (name, text) => {
    const known = byText.get(text);
    if (known) return known;
    const label = name.replace(/[^\w.-]/g, "_");
    const number = (counts.get(label) ?? 0) + 1;
    const placeholder = number === 1 ? `[redacted:${label}]` : `[redacted:${label}#${number}]`;
    counts.set(label, number);
    byText.set(text, placeholder);
    return placeholder;
  };
}

/** The forms of a secret that can be replaced wherever they occur. None holds a line break. */
export function distinctiveForms(secret: Secret): string[] {
  const { value, user } = secret;
  const rating = rate(secret);
  if (rating === "stock") return [];
  const login = user === undefined ? [] : [Buffer.from(`${user}:${value}`).toString("base64")];
  const forms =
    rating === "ambiguous" ? login : [...escapedForms(value), ...linesOf(secret), ...login, ...inBase64(value)];
  return forms.filter((form) => form.length >= MIN_DISTINCTIVE_CHARS && !form.includes("\n"));
}

/** The contexts in which even a short value is plainly the secret: after its name, or inside its URL. */
export function contextsOf({ name, parameter = name, user }: Secret): Pick<Pattern, "before" | "after">[] {
  if (user !== undefined) return [{ before: `//${user}:`, after: "@" }];
  return SEPARATORS.map((separator) => ({ before: parameter + separator, after: "" }));
}

export function escapedForms(value: string): string[] {
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  const inUrl = encodeURIComponent(value.toWellFormed());
  const inForm = new URLSearchParams({ "": value }).toString().slice(1);
  const inXml = value
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll('"', "&quot;");
  // Node and Python print strings in single quotes. They escape that quote only if no other kind is free.
  const inSingleQuotes = value.replaceAll("\\", "\\\\");
  const inCode = [inJson(value), inJson(inJson(value)), inSingleQuotes, inSingleQuotes.replaceAll("'", "\\'")];
  const inShell = [
    // As bash prints it in `export -p`, in `set` and `set -x`, and with `printf %q`.
    value.replace(/[\\"$`]/g, "\\$&"),
    value.replaceAll("'", "'\\''"),
    value.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]|^[#~]/g, "\\$&"),
    // As dash and Python's shlex do.
    value.replaceAll("'", `'"'"'`),
  ];
  return [...new Set([value, ...inCode, inUrl, inForm, inXml, ...inShell])];
}

/** A key of many lines is found line by line, since it is printed with indents, line numbers or escaped line ends. */
function linesOf(secret: Secret): string[] {
  const lines = secret.value.split(/\r?\n|(?:\\r)?\\n/).map((line) => line.trim());
  return lines.filter((line) => !FRAME_LINE.test(line) && rate({ ...secret, value: line }) === "distinctive");
}

/**
 * Inside a longer text, as in `user:token`, a value has one of three encodings, depending on where it starts.
 * The characters at each end, which also depend on its neighbours, are left off.
 */
function inBase64(value: string): string[] {
  const bytes = Buffer.from(value);
  return [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
}
