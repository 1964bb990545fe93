// Finds the functions of a file, and the tests among them.
import { flatten, type Language, levelsOf, type SourceFile, splitAt, statementsOf, type Token } from "./tokens.ts";

export interface Definition {
  name: string;
  parameters: Token[];
  body: Token[];
  /** Where it starts, with its attributes or decorators, and where it ends. */
  start: number;
  end: number;
  line: number;
}

const NOT_A_NAME = /^(if|for|while|switch|catch|with|match|return|func|function|async|synchronized|try|in|range)$/;
/** What can stand between the parameters and the body, as part of a result's type. */
const IN_SIGNATURE = /^([\w$]+|[:<>&*,.|'[(]|->|::|=>)$/;
const JS_TEST = /^(it|test|specify)$/;

export function functionsIn(file: SourceFile): Definition[] {
  if (file.language === "python") return pythonFunctions(file);
  return levelsOf(file.tokens).flatMap((level) => level.flatMap((_, at) => functionAt(file, level, at) ?? []));
}

/** `at` is where its parameters would be. */
function functionAt({ language }: SourceFile, level: Token[], at: number): Definition | undefined {
  const parameters = level[at];
  if (parameters?.text !== "(") return undefined;
  const before = level.slice(Math.max(0, at - 12), at);
  const keyword = { go: "func", rust: "fn" }[language as string];
  if (keyword && !before.some(({ text, line }) => text === keyword && line === parameters.line)) return undefined;
  const name =
    language === "rust"
      ? before[before.findLastIndex(({ text }) => text === "fn") + 1]
      : before.findLast(({ text }) => !/^([=:]|function|async)$/.test(text));
  if (name?.kind !== "word" || NOT_A_NAME.test(name.text)) return undefined;

  let end = at + 1;
  const isOnSameLine = () => language !== "js" || level[end]?.line === level[end - 1]?.lastLine;
  while (IN_SIGNATURE.test(level[end]?.text ?? "") && level[end - 1]?.text !== "=>" && isOnSameLine()) end++;
  const last = level[end];
  const isExpression = language === "js" && level[end - 1]?.text === "=>" && last?.text !== "{";
  const isCall = /^(\.|new)$/.test(level[at - 2]?.text ?? "") || level[at + 1]?.text === ".";
  if (!last || isCall || (!isExpression && last.text !== "{")) return undefined;
  const body = isExpression ? level.slice(end, end + 50).filter(({ line }) => line === last.line) : last.inner;
  let first = level.indexOf(name);
  while (language !== "js" && first > 0 && !/^[{;]$/.test(level[first - 1]?.text ?? "")) first--;
  const start = level[first]?.start ?? 0;
  return { name: name.text, parameters: parameters.inner, body, start, end: last.end, line: name.line };
}

function pythonFunctions({ tokens, text }: SourceFile): Definition[] {
  const indentOf = ({ start }: Token) => text.slice(text.lastIndexOf("\n", start) + 1, start + 1).search(/\S/);
  return tokens.flatMap((keyword, at) => {
    const [name, parameters] = [tokens[at + 1], tokens[at + 2]];
    if (keyword.text !== "def" || !name || !parameters) return [];
    let from = at + 3;
    while (from < tokens.length && tokens[from - 1]?.text !== ":") from++;
    const isInside = (token?: Token, previous?: Token) =>
      token && (token.line === previous?.lastLine || indentOf(token) > indentOf(keyword));
    let to = from;
    while (isInside(tokens[to], tokens[to - 1])) to++;
    let first = at;
    for (let back = at - 1; back >= 0; back--) {
      if (tokens[back]?.line === tokens[back - 1]?.lastLine) continue;
      if (!/^(@|async)$/.test(tokens[back]?.text ?? "")) break;
      first = back;
    }
    const place = { start: tokens[first]?.start ?? 0, end: tokens[to - 1]?.end ?? 0, line: name.line };
    return { name: name.text, parameters: parameters.inner, body: tokens.slice(from, to), ...place };
  });
}

export function testsIn(file: SourceFile): Definition[] {
  if (file.language === "js") return levelsOf(file.tokens).flatMap(javaScriptTests);
  return functionsIn(file).filter(({ name, start, body }) => {
    if (file.language === "python" || file.language === "go") return /^test(?!Main$)/i.test(name);
    return /#\[(\w+::)?(rs)?test\b|@\w*Test\b/.test(file.text.slice(start, body[0]?.start ?? start));
  });
}

/** Calls such as `test("name", () => {…})` and `it.each(rows)("name", …)`. */
function javaScriptTests(level: Token[]): Definition[] {
  return level.flatMap((call, at) => {
    const [title] = call.inner;
    const block = call.inner.findLast(({ text }, index) => text === "{" && call.inner[index - 1]?.text !== ",");
    const callee = level.slice(Math.max(0, at - 4), at).findLast(({ text }) => JS_TEST.test(text));
    if (call.text !== "(" || title?.kind !== "string" || !block || !callee) return [];
    return {
      name: title.value,
      parameters: [],
      body: block.inner,
      start: callee.start,
      end: call.end,
      line: call.line,
    };
  });
}

/** Runners put the names of suites before a test's own, and those of its rows after it. */
export function definitionsOf(reported: string, tests: readonly Definition[]): Definition[] {
  const isWordAt = (at: number) => /\w/.test(reported.charAt(at));
  const matching = tests.filter(({ name }) => {
    const at = reported.lastIndexOf(name);
    const rest = reported.slice(at + name.length);
    return name !== "" && at >= 0 && !isWordAt(at - 1) && /^($|[[(/]| [[(>])/.test(rest);
  });
  const longest = Math.max(...matching.map(({ name }) => name.length));
  return matching.filter(({ name }) => name.length === longest);
}

export function readsParameters({ parameters, body }: Definition, language: Language): boolean {
  const names = splitAt(parameters, /^,$/).flatMap((parameter) => {
    const words = wordsIn(parameter).filter((word) => !/^(self|cls|mut)$/.test(word));
    if (language === "java") return words.slice(-1);
    return parameter[0]?.kind === "group" ? words : words.slice(0, 1);
  });
  // `_ = a` only silences the compiler.
  const statements = statementsOf(body).filter((statement) => !statement.slice(0, 2).some(({ text }) => text === "_"));
  const code = flatten(statements.flat());
  const inTemplates = code.flatMap(({ kind, text }) =>
    kind === "string" && text.includes("{") ? text.split(/[^\w$]+/) : [],
  );
  const read = new Set([...code.map(({ text }) => text), ...inTemplates]);
  return [...names, "arguments", "locals"].some((name) => read.has(name));
}

export const wordsIn = (tokens: readonly Token[]): string[] =>
  flatten(tokens).flatMap(({ kind, text }) => (kind === "word" ? text : []));
