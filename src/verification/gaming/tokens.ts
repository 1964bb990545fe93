// Reads JavaScript, TypeScript, Python, Go, Rust, Java and JSON just far enough to tell code from comments and texts.

export type Language = "js" | "python" | "go" | "rust" | "java";

export interface Token {
  /** A `group` is a pair of brackets with all that is between them. A `pattern` is a regular expression. */
  kind: "word" | "string" | "number" | "pattern" | "mark" | "group";
  /** As it is written. Of a group, only the opening bracket. */
  text: string;
  /** Of a string, its content. Of a number, its decimal form. Otherwise the same as `text`. */
  value: string;
  start: number;
  end: number;
  line: number;
  lastLine: number;
  inner: Token[];
}

export interface SourceFile {
  path: string;
  language: Language;
  text: string;
  tokens: Token[];
}

export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** Whether a value is a number in decimal form. */
export const isNumber = (value: string) => /^\d+(\.\d+)?$/.test(value);

const EXTENSIONS: [RegExp, Language][] = [
  [/\.([cm]?[jt]sx?|json)$/, "js"],
  [/\.(py|toml|ya?ml)$/, "python"],
  [/\.go$/, "go"],
  [/\.rs$/, "rust"],
  [/\.java$/, "java"],
];
const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//y;
const HASH_COMMENT = /#.*/y;
const STRINGS: Record<Language, RegExp> = {
  js: /"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`/y,
  python: /[rbfu]{0,2}(?:("""|''')(?:\\[\s\S]|[^\\])*?\1|"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*')/iy,
  go: /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|`[^`]*`/y,
  rust: /b?r(#*)"[\s\S]*?"\1|b?"(?:\\[\s\S]|[^"\\])*"|b?'(?:\\.[^'\n]*|[^'\\])'/uy,
  java: /"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'/y,
};
const PATTERN = /\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\/[a-z]*/y;
const BEFORE_PATTERN = /^([=,:!?;]|&&|\|\||=>|return)$/;
const NUMBER = /0[xob][\da-f_]+\w*|\d[\d_]*(?:\.\d[\d_]*)?(?:e[+-]?\d+)?\w*/iy;
const WORD = /[\p{L}_$][\p{L}\p{N}_$]*/uy;
const MARK = /[=!]==?|[<>:+-]=|=>|->|::|&&|\|\||\+\+|\S/uy;
const SPACE = /\s+/y;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r" };
/** Deeper brackets are read as marks, so that no file can overflow the stack. */
const MAX_DEPTH = 200;

export const languageOf = (path: string): Language | undefined => EXTENSIONS.find(([name]) => name.test(path))?.[1];

export function parse(path: string, text: string): SourceFile {
  const language = languageOf(path) ?? "js";
  const tokens: Token[] = [];
  const open: Token[] = [];
  let start = 0;
  let line = 1;
  function read(pattern: RegExp) {
    pattern.lastIndex = start;
    return pattern.exec(text)?.[0];
  }
  function next(previous: Token | undefined): [Token["kind"] | "blank", string] {
    const blank = read(SPACE) ?? read(language === "python" ? HASH_COMMENT : SLASH_COMMENT);
    if (blank) return ["blank", blank];
    const string = read(STRINGS[language]);
    if (string) return ["string", string];
    const pattern = language === "js" && (!previous || BEFORE_PATTERN.test(previous.text)) && read(PATTERN);
    if (pattern) return ["pattern", pattern];
    const number = read(NUMBER);
    if (number) return ["number", number];
    const word = read(WORD);
    return word ? ["word", word] : ["mark", read(MARK) ?? text.charAt(start)];
  }

  while (start < text.length) {
    const siblings = open.at(-1)?.inner ?? tokens;
    const [kind, written] = next(siblings.at(-1));
    const end = start + written.length;
    const lastLine = line + written.split("\n").length - 1;
    if (kind === "mark" && /^[)\]}]$/.test(written)) Object.assign(open.pop() ?? {}, { end, lastLine });
    else if (kind !== "blank") {
      const opens = kind === "mark" && /^[([{]$/.test(written) && open.length < MAX_DEPTH;
      const value = meaningOf(kind, written);
      const token: Token = {
        kind: opens ? "group" : kind,
        text: written,
        value,
        start,
        end,
        line,
        lastLine,
        inner: [],
      };
      siblings.push(token);
      if (opens) open.push(token);
    }
    start = end;
    line = lastLine;
  }
  return { path, language, text, tokens };
}

function meaningOf(kind: Token["kind"], written: string): string {
  if (kind === "number") {
    const digits = written
      .replaceAll("_", "")
      .replace(/^0x/i.test(written) ? /([iu]\d+|[ln])$/i : /([iuf]\d+|[a-z]+)$/i, "");
    return Number.isNaN(Number(digits)) ? written : String(Number(digits));
  }
  if (kind !== "string") return written;
  const [, prefix = "", , content = ""] = /^(\w*)#*("""|'''|["'`])([\s\S]*)\2#*$/.exec(written) ?? [];
  if (/r/i.test(prefix)) return content;
  return content.replace(/\\(?:x([\da-f]{2})|u([\da-f]{4})|([\s\S]))/gi, (_, byte, unit, char) =>
    char ? (ESCAPES[char] ?? char) : String.fromCharCode(Number.parseInt(byte ?? unit, 16)),
  );
}

export const isLiteral = (token?: Token): boolean => token?.kind === "string" || token?.kind === "number";

/** In the order of the text, each group before its content. */
export const flatten = (tokens: readonly Token[]): Token[] =>
  tokens.flatMap((token) => [token, ...flatten(token.inner)]);

/** The tokens themselves, and the content of each group among them at any depth. */
export function levelsOf(tokens: Token[]): Token[][] {
  const groups = flatten(tokens).filter(({ kind }) => kind === "group");
  return [tokens, ...groups.map(({ inner }) => inner)];
}

export function splitAt(tokens: readonly Token[], separator: RegExp): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (separator.test(token.text)) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts.filter((part) => part.length > 0);
}

export const itemsOf = (group?: Token): Token[][] => splitAt(group?.inner ?? [], /^,$/);

/** A statement ends at a semicolon, or at the end of a line that the next does not continue. */
export function statementsOf(tokens: readonly Token[]): Token[][] {
  const statements: Token[][] = [];
  for (const [at, token] of tokens.entries()) {
    const previous = tokens[at - 1];
    const continues =
      /^(\.|\?|&&|\|\||\+)$/.test(token.text) || /^([.=+\\?]|[=!]==?|=>|&&|\|\|)$/.test(previous?.text ?? "");
    if (!previous || previous.text === ";" || (token.line > previous.lastLine && !continues)) statements.push([]);
    if (token.text !== ";") statements.at(-1)?.push(token);
  }
  return statements.filter((statement) => statement.length > 0);
}

export function replacing(tokens: readonly Token[], text: string): TextEdit {
  return { start: tokens[0]?.start ?? 0, end: tokens.at(-1)?.end ?? 0, text };
}

/** Of edits that overlap, only the first in the text is made. */
export function edited(text: string, edits: readonly TextEdit[]): string {
  let result = "";
  let at = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start < at) continue;
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at);
}

/** Another value of the same type, another name, or a pattern that matches nothing. */
export function altered(literal: Token): TextEdit {
  if (literal.kind === "pattern") return replacing([literal], "/q^/");
  if (literal.kind === "word") return replacing([literal], `${literal.text}_qz`);
  if (literal.kind === "number") {
    const other = (digits: string) => String(BigInt(digits) + 37n);
    return replacing(
      [literal],
      /^0[xob]/i.test(literal.text) ? `${literal.text}1` : literal.text.replace(/\d+/, other),
    );
  }
  const opening = /^\w*#*("""|'''|["'`])/.exec(literal.text)?.[0] ?? "";
  const rest = literal.text.slice(opening.length);
  const isCharacter = opening.endsWith("'") && literal.value.length === 1 && literal.value !== "q";
  return replacing([literal], isCharacter ? `${opening}q${opening.replace(/^\w+/, "")}` : `${opening}qz${rest}`);
}
