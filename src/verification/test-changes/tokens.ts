// Reads source code as words, literals and signs. That is enough to compare two versions of a file, in any language.

export interface Token {
  kind: "word" | "literal" | "sign";
  text: string;
  /** Its offset in the source. */
  at: number;
}

/** A file's text at one time. */
export interface Source {
  path: string;
  text: string;
}

export interface Declaration {
  name: string;
  /** Its parameters, if it has any. */
  signature: string;
  /** The words and literals with which it begins. */
  body: string[];
}

const HASH_COMMENT = /#.*/;
const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//;
const STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`/;
const RUST_STRING = /r#+"[\s\S]*?"#+|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\])'/;
const REGEXP = /(?<=[(,]\s{0,40})\/(?:\\.|[^/\\\n])+\//;
const CONSTANT = /\d[\w.]*|(?:[tT]rue|[fF]alse|null|nil|None|undefined)\b/;
const WORD = /[\p{L}_$][\p{L}\d_$]*/u;
const SIGN = /[=!]==?|[<>]=|[=-]>|\|\||\S/;

export function tokensOf({ path, text }: Source): Token[] {
  const comment = /\.(py|sh|rb|exs?)$/.test(path) ? HASH_COMMENT : SLASH_COMMENT;
  const literals = [path.endsWith(".rs") ? RUST_STRING : STRING, REGEXP, CONSTANT].map(({ source }) => source);
  const pattern = new RegExp(`${comment.source}|(${literals.join("|")})|(${WORD.source})|(${SIGN.source})`, "gu");
  return [...text.matchAll(pattern)].flatMap(({ 1: literal, 2: word, 3: sign, index: at }): Token[] => {
    if (literal) return [{ kind: "literal", text: literal, at }];
    if (word) return [{ kind: "word", text: word, at }];
    return sign ? [{ kind: "sign", text: sign, at }] : [];
  });
}

export const opens = ({ text }: Token): boolean => /^[([{]$/.test(text);
export const closes = ({ text }: Token): boolean => /^[)\]}]$/.test(text);

/** The tokens between the bracket at `open` and the one that closes it. */
export function enclosed(tokens: readonly Token[], open: number): Token[] {
  let depth = 0;
  for (let at = open; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    depth += Number(opens(token)) - Number(closes(token));
    if (depth <= 0) return tokens.slice(open + 1, at);
  }
  return [];
}

/** Each ends with the name that it declares. */
const DECLARES = [
  /\b(?:function\*?|def|class|fn|struct|enum|trait|interface|type|record|mod|func(?: \([^)\n]*\))?) +[\w$]+/g,
  /^(?:export |pub\S* )?(?:const|let|var|static) +[\w$]+|\bexports\.[\w$]+(?= *=)|^\w+(?= *= )/gm,
  // A method of Java, and one of JavaScript.
  /^[ \t]*(?:public|protected|private|static) [^=(\n]*[\w$](?=\()/gm,
  /^[ \t]+(?:[\w<>[\]]+ )?(?!(?:if|for|while|switch|catch|function|func)\b)[\w$]+(?=\([^()\n]*\)[^()\n;=]*\{)/gm,
];
const BODY_TOKENS = 80;

export function declarationsIn(source: Source): Declaration[] {
  const tokens = tokensOf(source);
  const matches = DECLARES.flatMap((pattern) => [...source.text.matchAll(pattern)]);
  const ends = new Set(matches.map((match) => match.index + match[0].length));
  const names = [...tokens.entries()].filter(([, { kind, text, at }]) => kind === "word" && ends.has(at + text.length));
  return names.map(([index, { text: name }], nth) => {
    const rest = tokens.slice(index + 1, Math.min(index + BODY_TOKENS, names[nth + 1]?.[0] ?? tokens.length));
    const open = rest.findIndex(({ text }) => text === "(");
    const parameters = open < 0 ? [] : enclosed(rest, open);
    return { name, signature: parameters.map(({ text }) => text).join(" "), body: wordsAndLiterals(rest) };
  });
}

export function wordsAndLiterals(tokens: readonly Token[]): string[] {
  return tokens.filter(({ kind }) => kind !== "sign").map(({ text }) => text);
}

/** From 0, if the lists have nothing in common, to 1. */
export function likeness(one: readonly string[], other: readonly string[]): number {
  const [first, second] = [new Set(one), new Set(other)];
  const shared = [...first].filter((item) => second.has(item)).length;
  return first.size + second.size === 0 ? 1 : (2 * shared) / (first.size + second.size);
}

/** A line that says where names come from. */
export const IMPORTS =
  /^\s*(import|from|package|(pub\S* )?use|(pub\S* )?mod \w+;)(\s|$)|\b(require|import)\(|\bfrom ["']|^\s*(\w+ )?"[\w.-]+\/[\w./-]+"\s*$/;
