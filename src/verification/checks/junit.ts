import { SaxesParser } from "saxes";
import type { TestCounts } from "../../core/verification.ts";
import { readText } from "../../platform/files/files.ts";

const MAX_BYTES = 64 * 2 ** 20;

/** Counts the test cases themselves, as runners disagree on the totals. Undefined if the file is not XML. */
export function readJUnit(path: string): TestCounts | undefined {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  let outcome: keyof TestCounts = "passed";
  const parser = new SaxesParser();
  parser.on("opentag", ({ name }) => {
    if (name === "testcase") outcome = "passed";
    if (name === "failure" || name === "error") outcome = outcome === "skipped" ? outcome : "failed";
    if (name === "skipped") outcome = "skipped";
  });
  parser.on("closetag", ({ name }) => {
    if (name === "testcase") counts[outcome]++;
  });
  try {
    // Runners copy colour codes into messages, which XML does not allow.
    parser.write((readText(path, MAX_BYTES) ?? "").replace(/[^\P{Cc}\n\t]/gu, "").trim()).close();
    return counts;
  } catch {
    return undefined;
  }
}
