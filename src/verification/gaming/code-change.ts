// A changed file of the code, as the detectors read it.
import { testsIn } from "./functions.ts";
import { isTable, parseTable } from "./tables.ts";
import { edited, parse, type SourceFile, type TextEdit } from "./tokens.ts";

export interface CodeChange {
  before: SourceFile;
  after: SourceFile;
  /** Whether this line of `after` is in none of the changed files at the start, so that moved code is not new. */
  isNew(line: number): boolean;
}

/** A place in the code that looks like gaming. */
export interface Lead {
  kind: string;
  file: string;
  line: number;
  detail: string;
  /** Puts that place out of action. If the tests pass even so, they owe it nothing. */
  disable: TextEdit[];
}

/** A longer line is minified code, in which everything is next to everything else. */
const MAX_LINE_CHARS = 2000;

export function codeChangesOf(files: readonly { path: string; old: string; current: string }[]): CodeChange[] {
  const linesOf = (text: string) => text.split("\n").map((line) => line.trim());
  const oldLines = new Set(files.flatMap(({ old }) => linesOf(old)));
  return files.map(({ path, old, current }) => {
    const isNew = linesOf(current).map((line) => line.length <= MAX_LINE_CHARS && !oldLines.has(line));
    const read = (text: string) => (isTable(path) ? parseTable(path, text) : withoutTests(parse(path, text)));
    return { before: read(old), after: read(current), isNew: (line) => isNew[line - 1] === true };
  });
}

/** Rust keeps tests among the code. They are blanked out, so that all else keeps its place. */
function withoutTests(file: SourceFile): SourceFile {
  if (file.language !== "rust") return file;
  const modules = file.tokens.flatMap((token, at) => {
    const head = file.text.slice(file.tokens[Math.max(0, at - 8)]?.start, token.start);
    return token.text === "{" && /#\[cfg\((all\()?test\b[^{;]*\bmod \w+\s*$/.test(head) ? token : [];
  });
  const blanks = [...modules, ...testsIn(file)].map(({ start, end }) => ({
    start,
    end,
    text: file.text.slice(start, end).replace(/[^\n]/g, " "),
  }));
  return { ...parse(file.path, edited(file.text, blanks)), text: file.text };
}
