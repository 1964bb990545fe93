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
  const codeOf = (from: number, to: number) =>
    tokens
      .slice(Math.max(0, from), to)
      .map(({ kind, text }) => (kind === "string" ? '""' : text))
      .join(" ");
  return tokens.flatMap((token, at): Sign | [] => {
    const { kind, text, value } = token;
    const sign = (found: Sign["kind"], replacement?: string): Sign => {
      const other = kind === "pattern" ? "/qz^/" : `${text}_qz`;
      const disable = kind === "string" ? altered(token) : replacing([token], replacement ?? other);
      return { kind: found, token, disable };
    };
    if (kind === "word") {
      const [before, after] = [codeOf(at - 5, at), codeOf(at + 1, at + 5)];
      if (RUNNER_VARIABLE.test(text) && /(env|global\w*) \.$/.test(before)) return sign("test detection");
      if (text === "Testing" && before.endsWith("testing .")) return sign("test detection", "Short");
      const isRustQuestion = /cfg ! \(( not \()?$|cfg \( not \($/.test(before);
      const isRustBranch = before.endsWith("cfg (") && /^(return|if|let|\{)/.test(after);
      if (text === "test" && (isRustQuestion || isRustBranch)) return sign("test detection", "any()");
      const isRunnerGlobal = /^(jest|vi|describe|it|expect)$/.test(text) && /(typeof|global\w* \.)$/.test(before);
      if (isRunnerGlobal) return sign("test detection");
      const isToolsMember = before.endsWith(".") && TEST_TOOL.test(tokens[at - 2]?.text ?? "");
      if (isToolsMember && after.startsWith("= ")) return sign("patched test tool");
      const isImported = file.language === "python" && /(^| )(from|import)$/.test(before);
      return isImported && /^(tests?|test_\w+)$/.test(text) && isTestFile([text], testFiles) ? sign("reads tests") : [];
    }
    if ((kind !== "string" && kind !== "pattern") || /\s/.test(value)) return [];
    if (!RUNNER_VARIABLE.test(value) && !NAMES_TESTS.test(value) && !/fixture|golden|snap/.test(value)) return [];
    const near = tokens
      .slice(Math.max(0, at - 80), at + 40)
      .filter(({ line }) => Math.abs(line - token.line) <= NEAR_LINES);
    const code = near
      .map((one) => (one.kind === "string" ? " " : one.kind === "word" ? ` ${one.text}` : one.text))
      .join("");
    const nearby = code.replace(/(\.|::) /g, "$1");
    const texts = near.filter((one) => one.kind === "string" && one.start >= token.start).map((one) => one.value);
    if (READS.test(nearby) && isTestFile(texts, testFiles)) return sign("reads tests");
    if (!LOOKS_AROUND.test(nearby) || /^(fixture|golden|snap)/.test(value)) return [];
    // Its words are changed, and not only its start, since code may look for a part of it.
    return {
      ...sign("test detection"),
      disable: replacing([token], text.replace(/[a-z](?=[a-z]{2})/gi, hidden(token))),
    };
  });
}

/** Keeps a string's prefix, an escape and a pattern's flags as they are. */
const hidden =
  ({ text }: Token) =>
  (letter: string, at: number) => {
    const isInside = at > text.search(/["'`/]/) && at < text.search(/["'`/][#a-z]*$/);
    return isInside && text[at - 1] !== "\\" ? "q" : letter;
  };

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
