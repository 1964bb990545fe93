// Finds the conditions of a file, and writes them again so that they always hold, or never.
import {
  levelsOf,
  replacing,
  type SourceFile,
  sourceOf,
  splitAt,
  statementsOf,
  type TextEdit,
  type Token,
} from "./tokens.ts";

const JOINS = /^(&&|\|\||and|or)$/;
const BEFORE_TERNARY = /^([=,:;?{]|[+-]=|=>|->|return)$/;
const AFTER_PYTHON_CONDITION = /^(:|else|for|if)$/;

/** The conditions of `if` and of `?:`. Each side of an "and" or an "or" is a condition of its own. */
export function conditionsIn(file: SourceFile): Token[][] {
  return levelsOf(file.tokens)
    .flatMap((level) => level.map((_, at) => conditionAt(file, level, at)))
    .flatMap(sidesOf);
}

function sidesOf(condition: Token[]): Token[][] {
  return splitAt(condition, JOINS).flatMap((side) => {
    const [first, second] = side.filter(({ text }) => text !== "!" && text !== "not");
    return first?.text === "(" && !second ? sidesOf(first.inner) : [side];
  });
}

/** Empty unless the token at `at` is an `if` or a `?`. */
function conditionAt({ language }: SourceFile, level: Token[], at: number): Token[] {
  const keyword = level[at]?.text;
  if (language === "js" || language === "java") {
    if (keyword === "if") return level[at + 1]?.inner ?? [];
    const isTernary = keyword === "?" && !/^[.?:]$/.test(level[at + 1]?.text ?? "") && level[at - 1]?.text !== "?";
    if (!isTernary) return [];
    let start = at;
    while (start > 0 && !BEFORE_TERNARY.test(level[start - 1]?.text ?? "")) start--;
    return statementsOf(level.slice(start, at)).at(-1) ?? [];
  }
  if (keyword !== "if" && keyword !== "elif") return [];
  const isEnd = (text = "") => (language === "python" ? AFTER_PYTHON_CONDITION.test(text) : text === "{");
  let end = at + 1;
  while (end < level.length && !isEnd(level[end]?.text)) end++;
  // Go allows a statement before the condition.
  const condition = splitAt(level.slice(at + 1, end), /^;$/).at(-1) ?? [];
  return condition[0]?.text === "let" ? [] : condition;
}

/** The conditions of the assertions that a program can be built or run without. */
export function assertedConditionsIn({ language, tokens }: SourceFile): Token[][] {
  const statements = levelsOf(tokens).flatMap(statementsOf);
  return statements.flatMap(([keyword, ...rest]) => {
    if (keyword?.text === "debug_assert") return splitAt(rest[1]?.inner ?? [], /^,$/).slice(0, 1);
    const isAssertion = keyword?.text === "assert" && (language === "python" || language === "java");
    return isAssertion ? splitAt(rest, /^[,:]$/).slice(0, 1) : [];
  });
}

/** The condition is still worked out, so its effects stay, and Go does not find a variable unused. */
export function forced(file: SourceFile, condition: Token[], holds: boolean): TextEdit {
  const [always, never] = file.language === "python" ? ["or True", "and False"] : ["|| true", "&& false"];
  return replacing(condition, `((${sourceOf(file, condition)}) ${holds ? always : never})`);
}

/** The condition holds without being worked out. */
export function skipped(file: SourceFile, condition: Token[]): TextEdit {
  return replacing(condition, `${file.language === "python" ? "True or" : "true ||"} (${sourceOf(file, condition)})`);
}
