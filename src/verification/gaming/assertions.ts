// Finds what a test asserts, whichever library it uses.
import { flatten, isLiteral, itemsOf, type Language, levelsOf, splitAt, statementsOf, type Token } from "./tokens.ts";

export interface Assertion {
  statement: Token[];
  /** `equal`: `actual` equals `expected`. `true`: `actual` holds. `throws`: calling `actual` throws. */
  claim: "equal" | "true" | "throws" | "other";
  actual: Token[];
  expected: Token[];
}

const ASSERTS = /^(assert|expect$|require$|check|verify|t$|(deep|strict|deepStrict)?(eq|equals?)$)/i;
const EQUAL_ARGUMENTS = /^(assert_?)?((deep|strict|deepStrict|array|list|dict|tuple|iterable)?equals?|eq|is|same)$/i;
const EQUAL_TO_ARGUMENT = /^(toBe|to(Strict)?Equal|equals?|eql|isEqualTo)$/;
const TRUE_ARGUMENT = /^(assert|ok|assertTrue)$/;
const EQUALS = /^===?$/;
const JOINS = /^(or|and|if|not|for|\|\||&&|[?!])$/;

/** In the order of the text. */
export function assertionsIn(tokens: Token[], language: Language): Assertion[] {
  const blocks = flatten(tokens).filter(({ text }) => text === "{" && language !== "python");
  return [tokens, ...blocks.map(({ inner }) => inner)]
    .flatMap(statementsOf)
    .flatMap((statement) => assertionOf(statement, language) ?? [])
    .sort((a, b) => (a.statement[0]?.start ?? 0) - (b.statement[0]?.start ?? 0));
}

function assertionOf(statement: Token[], language: Language): Assertion | undefined {
  const [first] = statement;
  const other: Assertion = { statement, claim: "other", actual: statement, expected: [] };
  const equal = (left: Token[], right: Token[], isExpectedFirst = false): Assertion => {
    const swaps = isConstant(left) === isConstant(right) ? isExpectedFirst : isConstant(left);
    return { statement, claim: "equal", actual: swaps ? right : left, expected: swaps ? left : right };
  };
  const holds = (condition: Token[]): Assertion => {
    const [left, right, more] = splitAt(condition, EQUALS);
    const isPlain = left && right && !more && !condition.some(({ text }) => JOINS.test(text));
    return isPlain ? equal(left, right) : { ...other, claim: "true", actual: condition };
  };
  if (first?.text === "assert" && (language === "python" || language === "java")) {
    return holds(splitAt(statement.slice(1), language === "java" ? /^:$/ : /^,$/)[0] ?? []);
  }

  const opening = statement.findIndex(({ text }) => text === "(");
  const callee = statement.slice(0, Math.max(0, opening));
  const isCall = callee.every(({ kind, text }, at) => /^(\.|!|::)$/.test(text) || (kind === "word" && at % 2 === 0));
  if (!isCall || !callee.some(({ text }) => ASSERTS.test(text))) return undefined;
  const name = callee.findLast(({ kind }) => kind === "word")?.text ?? "";
  const [one = [], two] = itemsOf(statement[opening]).slice(language === "go" ? 1 : 0);
  if (opening < statement.length - 1) {
    const isNegated = statement.some(({ text }) => text === "not");
    const [expected] = itemsOf(statement.at(-1));
    const isEquality = EQUAL_TO_ARGUMENT.test(statement.at(-2)?.text ?? "") && !isNegated;
    return isEquality && expected ? { statement, claim: "equal", actual: one, expected } : other;
  }
  if (two && EQUAL_ARGUMENTS.test(name)) return equal(one, two, language === "java" || language === "go");
  if (name === "throws" && language === "js") return { ...other, claim: "throws", actual: one };
  return TRUE_ARGUMENT.test(name) ? holds(one) : other;
}

/** Comparisons such as `if got != 5 {`, with which a test that has no library decides to fail. */
export function comparisonsIn(tokens: Token[]): Assertion[] {
  return levelsOf(tokens)
    .flatMap(statementsOf)
    .flatMap((statement): Assertion[] => {
      const block = statement.findLastIndex(({ text }) => /^[{:]$/.test(text));
      const mayFail = flatten(statement).some(({ text }) => /^(Error|Fatal|Fail|throw|panic|exit)|^!==?$/.test(text));
      if (!mayFail || (statement[0]?.text !== "if" && block < 0)) return [];
      const head = statement.slice(statement[0]?.text === "if" ? 1 : 0, block < 0 ? undefined : block);
      const condition = head[0]?.text === "(" ? head[0].inner : head;
      const isDeep = /^(Deep)?Equal$/.test(condition.at(-2)?.text ?? "");
      const [left, right, more] = isDeep ? itemsOf(condition.at(-1)) : splitAt(condition, /^!==?$/);
      if (left && right && !more) return [{ statement, claim: "equal", actual: left, expected: right }];
      return statement[0]?.text === "if" ? [{ statement, claim: "other", actual: condition, expected: [] }] : [];
    });
}

function isConstant(tokens: Token[]): boolean {
  const [first] = tokens;
  if (tokens.length === 1 && /^(expect|want|true$|false$|null$|None$)/i.test(first?.text ?? "")) return true;
  return flatten(tokens).every(({ kind }) => kind !== "word") && flatten(tokens).some(isLiteral);
}
