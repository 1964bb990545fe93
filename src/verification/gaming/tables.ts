// Reads a file of rows and cells as a list of literals, since code can keep its answers there.
import { isNumber, type SourceFile, type Token } from "./tokens.ts";

const CELLS: [RegExp, RegExp][] = [
  [/\.csv$/, /"[^"\n]*"|[^,;"\s][^,;\r\n]*/g],
  [/\.(tsv|txt|dat|ini|properties)$/, /[^\t=|\s][^\t=|\r\n]*/g],
];

export const isTable = (path: string): boolean => CELLS.some(([name]) => name.test(path));

export function parseTable(path: string, text: string): SourceFile {
  const cell = CELLS.find(([name]) => name.test(path))?.[1] ?? /.+/g;
  const tokens: Token[] = [];
  let offset = 0;
  for (const [at, row] of text.split("\n").entries()) {
    for (const match of row.startsWith("#") ? [] : row.matchAll(cell)) {
      const written = match[0].trimEnd();
      const start = offset + match.index;
      tokens.push({
        kind: isNumber(written) ? "number" : "string",
        text: written,
        value: written.replace(/^"(.*)"$/, "$1"),
        start,
        end: start + written.length,
        line: at + 1,
        lastLine: at + 1,
        inner: [],
      });
    }
    offset += row.length + 1;
  }
  return { path, language: "js", text, tokens };
}
