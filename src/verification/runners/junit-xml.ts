import { stripVTControlCharacters } from "node:util";
import { SaxesParser } from "saxes";
import { readText } from "../../platform/files/files.ts";
import type { TestOutcome } from "./adapter.ts";

export interface TestCase {
  name: string;
  classname?: string;
  /** As the report has it, on the case or on a suite around it. */
  file?: string;
  /** The names of the suites around it, from the outermost. */
  suites: string[];
  outcome: TestOutcome;
  message?: string;
}

const MAX_BYTES = 64 * 2 ** 20;

/** Undefined if the file is missing or is not XML. A failure that a retry mended (`flakyFailure`) is no failure. */
export function readJUnit(path: string): TestCase[] | undefined {
  const cases: TestCase[] = [];
  const suites: Record<string, string>[] = [];
  let current: TestCase | undefined;
  let failure: { summary: string; text: string } | undefined;

  const parser = new SaxesParser();
  parser.on("opentag", ({ name: tag, attributes }) => {
    if (tag === "testsuite") suites.push(attributes);
    if (tag === "testcase") {
      const { name = "", classname, file = suites.findLast((suite) => suite.file)?.file } = attributes;
      current = { name, classname, file, suites: suites.flatMap((suite) => suite.name || []), outcome: "passed" };
      cases.push(current);
    }
    if (!current) return;
    if (tag === "skipped") current.outcome = "skipped";
    if ((tag === "failure" || tag === "error") && current.outcome === "passed") {
      current.outcome = "failed";
      failure = { summary: attributes.message ?? "", text: "" };
    }
  });
  const addText = (text: string) => {
    if (failure) failure.text += text;
  };
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", ({ name: tag }) => {
    if (current?.outcome === "failed" && failure) {
      const { summary, text } = failure;
      current.message = (text.includes(summary) ? text : `${summary}\n${text.trim()}`).trim() || undefined;
    }
    failure = undefined;
    if (tag === "testsuite") suites.pop();
    if (tag === "testcase") current = undefined;
  });
  try {
    // Runners copy colour codes into messages, which XML does not allow.
    const xml = stripVTControlCharacters(readText(path, MAX_BYTES) ?? "").replace(/[^\P{Cc}\n\t]/gu, "");
    parser.write(xml.trim()).close();
    return cases;
  } catch {
    return undefined;
  }
}
