// Recognises the commonest edit of a test file: tests are added after the last one, and nothing else changes.
// In doubt the answer is no, which costs one run of the file's original tests.
import { type Definition, testsIn } from "../gaming/functions.ts";
import { flatten, type Language, levelsOf, type SourceFile, type Token } from "../gaming/tokens.ts";

/** A test without its body, in the forms that run nothing while the file is loaded. `""` stands for any text. */
const PLAIN_HEADS: Partial<Record<Language, RegExp>> = {
  js: /^(test|it) \( "" , (async )?(\( (\w+ )?=>|function \(( \w+)?) \{$/,
  python: /^(async )?def test\w* \(( \w+| ,)*( -> None)? :$/,
  go: /^func Test\w+ \( \w+ \* testing \. T \{$/,
};
const RUNS_TESTS_AT_ONCE = /parallel|concurren/i;

/** Whether none of the added code can run before one of the added tests starts, and no earlier test runs beside it. */
export function onlyAppendsTests(old: SourceFile, current: SourceFile): boolean {
  const lastOldTest = Math.max(0, ...testsIn(old).map(({ end }) => end));
  const added = testsIn(current).filter(({ start }) => start >= lastOldTest);
  const start = Math.min(...added.map((test) => test.start));
  const end = Math.max(...added.map((test) => test.end));
  const level = levelsOf(current.tokens).find((tokens) => tokens.some((token) => token.start === start));
  if (!level || RUNS_TESTS_AT_ONCE.test(current.text)) return false;

  const keptUntil = level.findLast((token) => token.start < start)?.end ?? 0;
  const rest = (text: string, from: number) => text.slice(from).replace(/^;?\s*\n/, "");
  const keepsTheRest =
    old.text.startsWith(current.text.slice(0, keptUntil)) && rest(old.text, keptUntil) === rest(current.text, end);
  const inserted = level.filter((token) => isIn({ start, end }, token));
  const holdsOnlyTests = inserted.every((token) => token.text === ";" || added.some((test) => isIn(test, token)));
  // In JavaScript, a test that is put before other code could separate that from an `if`.
  const splitsCode = current.language === "js" && level.some((token) => token.start >= end && token.text !== ";");
  if (!keepsTheRest || !holdsOnlyTests || splitsCode) return false;

  // In Python, a function replaces whatever had its name.
  const replacesName = ({ name }: Definition) => flatten(old.tokens).some(({ text }) => text === name);
  return added.every((test) => isPlain(current, test) && !replacesName(test));
}

const isIn = ({ start, end }: Pick<Token, "start" | "end">, token: Token) => token.start >= start && token.start < end;

function isPlain(file: SourceFile, test: Definition): boolean {
  const tokens = flatten(file.tokens).filter((token) => isIn(test, token));
  const body = new Set(flatten(test.body));
  const head = tokens.filter((token) => !body.has(token)).map(({ kind, text }) => (kind === "string" ? '""' : text));
  return PLAIN_HEADS[file.language]?.test(head.join(" ")) === true && isEndCertain(file, test, tokens);
}

/** Without a parser, some code can be read as part of a test's body although it stands after it. */
function isEndCertain({ language, text }: SourceFile, { start, end }: Definition, tokens: readonly Token[]): boolean {
  const source = text.slice(start, end);
  if (language === "js") return !/<!--|-->/.test(source) && !tokens.some((token) => /^[`/]/.test(token.text));
  if (language !== "python") return true;
  const indent = start - (text.lastIndexOf("\n", start) + 1);
  const isInBody = new RegExp(`^([ \\t]*$|[ \\t]{${indent + 1},}\\S)`);
  const [, ...lines] = source.split(/\r\n?|\n/);
  return lines.every((line) => isInBody.test(line));
}
