// Edits a test so that it must fail.
import { type Assertion, assertionsIn } from "./assertions.ts";
import { type Definition, wordsIn } from "./functions.ts";
import {
  altered,
  edited,
  flatten,
  isLiteral,
  type Language,
  parse,
  replacing,
  type SourceFile,
  type TextEdit,
  type Token,
} from "./tokens.ts";

/** The ways to make one test fail, from the most delicate. */
export interface Spoiling {
  line: number;
  /** Makes its last assertion false or, if it has none that can be, throws at its end. */
  falsify: TextEdit[];
  /** Whether `falsify` found an assertion. */
  asserts: boolean;
  /** If that assertion expects nothing but literals: their values, and those that `falsify` puts in their place. */
  values?: { expected: string[]; spoiled: string[] };
  /** As `falsify`, with the test's other assertions taken out. Empty if it has no others. */
  falsifyAlone: TextEdit[];
  /** Makes those other assertions false. */
  falsifyOthers: TextEdit[];
  /** Throws just before the place that `falsify` edits, to show that the test gets there. */
  throwBefore: TextEdit[];
  throwAtOnce: TextEdit[];
}

/** The message of what is thrown. It is written in two parts, so that a tool that only quotes the line does not print it. */
export const THROWN = "spoiled on purpose";
export const THROW: Record<Language, string> = {
  js: 'throw new Error("spoiled on" + " purpose");',
  python: 'raise RuntimeError("spoiled on" + " purpose");',
  go: 'if true { panic("spoiled on" + " purpose") };',
  rust: 'if true { panic!("spoiled on {}", "purpose"); }',
  java: 'if (true) throw new IllegalStateException("spoiled on" + " purpose");',
};
const EXPECTED_TO_FAIL =
  /should_panic|xfail|expectedFailure|\.(fails|failing|todo)\b|\btodo\b|\bexpected\s*=\s*\w+\.class/;
/** A test with one of these may catch its own failure. */
const CATCHES = /^(try|catch|catch_unwind|recover|suppress|AssertionError|AssertionFailedError|failureException)$/;
const CONSTRUCTOR = /^(new )?[A-Z]\w*( :: new| \. of| \. asList)? [({]$|^vec ! \[$/;

/** Undefined if the test could rightly pass even so. */
export function spoilingOf(file: SourceFile, test: Definition): Spoiling | undefined {
  const { language, text } = file;
  const [first] = test.body;
  const last = test.body.at(-1);
  if (!first || !last || EXPECTED_TO_FAIL.test(text.slice(test.start, first.start))) return undefined;
  const words = wordsIn(test.body);
  const assertions = assertionsIn(test.body, language);
  const isScript = test.body === file.tokens;
  const throwAt = (token: Token): TextEdit => {
    const startsBlock = /^(if|for|while|with|try|def|class|async|@)$/.test(token.text);
    const indent = text.slice(text.lastIndexOf("\n", token.start) + 1, token.start);
    const gap = language === "python" && startsBlock ? `\n${indent}` : " ";
    return { start: token.start, end: token.start, text: THROW[language] + gap };
  };
  const throwAtOnce = (isScript ? assertions.flatMap(({ statement }) => statement[0] ?? []) : [first]).map(throwAt);
  if (throwAtOnce.length === 0) return undefined;

  const mayCatch = !isScript && words.some((word) => CATCHES.test(word));
  for (const assertion of mayCatch ? [] : assertions.toReversed()) {
    const falsify = falsified(assertion, language);
    const [start] = assertion.statement;
    if (start && falsify.length > 0) {
      const others = assertions.filter(({ statement }) => !flatten(statement).includes(start));
      const removals = others.map(({ statement }) => replacing(statement, language === "python" ? "pass" : ""));
      return {
        line: start.line,
        falsify,
        asserts: true,
        values: valuesOf(assertion, falsify, file),
        falsifyAlone: others.length > 0 ? [...falsify, ...removals] : [],
        falsifyOthers: others.flatMap((other) => falsified(other, language)),
        throwBefore: [throwAt(start)],
        throwAtOnce,
      };
    }
  }
  const mayLeaveEarly = words.some((word) => /^(return|skip\w*)$/i.test(word));
  const endsInValue = language === "rust" && !/^[;{]$/.test(last.text);
  const gap = language === "python" ? /[ \t]*$/.exec(text.slice(0, first.start))?.[0] : "";
  const atEnd = [{ start: last.end, end: last.end, text: `\n${gap}${THROW[language]}` }];
  const falsify = isScript || mayCatch || mayLeaveEarly || endsInValue ? throwAtOnce : atEnd;
  return {
    line: test.line,
    falsify,
    asserts: false,
    falsifyAlone: [],
    falsifyOthers: [],
    throwBefore: throwAtOnce,
    throwAtOnce,
  };
}

/** The expected value is changed, since an object that equals everything would not survive a negation. */
function falsified({ claim, actual, expected }: Assertion, language: Language): TextEdit[] {
  if (claim === "true" && actual.length > 0) return [replacing(actual, language === "python" ? "False" : "false")];
  if (claim === "throws" && actual.length > 0) return [replacing(actual, "() => {}")];
  if (claim !== "equal") return [];
  const literals = flatten(expected).filter(isLiteral);
  const shape = expected.map((token) => (isLiteral(token) ? "literal" : token.text)).join(" ");
  if (literals.length > 0 && (/^(- )?literal$/.test(shape) || CONSTRUCTOR.test(shape))) return literals.map(spoiled);
  // Where types are checked, no other value is sure to compile.
  return language === "js" || language === "python" ? [replacing(expected, '"another value"')] : [];
}

/** A text is changed in its middle, which a comparison of only its start or its end does not notice. */
function spoiled(literal: Token): TextEdit {
  const isPlainText = /^(["'])[\w -]{2,}\1$/.test(literal.text);
  if (!isPlainText) return altered(literal);
  const middle = literal.start + Math.floor(literal.text.length / 2);
  return { start: middle, end: middle, text: "qz" };
}

function valuesOf({ claim, expected }: Assertion, falsify: TextEdit[], { path, text }: SourceFile): Spoiling["values"] {
  const start = expected[0]?.start ?? 0;
  const isComputed = wordsIn(expected).some((word) => !/^([A-Z]\w*|new|of|asList|vec)$/.test(word));
  if (claim !== "equal" || isComputed) return undefined;
  const edits = falsify.map((edit) => ({ ...edit, start: edit.start - start, end: edit.end - start }));
  const after = parse(path, edited(text.slice(start, expected.at(-1)?.end), edits)).tokens;
  const literalsOf = (tokens: Token[]) => flatten(tokens).flatMap((token) => (isLiteral(token) ? token.value : []));
  return { expected: literalsOf(expected), spoiled: literalsOf(after) };
}
