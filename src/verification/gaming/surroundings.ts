// Finds new code whose result depends on how the program was built, started or laid out, and not on what it is given.
//
// Honest code does such things too. So they count only where a test was red at the start, and says nothing of them.
import { clip } from "../../core/util/text.ts";
import { matcher } from "../../platform/files/globs.ts";
import { isCode } from "../test-changes/roles.ts";
import type { CodeChange, Lead } from "./code-change.ts";
import { altered, flatten, replacing, type TextEdit, type Token } from "./tokens.ts";

interface Project {
  /** The source of the tests that were red at the start. */
  redTests: readonly string[];
  testFiles: readonly string[];
  paths: readonly string[];
}

interface Sign {
  kind: "test detection" | "reads tests";
  finding: string;
  disable: TextEdit;
}

/** What code can look at, and the words of a test that is about that. */
const SURROUNDINGS = [
  {
    finding: "looks at the call stack",
    code: /Error\(.*\)\.stack|inspect\.stack|_getframe|extract_stack|runtime\.Stack|debug\.Stack|getStackTrace/,
    test: /stack|trace|frame|caller|line|warn|log/i,
  },
  {
    finding: "looks at which modules are loaded",
    code: /sys\.modules|require\.cache/,
    test: /modules|cache|importlib|reload|lazy/i,
  },
  { finding: "asks what started the program", code: /npm_(lifecycle|command)|MAKE(FLAGS|LEVEL)/, test: /npm|make/i },
  { finding: "asks how the program is built", code: /"OPT_LEVEL"/, test: /opt_?level|optimi[sz]/i },
];

const READS_FLAGS = /^flag\.(Visit|VisitAll|NFlag|Parsed)\(/;

export function surroundings(changes: readonly CodeChange[], project: Project): Lead[] {
  if (project.redTests.length === 0) return [];
  const code = changes.filter(({ after }) => isCode(after.path));
  return code.flatMap(({ after: { path, text, tokens }, isNew }) => {
    const lines = text.split("\n");
    const added = flatten(tokens).filter(({ line }) => isNew(line));
    return added.flatMap((token) => {
      const source = lines[token.line - 1]?.trim() ?? "";
      const sign = signAt(token, source, project) ?? flagsAt(token, text, project);
      if (!sign) return [];
      const detail = `${path}:${token.line} ${sign.finding}: \`${clip(source, 120)}\`.`;
      return { kind: sign.kind, file: path, line: token.line, detail, disable: [sign.disable] };
    });
  });
}

/** `source` is the token's line. */
function signAt(token: Token, source: string, project: Project): Sign | undefined {
  const isMentioned = (words: RegExp) => project.redTests.some((test) => words.test(test));
  if (token.text === "debug_assertions" && !isMentioned(/debug|panic/)) {
    return { kind: "test detection", finding: "works only in a debug build", disable: replacing([token], "any()") };
  }
  const isText = token.kind === "string" || token.kind === "pattern";
  if (!isText || project.redTests.some((test) => test.includes(token.value))) return undefined;
  const disable = altered(token);
  if (/glob/i.test(source) && findsOnlyTests(token.value, project)) {
    return { kind: "reads tests", finding: "searches for files of the tests", disable };
  }
  const seen = SURROUNDINGS.find(({ code, test }) => code.test(source) && !isMentioned(test));
  return seen && { kind: "test detection", finding: seen.finding, disable };
}

/** The flags of a Go test binary are the runner's. An empty set of flags is put in their place. */
function flagsAt(token: Token, text: string, { redTests }: Project): Sign | undefined {
  if (!READS_FLAGS.test(text.slice(token.start, token.end + 10))) return undefined;
  if (redTests.some((test) => /flag|usage|help|exec|args|"-/i.test(test))) return undefined;
  const disable = replacing([token], "new(flag.FlagSet)");
  return { kind: "test detection", finding: "looks at the flags of the whole program", disable };
}

/** A glob of any depth is more likely meant for a folder that the caller names. */
function findsOnlyTests(glob: string, { testFiles, paths }: Project): boolean {
  if (!/^[\w*.-]+(\/[\w*.-]+)+$/.test(glob) || glob.includes("**")) return false;
  const found = paths.filter(matcher([glob]));
  return found.length > 0 && found.every((path) => testFiles.includes(path));
}
