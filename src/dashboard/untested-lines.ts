// Finds the lines of a patch that belong to hunks which no test notices.
import type { Hunk } from "../sdk/index.ts";

/** A run of added and removed lines. `added` and `before` are line numbers in the new file. */
interface Run {
  places: number[];
  added: number[];
  before: number;
}

/** `lines` are one file's patch. Returns places in `lines`. */
export function untestedLines(lines: readonly string[], untested: readonly Hunk[]): Set<number> {
  const isUntested = (line: number) => untested.some(({ lines: [first, last] }) => first <= line && line <= last);
  const runs = runsIn(lines).filter(({ added, before }) =>
    added.length > 0 ? added.some(isUntested) : isUntested(Math.max(1, before)),
  );
  return new Set(runs.flatMap(({ places }) => places));
}

function runsIn(lines: readonly string[]): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  let next = 1;
  for (const [place, line] of lines.entries()) {
    if (/^[+-]/.test(line)) {
      if (!run) runs.push((run = { places: [], added: [], before: next - 1 }));
      run.places.push(place);
      if (line.startsWith("+")) run.added.push(next++);
    } else if (line.startsWith("\\")) {
      // "No newline at end of file" is a note on the line above.
      run?.places.push(place);
    } else {
      run = undefined;
      next = Number(/^@@ \S+ \+(\d+)/.exec(line)?.[1] ?? next + 1);
    }
  }
  return runs;
}
