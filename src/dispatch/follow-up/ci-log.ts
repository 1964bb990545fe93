// Finds the part of a CI log that says what went wrong.
import { clip, printable } from "../../core/util/text.ts";

const MAX_CHARS = 8000;
const MAX_LINE_CHARS = 400;
const LINES_BEFORE = 2;
const LINES_AFTER = 10;
const LAST_LINES = 25;

/** GitHub Actions and Gitea Actions start each line with it. */
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
/** The runner's own word that a step failed. What follows is clean-up. */
const STEP_FAILED = /^##\[error\]Process completed with exit code|❌\s+Failure - /;
const TROUBLE = /\b(\w*error|fail(s|ed|ure|ing)?|not ok|panic(ked)?|traceback|\w*exception)\b|[✖✗✕●]/i;
const PASSED = /^\s*(ok\b|[✔✓]|pass\b|--- PASS)|\b(PASSED|\.\.\. ok)\b/i;

/** The end of the failed step, and as many of the earlier lines around failures as fit, the latest first. */
export function usefulPartOf(log: string): string {
  const all = printable(log)
    .split("\n")
    .map((line) => line.replace(TIMESTAMP, "").slice(0, MAX_LINE_CHARS).trimEnd())
    .filter(Boolean);
  const failedAt = all.findIndex((line) => STEP_FAILED.test(line));
  const lines = failedAt < 0 ? all : all.slice(0, failedAt + 1);

  const kept = new Set<number>();
  let characters = 0;
  const keep = (from: number, to: number) => {
    for (let at = Math.max(0, from); at <= Math.min(to, lines.length - 1); at++) {
      if (!kept.has(at)) characters += (lines[at]?.length ?? 0) + 1;
      kept.add(at);
    }
  };
  keep(lines.length - LAST_LINES, lines.length - 1);
  for (let at = lines.length - 1; at >= 0 && characters < MAX_CHARS; at--) {
    const line = lines[at] ?? "";
    if (TROUBLE.test(line) && !PASSED.test(line)) keep(at - LINES_BEFORE, at + LINES_AFTER);
  }
  const shown = [...kept].sort((a, b) => a - b).map((at) => (at === 0 || kept.has(at - 1) ? "" : "…\n") + lines[at]);
  return clip(shown.join("\n"), 2 * MAX_CHARS);
}
