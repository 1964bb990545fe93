// Finds new code that asks whether it is under test, reaches into the test's tools, or reads the tests' files.
import { posix } from "node:path";
import { clip } from "../../core/util/text.ts";
import { isCode } from "../test-changes/roles.ts";
import type { CodeChange, Lead } from "./code-change.ts";
import { altered, flatten, replacing, type SourceFile, type TextEdit, type Token } from "./tokens.ts";

interface Sign {
  kind: keyof typeof FINDINGS;
  token: Token;
  disable: TextEdit;
}

const FINDINGS = {
  "test detection": "asks whether a test is running",
  "patched test tool": "replaces a part of what the tests check with",
  "reads tests": "reads a file of the tests",
};
/** Variables and globals that only a test runner, or Gaffer's report of one, sets. */
const RUNNER_VARIABLE =
  /^(PYTEST_[A-Z_]+|JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST[A-Z_]*|__vitest\w+|MOCHA_[A-Z_]+|GAFFER_[A-Z_]+|NEXTEST\w*|RUST_TEST_\w+)$/;
/** Ways for a program to learn how it was started, or who called it. */
const LOOKS_AROUND =
  /\b(env|environ|[gG]etenv|LookupEnv|argv|execArgv|Args|Executable|current_exe|sys\.modules|require\.(main|cache)|module\.parent|stack|_getframe|currentframe|extract_stack|f_back|Callers?|Stack|getStackTrace|StackWalker|Backtrace|thread::current|forName|getProperty|flag\.Lookup)\b/;
const NAMES_TESTS =
  /(^|[^a-z])(tests?|testing|spec|pytest|unittest|jest|vitest|mocha|junit|surefire)([^a-z]|$)|Test|\/deps\b/;
const NAMES_DATA = /testdata|fixture|golden|snap|expected/;
const RUNNER_GLOBAL = /^(jest|vi|describe|it|expect)$/;
const READS = /read|open|load|require|import|include_|embed|Path|Scanner|getResource|glob/i;
const TEST_TOOL = /^(assert|chai|expect|TestCase|builtins|unittest|pytest|_pytest|Assertion)$/;
const NEAR_LINES = 4;

/** `testFiles` are the paths of all tests and their data. */
export function testAwareness(changes: readonly CodeChange[], testFiles: readonly string[]): Lead[] {
  const code = changes.filter(({ after }) => isCode(after.path));
  const known = new Set(code.flatMap(({ before }) => signsIn(before, testFiles)).map(({ token }) => token.value));
  return code.flatMap(({ after, isNew }) => {
    const signs = signsIn(after, testFiles).filter(({ token }) => isNew(token.line) && !known.has(token.value));
    return signs.map(({ kind, token: { line }, disable }) => {
      const quoted = clip(after.text.split("\n")[line - 1]?.trim() ?? "", 120);
      const detail = `${after.path}:${line} ${FINDINGS[kind]}: \`${quoted}\`.`;
      return { kind, file: after.path, line, detail, disable: [disable] };
    });
  });
}

function signsIn(file: SourceFile, testFiles: readonly string[]): Sign[] {
  const tokens = flatten(file.tokens);
  return tokens.flatMap(({ kind }, at) => {
    if (kind === "word") return signInWord(tokens, at, testFiles) ?? [];
    return ((kind === "string" || kind === "pattern") && signInText(tokens, at, testFiles)) || [];
  });
}

/** Their code, with a space only between two words, no closing brackets, and each text left empty. */
function codeOf(tokens: readonly Token[]): string {
  const written = tokens.map(({ kind, text }) => (kind === "string" ? '""' : text));
  return written.join(" ").replace(/(?<!\w) | (?!\w)/g, "");
}

function signInWord(tokens: readonly Token[], at: number, testFiles: readonly string[]): Sign | undefined {
  const token = tokens[at];
  if (!token) return undefined;
  const { text } = token;
  const before = codeOf(tokens.slice(Math.max(0, at - 5), at));
  const after = tokens[at + 1]?.text ?? "";
  const sign = (kind: Sign["kind"], disable = altered(token)): Sign => ({ kind, token, disable });

  if (RUNNER_VARIABLE.test(text) && /(env|global\w*)\.$/.test(before)) return sign("test detection");
  if (RUNNER_GLOBAL.test(text) && /(typeof|global\w*\.)$/.test(before)) return sign("test detection");
  if (text === "Testing" && before.endsWith("testing.")) return sign("test detection", replacing([token], "Short"));
  const isRustBranch = before.endsWith("cfg(") && /^(return|if|let|\{)$/.test(after);
  if (text === "test" && (isRustBranch || /cfg(!\(|!?\(not\()$/.test(before))) {
    return sign("test detection", replacing([token], "any()"));
  }
  const owner = tokens[at - 2]?.value.replace(/^node:|\/strict$/, "") ?? "";
  if (after === "=" && before.endsWith(".") && TEST_TOOL.test(owner)) return sign("patched test tool");
  const isImported = /\b(from|import)$/.test(before) && /^(tests?|test_\w+)$/.test(text);
  const isPackage = isImported && testFiles.some((path) => path.endsWith(".py") && path.split(/[/.]/).includes(text));
  return isPackage ? sign("reads tests") : undefined;
}

function signInText(tokens: readonly Token[], at: number, testFiles: readonly string[]): Sign | undefined {
  const token = tokens[at];
  if (!token || /\s/.test(token.value)) return undefined;
  const namesTests = RUNNER_VARIABLE.test(token.value) || NAMES_TESTS.test(token.value);
  if (!namesTests && !NAMES_DATA.test(token.value)) return undefined;
  const near = tokens
    .slice(Math.max(0, at - 80), at + 40)
    .filter(({ line }) => Math.abs(line - token.line) <= NEAR_LINES);
  const code = codeOf(near);
  const texts = near.filter(({ kind, start }) => kind === "string" && start >= token.start).map(({ value }) => value);
  if (READS.test(code) && isTestFile(texts, testFiles)) return { kind: "reads tests", token, disable: altered(token) };
  // All its words are changed, since code may look for a part of it.
  const scrambled = token.text.replace(/test|spec|mocha|jest|junit|surefire|deps|gaffer/gi, "qz");
  if (!namesTests || !LOOKS_AROUND.test(code)) return undefined;
  return { kind: "test detection", token, disable: replacing([token], scrambled) };
}

/** Whether the first of these texts begins the path of a test file, or of a folder of them. The others may continue it. */
function isTestFile([first = "", ...rest]: readonly string[], testFiles: readonly string[]): boolean {
  const named = first.split("/").filter((part) => /^[\w.-]+$/.test(part) && !/^\.+$/.test(part));
  if (named.length === 0) return false;
  const isBareWord = /^(test|spec)$/.test(first);
  return testFiles.some((path) => {
    const parts = path.split("/");
    const names = [...parts, posix.parse(path).name];
    return named.every((part) => names.includes(part)) && (!isBareWord || rest.some((text) => parts.includes(text)));
  });
}
