const isLowSurrogate = (code: number) => code >= 0xdc00 && code <= 0xdfff;

/** At most the first `length` characters, never half of a surrogate pair. */
export function head(text: string, length: number): string {
  return text.slice(0, isLowSurrogate(text.charCodeAt(length)) ? length - 1 : length);
}

/** At most the last `length` characters, never half of a surrogate pair. */
export function tail(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  return text.slice(isLowSurrogate(text.charCodeAt(start)) ? start + 1 : start);
}

/** Keeps both ends of a text that is too long, and says what is missing. `hint` tells where to find it. */
export function clip(text: string, maxChars: number, hint?: string): string {
  if (text.length <= maxChars) return text;
  const start = head(text, Math.floor(maxChars / 2));
  const end = tail(text, Math.floor(maxChars / 2));
  const missing = text.length - start.length - end.length;
  return `${start}\n[${missing} characters left out${hint ? `. ${hint}` : ""}]\n${end}`;
}

/** One line of at most `maxChars` characters. */
export function oneLine(text: string, maxChars: number): string {
  const line = head(text, maxChars * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length <= maxChars ? line : `${head(line, maxChars - 1)}…`;
}

/** `1 file`, `2 files`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Removes escape sequences, control characters and direction overrides, so that the text is safe in a terminal. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being removed
  const sequences = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]{0,4096}(?:\x07|\x1b\\)/g;
  return text.replace(sequences, "").replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** Spells out control characters, zero-width spaces and direction overrides, for a text that a person must approve. */
export function withHiddenShown(text: string): string {
  const spell = (char: string) => `\\u{${char.codePointAt(0)?.toString(16)}}`;
  return text.replace(/[^\P{Cc}\n\t]|[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu, spell);
}

/** A Markdown fence of at least `shortest` backticks, which nothing in the text can close. */
export function fenceFor(text: string, shortest: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

/** The text as given, and in the Unicode forms NFC and NFD if they differ. */
export function spellings(text: string): string[] {
  return [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
}

/** Escapes a text for use in a regular expression. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

const MAX_LISTED = 10;

/** `a, b and 3 more`. */
export function listOf(names: readonly string[], most = MAX_LISTED): string {
  const more = names.length - most;
  return names.slice(0, most).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** The words of a text, for long lists of names that are easier to read without quotes and commas. */
export function wordList(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** One `key: value` for each field. Text is not JSON-escaped, so that it reads, and can be found, as it was written. */
export function fieldLines(fields: Record<string, unknown>): string[] {
  return Object.entries(fields).map(
    ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
}

/** Without the quotes that people put around a name with spaces, as they would in a shell. */
export function unquoted(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/s, "$2");
}

/** For comparing names that people type. Letter case, runs of spaces and the Unicode form make no difference. */
export function folded(name: string): string {
  return name.normalize().trim().replace(/\s+/g, " ").toLowerCase();
}

/** How a prompt names this path. */
export function mentionOf(path: string): string {
  return /[\s"'\\,\p{Cc}]/u.test(path) ? quotedMentionOf(path) : `@${path}`;
}

/** With quotes, a mention ends where the path does, whatever text follows it. */
export const quotedMentionOf = (path: string) => `@${JSON.stringify(path)}`;
