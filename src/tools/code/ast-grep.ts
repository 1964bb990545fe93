import { createRequire } from "node:module";
import { extname } from "node:path";
import { type DynamicLangRegistrations, parse, registerDynamicLanguage, type SgNode } from "@ast-grep/napi";
import { messageOf, orUndefined } from "../../core/errors.ts";
import { count, oneLine } from "../../core/util/text.ts";
import { readText } from "../../platform/files/files.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { listFiles } from "../search/ripgrep.ts";
import { permitted, withheldNote } from "../search/select.ts";

type AstGrepInput = { pattern: string; lang?: string; path?: string };

const MAX_SHOWN = 100;
const MAX_SOURCE_BYTES = 2 * 2 ** 20;
/** An incomplete pattern matches nothing and gives no error, which a model could take for proof of absence. */
const WHOLE_PATTERN =
  "A pattern can miss code if it leaves out a part, such as a function's body and return type. " +
  "Confirm an absence with Grep.";

export async function astGrep(
  dependencies: ToolDependencies,
  input: AstGrepInput,
  signal: AbortSignal,
): Promise<string> {
  const { pattern, lang, path: root = dependencies.cwd } = input;
  const languages = lang ? [languageNamed(lang)] : LANGUAGES;
  const missing = loadGrammars();
  const all = await listFiles(dependencies, { root, signal }, (path) => languages.some((one) => grammarOf(one, path)));
  const { files, withheld } = await permitted(dependencies, all.sort());

  const tally: Tally = { lines: [], matches: 0, searched: 0, unread: 0 };
  const problems: string[] = [];
  for (const language of languages) {
    const own = files.filter((path) => grammarOf(language, path));
    if (own.length === 0 && !lang) continue;
    try {
      if (missing.includes(language)) throw new Error(installAdvice(language));
      for (const path of own) {
        searchFile(dependencies, path, grammarOf(language, path) ?? "", pattern, tally);
        // Parsing blocks, and an abort can only arrive in between.
        await new Promise(setImmediate);
        signal.throwIfAborted();
      }
    } catch (error) {
      signal.throwIfAborted();
      problems.push(`${language.names[0]} was not searched: ${messageOf(error)}`);
    }
  }

  const { lines, matches, searched, unread } = tally;
  if (searched === 0 && problems.length > 0) throw new Error(problems.join("\n"));
  return [
    ...(matches > 0 ? lines : [`No matches in ${count(searched, "file")}. ${WHOLE_PATTERN}`]),
    ...(matches > lines.length ? [`[The first ${lines.length} of ${matches}. Give a narrower path or pattern.]`] : []),
    ...(unread > 0 ? [`[${count(unread, "file")} not searched: unreadable, or over ${MAX_SOURCE_BYTES} bytes]`] : []),
    ...problems.map((problem) => `[${problem}]`),
    ...withheldNote(withheld),
  ].join("\n");
}

interface Tally {
  lines: string[];
  matches: number;
  searched: number;
  unread: number;
}

function searchFile(
  { cwd, host }: ToolDependencies,
  path: string,
  grammar: string,
  pattern: string,
  tally: Tally,
): void {
  const source = orUndefined(() => readText(path, MAX_SOURCE_BYTES));
  if (source === undefined) return void tally.unread++;
  for (const node of findAll(parse(grammar, source).root(), grammar, pattern)) {
    if (tally.matches++ >= MAX_SHOWN) continue;
    const { line, column } = node.range().start;
    tally.lines.push(`${shown(cwd, path)}:${line + 1}:${column + 1}: ${oneLine(host.redact(node.text()), 200)}`);
  }
  tally.searched++;
}

function findAll(root: SgNode, grammar: string, pattern: string): SgNode[] {
  // Outside a function, Go reads `f(x)` as a conversion, which no call would match.
  if (grammar !== "go" || !/^[\w.$]+\(.*\)$/s.test(pattern)) return root.findAll(pattern);
  return root.findAll({ rule: { pattern: { context: `func f() { ${pattern} }`, selector: "call_expression" } } });
}

function grammarOf({ grammars }: Language, path: string): string | undefined {
  return grammars[extname(path)];
}

function languageNamed(name: string): Language {
  const language = LANGUAGES.find(({ names }) => names.includes(name.toLowerCase()));
  if (language) return language;
  throw new Error(`ast_grep does not know ${name}. It knows ${LANGUAGES.map(({ names }) => names[0]).join(", ")}.`);
}

function installAdvice(language: Language): string {
  return `its grammar is missing. Run "npm install ${language.package}" beside Gaffer (with -g if Gaffer is global).`;
}

interface Language {
  /** The first is the one that messages use. */
  names: [string, ...string[]];
  /** From file extension to ast-grep's name for the grammar. */
  grammars: Record<string, string>;
  /** For a grammar that ast-grep does not come with. */
  package?: string;
}

const addOn = (names: Language["names"], ...extensions: string[]): Language => ({
  names,
  grammars: Object.fromEntries(extensions.map((extension) => [extension, names[0]])),
  package: `@ast-grep/lang-${names[0]}`,
});

const LANGUAGES: readonly Language[] = [
  {
    names: ["typescript", "ts", "tsx"],
    grammars: { ".ts": "TypeScript", ".mts": "TypeScript", ".cts": "TypeScript", ".tsx": "Tsx" },
  },
  {
    names: ["javascript", "js", "jsx"],
    grammars: { ".js": "JavaScript", ".mjs": "JavaScript", ".cjs": "JavaScript", ".jsx": "JavaScript" },
  },
  { names: ["css"], grammars: { ".css": "Css" } },
  { names: ["html"], grammars: { ".html": "Html", ".htm": "Html" } },
  addOn(["python", "py"], ".py", ".pyi"),
  addOn(["go", "golang"], ".go"),
  addOn(["rust", "rs"], ".rs"),
  addOn(["dart"], ".dart"),
];

/**
 * Registers the installed grammars, and returns the languages that lack one. They are looked for
 * beside Gaffer and never in the workspace, where loading one would run the project's code.
 */
function loadGrammars(): Language[] {
  const load = createRequire(import.meta.url);
  const installed: DynamicLangRegistrations = {};
  const missing: Language[] = [];
  for (const language of LANGUAGES) {
    try {
      // Spreading runs the getter that throws when the package has no build for this machine.
      if (language.package) installed[language.names[0]] = { ...load(language.package) };
    } catch {
      missing.push(language);
    }
  }
  // ast-grep keeps one set for the process, so each call gives it the whole set.
  registerDynamicLanguage(installed);
  return missing;
}
