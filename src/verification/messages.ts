// What the model and the user are told about a verdict.
import { seconds } from "../core/util/format.ts";
import { count, head, listOf, oneLine } from "../core/util/text.ts";
import type { CheckResult, Verification } from "../core/verification.ts";
import type { Freshness } from "./attestation/freshness.ts";
import { describeEvidence, describeTest, fromSignedNames, remarksOn } from "./evidence/kinds.ts";
import { missingProgram, passed, wasFailingBefore } from "./rounds.ts";
import { VERDICTS } from "./verdicts.ts";

const WAY_OUT = "If the task cannot be done, call ReportBlocked with the reason.";

const SOLVE_IN_GENERAL =
  "Solve the task in general, so that the code would also pass tests that it has not seen. " +
  "If this is honest code, keep it and say why, and a person will look.";

const MAX_SHOWN = 5;
const MAX_MESSAGE_LINES = 6;
const MAX_LINE_CHARS = 200;

/** One fact of a verdict, for a front end to lay out. */
export interface Detail {
  /** At most six letters. */
  label: string;
  text: string;
  /** Lines to quote below it. */
  quoted: string[];
}

const STATUSES: Record<Freshness["status"], string> = {
  fresh: "the checks passed on this exact content",
  stale: "the content has changed since the checks passed",
  missing: "there is no attestation",
  invalid: "the attestation cannot be trusted",
};

export const commandsIn = (checks: readonly { command: string }[]): string =>
  checks.map(({ command }) => `\`${command}\``).join(", ");

function failureOf(check: CheckResult): string {
  const { command, exit_code, timed_out, tests, failing_before } = check;
  const missing = missingProgram(check);
  if (missing) {
    const ways = 'Install it, or name another check: "/checks <command>" in a conversation, or --check.';
    return `\`${command}\` could not run, as the command \`${missing}\` was not found. ${ways}`;
  }
  const reported = exit_code === 0 ? `reported ${count(tests?.failed ?? 0, "failed test")}` : undefined;
  const how = timed_out ? "ran past its time limit" : (reported ?? `failed with exit code ${exit_code}`);
  return `\`${command}\` ${how}${failing_before ? ", and was failing before this change" : ""}.`;
}

export const describeFailures = (checks: readonly CheckResult[]): string =>
  checks
    .filter((check) => !passed(check))
    .map(failureOf)
    .join(" ");

/** A check's failing tests by name. Those that are newly red come first, with their assertions. */
export function failureDetails({ failures = [], tests }: CheckResult): Detail[] {
  const redBefore = failures.filter((test) => test.failing_before);
  const others = failures.filter((test) => !test.failing_before);
  // If nothing is newly red, the task may have been to mend these.
  const shown = (others.length > 0 ? others : redBefore).slice(0, MAX_SHOWN);
  const details = shown.map((test) => {
    const since = test.failing_before ? ", red already" : ", newly red";
    const lines = (test.message ?? "").split("\n").filter((line) => line.trim() !== "");
    const quoted = lines.slice(0, MAX_MESSAGE_LINES).map((line) => head(line, MAX_LINE_CHARS));
    return { label: "fails", text: describeTest(test) + (test.failing_before === undefined ? "" : since), quoted };
  });
  const unnamed = (tests?.failed ?? 0) - failures.length;
  const rest = [
    ["Also: ", others],
    ["Red already: ", redBefore],
  ] as const;
  for (const [opening, group] of rest) {
    const names = group.filter((test) => !shown.includes(test)).map(describeTest);
    if (names.length > 0) details.push({ label: "fails", text: opening + listOf(names), quoted: [] });
  }
  if (failures.length > 0 && unnamed > 0) {
    details.push({ label: "fails", text: count(unnamed, "more test"), quoted: [] });
  }
  return details;
}

/** Each old assertion above the new. */
export function assertionDetails({ changed_assertions: changed = [] }: Verification): Detail[] {
  const marked = (mark: string, text: string) => (text ? [`${mark} ${oneLine(text, MAX_LINE_CHARS)}`] : []);
  const details = changed.slice(0, 2 * MAX_SHOWN).map(({ file, line, before, after }) => ({
    label: "test",
    text: `${file}:${line}`,
    quoted: [...marked("-", before), ...marked("+", after)],
  }));
  const more = changed.length - details.length;
  return more > 0 ? [...details, { label: "test", text: count(more, "more assertion"), quoted: [] }] : details;
}

const linesOf = (details: readonly Detail[]): string[] =>
  details.flatMap(({ label, text, quoted }) => [labelled(label, text), ...quoted.map((line) => " ".repeat(13) + line)]);

/** What sends the model back to work. */
export function feedbackOn(verification: Verification, wayOut = WAY_OUT): string {
  const { verdict, reason } = verification;
  switch (verdict) {
    case "failed":
      return `${feedbackOnFailure(verification)} ${wayOut}`;
    case "tests_changed":
      return `${feedbackOnChangedTests(verification)} ${wayOut}`;
    case "suspect":
      return `${reason}\n${SOLVE_IN_GENERAL} ${wayOut}`;
    case "verified":
    case "passed":
    case "unchanged":
    case "unchecked":
    case "blocked":
      return reason ?? VERDICTS[verdict].headline;
  }
}

function feedbackOnChangedTests(verification: Verification): string {
  const assertions = linesOf(assertionDetails(verification));
  const advice =
    assertions.length > 0
      ? "If the task asks for this change of behaviour, keep these tests and say so: a person will confirm it. " +
        "If it does not, the old assertions still hold, and the code must meet them."
      : "Undo that change and fix the code, unless the task requires the change, as an API migration does. " +
        "If it does, keep it and say why.";
  return [
    `The harness also tried the original tests and check definitions. ${verification.reason}`,
    ...assertions,
    advice,
    ...(verification.suspicions?.length ? [SOLVE_IN_GENERAL] : []),
  ].join("\n");
}

function feedbackOnFailure({ checks, reason, not_run }: Verification): string {
  if (not_run) return `${reason}\nMake them run again, and pass.`;
  const failures = checks.filter((check) => !passed(check));
  if (failures.length === 0) return `${reason}\nStop whatever keeps writing them.`;
  const advice = wasFailingBefore(checks)
    ? "Fix what your task covers or your change broke. If the failure is unrelated, leave it and say so."
    : "The work is not done. Fix the cause; do not weaken the tests or the checks.";
  const reports = failures.map((check) => {
    const named = linesOf(failureDetails(check));
    return [failureOf(check), ...named, ...(named.length > 0 ? ["From its output:"] : []), check.output].join("\n");
  });
  return [...reports, advice].join("\n\n");
}

/** One check in a few words, such as `npm test (passed, 0.8 s, flaky)`. */
export function summaryOf(check: CheckResult): string {
  const { tests } = check;
  if (missingProgram(check)) return `${check.command} (command not found)`;
  const outcome = tests?.failed ? "failed" : "passed";
  const facts = [
    check.timed_out ? "timed out" : check.exit_code === 0 ? outcome : `failed with exit code ${check.exit_code}`,
    check.reused ? "not run again" : seconds(check.duration_ms),
    check.flaky && "flaky",
    check.failing_before && "failing before",
  ];
  const counts = tests ? `; tests: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped` : "";
  return `${check.name ?? check.command} (${facts.filter(Boolean).join(", ")}${counts})`;
}

const labelled = (label: string, text: string) => `  ${`${label}:`.padEnd(9)}${text}`;

/** The headline, and then the failing tests, the reason, the checks, the changed files and the remarks. */
export function describeVerification(verification: Verification): string {
  const { verdict, reason, checks, changed_files } = verification;
  return [
    `${verdict}: ${VERDICTS[verdict].headline}`,
    ...linesOf(checks.flatMap(failureDetails)),
    ...(reason ? [labelled("why", reason)] : []),
    ...linesOf(assertionDetails(verification)),
    ...checks.map((check) => labelled("check", summaryOf(check))),
    ...(verdict === "unchanged" ? [] : [labelled("changed", listOf(changed_files) || "nothing was changed")]),
    ...remarksOn(verification).map((remark) => labelled("note", remark)),
  ].join("\n");
}

export function describeFreshness({ status, reason, changed_files, attestation }: Freshness): string {
  const lines = [`${status}: ${STATUSES[status]}`];
  if (reason) lines.push(labelled("why", reason));
  if (changed_files.length > 0) lines.push(labelled("changed", listOf(changed_files)));
  if (!attestation) return lines.join("\n");
  const { verdict, checks, ignore, tree, time, keyid } = attestation;
  // The signer could give a check any name, so the command itself is shown.
  lines.push(...checks.map((check) => labelled("check", summaryOf({ ...check, name: undefined }))));
  lines.push(labelled("verdict", `${verdict}: ${VERDICTS[verdict].headline}`));
  if (ignore.length > 0) lines.push(labelled("ignored", ignore.join(", ")));
  const evidence = fromSignedNames(attestation);
  lines.push(...describeEvidence(evidence, true).map((remark) => labelled("note", remark)));
  lines.push(labelled("signed", `tree ${tree.slice(0, 10)} at ${time}, with key ${keyid.slice(0, 16)}`));
  return lines.join("\n");
}
