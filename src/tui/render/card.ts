// The verdict card: what the harness measured, set apart from what the model said.
import { count, listOf } from "../../core/util/text.ts";
import {
  assertionDetails,
  type Detail,
  describeTest,
  failureDetails,
  remarksOn,
  summaryOf,
  VERDICTS,
  type VerdictTone,
  type Verification,
} from "../../sdk/index.ts";
import { bold, dim, green, plain, red, type Style, yellow } from "./style.ts";
import { fit, hang, indent, labelled, outputLines } from "./text.ts";

const MAX_OUTPUT_LINES = 6;
const MAX_FAILURES = 3;
const COMMAND_NOT_FOUND = 127;

const STYLES: Record<VerdictTone, Style> = { good: green, bad: red, doubt: yellow, quiet: dim };

type Check = Verification["checks"][number];

/** `sentBack` is for a verdict in mid-run, which the model has yet to act on. */
export function cardLines(verification: Verification, width: number, sentBack = false, expanded = false): string[] {
  const { verdict, reason, checks, changed_files, changed_tests, shown_by = [] } = verification;
  const { mark, headline, tone, proven } = VERDICTS[verdict];
  const style = STYLES[tone];
  const room = width - 2;
  const row = (label: string, text: string, tint = plain) => labelled(label, text, room, tint);
  const quote = (line: string) => fit(" ".repeat(7) + line, room);
  const rowsOf = (details: Detail[], tint: Style) =>
    details.flatMap(({ label, text, quoted }) => [
      ...row(label, text, tint),
      ...outputLines(quoted.join("\n")).filter(Boolean).map(quote),
    ]);
  // A failure's output stands in for the reason, unless that says what to do about a missing program.
  const failed = checks.some(({ output, exit_code }) => output !== undefined && exit_code !== COMMAND_NOT_FOUND);
  const lines = [
    ...hang("", `${style(bold(`${mark} ${verdict}`))}  ${sentBack ? "sent back to the model" : headline}`, room),
    ...rowsOf((expanded ? checks : checks.map(withFewFailures)).flatMap(failureDetails), red),
    ...(reason && !failed ? row("why", reason) : []),
    ...rowsOf(assertionDetails(verification), plain),
    ...(shown_by.length > 0 ? row("shown", `by ${listOf(shown_by.map(describeTest))}`) : []),
    ...checks.flatMap((check) => [
      ...row("check", summaryOf(check), check.flaky ? yellow : plain),
      ...outputLines(check.failures?.some(({ message }) => message) ? "" : (check.output ?? ""))
        .filter((line) => line.trim() !== "")
        .slice(-MAX_OUTPUT_LINES)
        .map((line) => dim(quote(line))),
    ]),
    ...(changed_tests?.length && !proven ? row("tests", listOf(changed_tests)) : []),
    ...(sentBack && changed_files.length === 0 ? [] : row("files", filesIn(changed_files))),
    ...remarksOn({ ...verification, shown_by: undefined }).flatMap((remark) => row("note", remark, yellow)),
  ];
  return indent(lines, `${style("┃")} `);
}

/** One fault often fails dozens of tests, whose names would push the verdict off the screen. The rest are counted. */
function withFewFailures(check: Check): Check {
  const { failures = [], tests } = check;
  if (!tests || failures.length <= MAX_FAILURES) return check;
  const redBefore = failures.filter((test) => test.failing_before);
  const others = failures.filter((test) => !test.failing_before);
  const kept = [...others.slice(0, MAX_FAILURES), ...redBefore.slice(0, MAX_FAILURES)];
  const firstLine = (message = "") => message.trim().split("\n")[0];
  return {
    ...check,
    failures: kept.map((test, at) => (at === 0 ? test : { ...test, message: firstLine(test.message) })),
  };
}

function filesIn(files: readonly string[]): string {
  if (files.length === 0) return "none changed";
  return files.length > 3 ? `${count(files.length, "file")}: ${listOf(files)}` : listOf(files);
}
