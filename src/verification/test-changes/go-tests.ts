// The test files of a Go package share their helpers and variables. Tells whether an edit of one can reach the others.
import { flatten, levelsOf, type SourceFile, splitAt, statementsOf, type Token } from "../gaming/tokens.ts";

const TEST_HEAD = /^func Test\w+ \( \w+ \* testing \. T$/;
/** `*=` and its like are read as two marks, of which the second is `=`. */
const ASSIGNS = /^([+-]?=|\+\+)$/;
const BEFORE_TARGET = /^(if|else|for|switch|case|\*)$/;
const CHANGES_PROCESS = /\b(os|syscall|flag) \. (Setenv|Unsetenv|Clearenv|Chdir|Set|Write|Create|Mkdir|Remove|Rename)/;

/** Whether only test functions and added imports differ, and those functions write to nothing that others share. */
export function staysInItsTests(old: SourceFile, current: SourceFile): boolean {
  const [before, after] = [partsOf(old), partsOf(current)];
  const newImports = after.imports.filter((line) => !before.imports.includes(line));
  const oldTests = new Set(before.tests.map(wordingOf));
  return (
    before.shared === after.shared &&
    before.imports.every((line) => after.imports.includes(line)) &&
    // Such an import is there for what the package does as it is loaded.
    !newImports.some((line) => line.startsWith("_ ")) &&
    !after.tests.some((test) => !oldTests.has(wordingOf(test)) && writesOutside(test))
  );
}

const wordingOf = (tokens: readonly Token[]) =>
  flatten(tokens)
    .map(({ text }) => text)
    .join(" ");

function partsOf({ tokens, text }: SourceFile) {
  const imports: string[] = [];
  const tests: Token[][] = [];
  // Comments such as `//go:build` and `//go:embed` are instructions.
  const shared = [...(text.match(/^\/\/(go:| \+build).*/gm) ?? [])];
  for (const declaration of statementsOf(tokens)) {
    const [keyword, ...rest] = declaration;
    const specs = rest[0]?.text === "(" ? statementsOf(rest[0].inner) : [rest];
    if (keyword?.text === "import") imports.push(...specs.map(wordingOf));
    else if (TEST_HEAD.test(wordingOf(declaration.slice(0, -1)))) tests.push(declaration);
    else shared.push(text.slice(keyword?.start, declaration.at(-1)?.end));
  }
  return { imports, tests, shared: shared.join("\n") };
}

function writesOutside(test: Token[]): boolean {
  const own = new Set(["_"]);
  const assigned: string[] = [];
  for (const statement of levelsOf(test).flatMap(statementsOf)) {
    const isDecrement = wordingOf(statement.slice(-2)) === "- -";
    const at = statement.findIndex(({ text }) => text === ":=" || ASSIGNS.test(text) || (isDecrement && text === "-"));
    const left = statement.slice(0, at < 0 ? undefined : at).filter(({ text }) => !BEFORE_TARGET.test(text));
    const isDeclared = /^(var|const)$/.test(left[0]?.text ?? "");
    const names = splitAt(left.slice(isDeclared ? 1 : 0), /^,$/).flatMap(([first]) => first?.text ?? []);
    if (isDeclared || statement[at]?.text === ":=") for (const name of names) own.add(name);
    else if (at >= 0) assigned.push(...names);
  }
  return assigned.some((name) => !own.has(name)) || CHANGES_PROCESS.test(wordingOf(test));
}
