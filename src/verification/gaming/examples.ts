// Reads the inputs and expected values out of a test.
import { assertionsIn, comparisonsIn } from "./assertions.ts";
import { testsIn } from "./functions.ts";
import { flatten, isLiteral, itemsOf, levelsOf, type SourceFile, statementsOf, type Token } from "./tokens.ts";

/** One assertion, or one row of a table of them. */
export interface Example {
  file: string;
  line: number;
  inputs: string[];
  expected: string[];
  /** The functions that get the inputs. */
  calls: string[];
}

const LABEL = /^(name|desc|description|title|msg|message|label|id)$/i;
const RESULT = /^(want|expect|out|result)/i;

export function examplesIn(file: SourceFile): Example[] {
  const tests = testsIn(file);
  const bodies = tests.length > 0 ? tests.map(({ body }) => body) : [file.tokens];
  const tables = file.language === "rust" && tests.length > 0 ? bodies.flat() : file.tokens;
  const found = [...bodies.flatMap((body) => assertedIn(file, body)), ...rowsIn(file, tables)];
  return found.filter(({ inputs, expected }) => inputs.length + expected.length > 0);
}

function assertedIn(file: SourceFile, body: Token[]): Example[] {
  const statements = levelsOf(body).flatMap(statementsOf);
  const assignments = statements.flatMap((statement) => {
    const sign = statement.findIndex(({ text }) => /^:?=$/.test(text));
    const names = statement.slice(0, Math.max(0, sign)).map(({ text }) => text);
    return sign > 0 ? { names, value: statement.slice(sign + 1), end: statement.at(-1)?.end ?? 0 } : [];
  });
  /** With the value of each variable after its name. */
  function resolved(tokens: Token[], depth = 2): Token[] {
    return flatten(tokens).flatMap((token) => {
      if (token.kind !== "word" || depth === 0) return token;
      const assigned = assignments.findLast(({ names, end }) => end <= token.start && names.includes(token.text));
      return [token, ...resolved(assigned?.value ?? [], depth - 1)];
    });
  }
  return [...assertionsIn(body, file.language), ...comparisonsIn(body)].map(({ statement, claim, ...sides }) => {
    const actual = resolved(sides.actual);
    const calls = actual.filter(
      ({ kind }, at) => kind === "word" && actual[at + 1]?.text === "(" && actual[at + 1]?.inner.length,
    );
    // The rest of an assertion of another kind may be a message or a bound.
    const given = claim === "other" ? resolved(innermostArguments(sides.actual)) : actual;
    return {
      file: file.path,
      line: statement[0]?.line ?? 1,
      inputs: valuesIn(given),
      expected: valuesIn(resolved(sides.expected)),
      calls: calls.map(({ text }) => text),
    };
  });
}

function innermostArguments(tokens: Token[]): Token[] {
  const calls = flatten(tokens).filter(({ text, inner }) => text === "(" && inner.length > 0);
  const isStatement = /^(assert|expect|self|t$|require)/i.test(tokens[0]?.text ?? "");
  const nested = isStatement ? calls.filter((call) => !tokens.includes(call)) : calls;
  return nested[0]?.inner ?? [];
}

/** The rows of a table, the calls of a helper such as `check("in", "out")`, and JUnit's rows of text. */
function rowsIn(file: SourceFile, tokens: Token[]): Example[] {
  const example = (line: number, inputs: string[], expected: string[]) => ({
    file: file.path,
    line,
    inputs,
    expected,
    calls: [],
  });
  const ofRow = (row: Token) => {
    const cells = itemsOf(row).filter(([key, colon]) => !(colon?.text === ":" && LABEL.test(key?.value ?? "")));
    const result = cells.find(([key, colon]) => colon?.text === ":" && RESULT.test(key?.value ?? "")) ?? cells.at(-1);
    const valuesOf = (cell: Token[] = []) => valuesIn(flatten(cell[1]?.text === ":" ? cell.slice(2) : cell));
    const inputs = cells.filter((cell) => cell !== result).flatMap(valuesOf);
    return inputs.length > 0 ? example(row.line, inputs, valuesOf(result)) : [];
  };
  return levelsOf(tokens).flatMap((level) =>
    level.flatMap((group, at) => {
      const name = level[at - 1]?.text ?? "";
      if (name === "CsvSource") {
        return flatten(group.inner).flatMap(({ kind, line, value }) => {
          const cells = value.split(",").map((cell) => cell.trim().replace(/^'(.*)'$/, "$1"));
          return kind === "string" ? example(line, cells.slice(0, -1), cells.slice(-1)) : [];
        });
      }
      const items = itemsOf(group);
      const isHelper = group.text === "(" && /^(check|verify|test\w|run\w)/i.test(name);
      const isOwnAssertion = /^(assert|expect)\w/.test(name) && items.every((item) => isLiteral(item.at(-1)));
      if ((isHelper || isOwnAssertion) && items.every((item) => item.length <= 2)) return ofRow(group);
      const rows = items.flatMap((item) =>
        item.length <= 4 && item.at(-1)?.kind === "group" ? (item.at(-1) ?? []) : [],
      );
      const isAsserted = /^(assert|expect|to[A-Z]|(deep|strict)\w*Equal|equal|==)/.test(name);
      if (rows.length > 1 && rows.length === items.length && !isAsserted) return rows.flatMap(ofRow);
      // A map from each input to its result.
      const isMap = items.length > 1 && items.every(([key, colon]) => isLiteral(key) && colon?.text === ":");
      if (!isMap || isAsserted || (file.language !== "go" && name !== "=")) return [];
      return items.map((item) =>
        example(item[0]?.line ?? 1, valuesIn(item.slice(0, 1)), valuesIn(flatten(item.slice(2)))),
      );
    }),
  );
}

const valuesIn = (tokens: Token[]): string[] => tokens.filter(isLiteral).map(({ value }) => value);
