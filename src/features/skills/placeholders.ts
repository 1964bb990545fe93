// Fills in `$ARGUMENTS` and the like. Each text is scanned once, so a value is never read as a placeholder.
import { quoted } from "../../platform/shell/quote.ts";

export interface PlaceholderValues {
  args: string;
  /** Names for the arguments, in order. */
  names: readonly string[];
  /** For `${NAME}`. */
  variables: Readonly<Record<string, string>>;
}

/** `$5.00` and `$1,000` are prices. */
const PLACEHOLDER = /(\\?)\$(?:\{(\w+)\}|ARGUMENTS\[(\d+)\]|(\d+)(?!\w|[.,]\d)|([A-Za-z_]\w*))/g;
const PLAIN = /^[\p{L}\p{N}_./:@=,+-]+$/u;

/** Splits at spaces outside quotes. An apostrophe inside a word is just a letter. */
function splitArguments(args: string): string[] {
  const words = args.matchAll(/"([^"]*)"(?=\s|$)|'([^']*)'(?=\s|$)|\S+/g);
  return [...words].map(([word, doubled, single]) => doubled ?? single ?? word);
}

/** `used` says whether any placeholder took an argument. */
export function fill(
  template: string,
  values: PlaceholderValues,
  target: "prose" | "shell",
): { text: string; used: boolean } {
  const words = splitArguments(values.args);
  let used = false;
  const text = template.replace(PLACEHOLDER, (written: string, backslash: string, ...groups: unknown[]) => {
    const [variable, index, digits, name, offset] = groups as [string?, string?, string?, string?, number?];
    const isVariable = variable !== undefined && Object.hasOwn(values.variables, variable);
    const value = isVariable
      ? values.variables[variable]
      : argumentFor(index ?? digits, variable ?? name, words, values);
    if (value === undefined) return written;
    if (backslash) return target === "prose" ? written.slice(1) : written;
    used ||= !isVariable;
    if (target === "prose") return value;
    return shellText(value, (variable ?? name) === "ARGUMENTS" ? words : [value], template.slice(0, offset));
  });
  return { text, used };
}

/** Undefined for what is not a placeholder, such as `$HOME`, or `$3` when there are two arguments. */
function argumentFor(
  index: string | undefined,
  name: string | undefined,
  words: string[],
  { args, names }: PlaceholderValues,
) {
  if (name === undefined) return words[Number(index)];
  if (name === "ARGUMENTS") return args;
  return names.includes(name) ? (words[names.indexOf(name)] ?? "") : undefined;
}

/** Writes a value so that the shell takes it as text, given what comes before it. Throws where that is not certain. */
function shellText(value: string, words: readonly string[], before: string): string {
  // Here-documents, comments and substitutions each have quoting rules of their own.
  if (/<<|`|\$\(|\$'|\$\[|\$\{[^}]*$|(^|\s)#/.test(before) && !PLAIN.test(`_${value.replaceAll(" ", "")}`)) {
    throw new Error("an argument has characters that cannot be quoted safely at its place in the command");
  }
  // The quote that is still open at this point of the command, if any.
  const open = before.replace(/\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(['"]).*|./gs, "$1");
  if (open === "'") return value.replaceAll("'", "'\\''");
  if (open === '"') return value.replace(/["$`\\]/g, "\\$&");
  return words.map((word) => (PLAIN.test(word) ? word : quoted(word))).join(" ");
}
