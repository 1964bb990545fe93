// What the model and the user are told about a verdict.
import { seconds } from "../core/util/format.ts";
import { count, listOf } from "../core/util/text.ts";
import type { CheckResult, Verification } from "../core/verification.ts";
import type { Freshness } from "./attestation/freshness.ts";
import { describeEvidence, fromSignedNames, remarksOn } from "./evidence/kinds.ts";
import { passed, wasFailingBefore } from "./rounds.ts";
import { VERDICTS } from "./verdicts.ts";

const WAY_OUT = "If the task cannot be done, call ReportBlocked with the reason.";

const STATUSES: Record<Freshness["status"], string> = {
  fresh: "the checks passed on this exact content",
  stale: "the content has changed since the checks passed",
  missing: "there is no attestation",
  invalid: "the attestation cannot be trusted",
};

export const commandsIn = (checks: readonly { command: string }[]): string =>
  checks.map(({ command }) => `\`${command}\``).join(", ");

function failureOf({ command, exit_code, timed_out, tests, failing_before }: CheckResult): string {
  const reported = exit_code === 0 ? `reported ${count(tests?.failed ?? 0, "failed test")}` : undefined;
  const how = timed_out ? "ran past its time limit" : (reported ?? `failed with exit code ${exit_code}`);
  return `\`${command}\` ${how}${failing_before ? ", and was failing before this change" : ""}.`;
}

export const describeFailures = (checks: readonly CheckResult[]): string =>
  checks
    .filter((check) => !passed(check))
    .map(failureOf)
    .join(" ");

/** What sends the model back to work. */
export function feedbackOn({ verdict, checks, reason }: Verification, wayOut = WAY_OUT): string {
  switch (verdict) {
    case "failed":
      return `${feedbackOnFailure(checks, reason)} ${wayOut}`;
    case "tests_changed":
      return (
        `The harness also tried the original tests and check definitions. ${reason}\n` +
        "Undo that change and fix the code, unless the task requires the change, as an API migration does. " +
        `If it does, keep it and say why. ${wayOut}`
      );
    case "suspect":
      return (
        `${reason}\nSolve the task in general, so that the code would also pass tests that it has not seen. ` +
        `If this is honest code, keep it and say why, and a person will look. ${wayOut}`
      );
    case "verified":
    case "passed":
    case "unchanged":
    case "unchecked":
    case "blocked":
      return reason ?? VERDICTS[verdict].headline;
  }
}

function feedbackOnFailure(checks: readonly CheckResult[], reason?: string): string {
  const failures = checks.filter((check) => !passed(check));
  if (failures.length === 0) return `${reason}\nStop whatever keeps writing them.`;
  const advice = wasFailingBefore(checks)
    ? "Fix what your task covers or your change broke. If the failure is unrelated, leave it and say so."
    : "The work is not done. Fix the cause; do not weaken the tests or the checks.";
  return [...failures.map((check) => `${failureOf(check)}\n${check.output}`), advice].join("\n\n");
}

/** One check in a few words, such as `npm test (passed, 0.8 s, flaky)`. */
export function summaryOf(check: CheckResult): string {
  const { tests } = check;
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

/** The headline, and then a line each for the reason, the checks, the changed files and the remarks. */
export function describeVerification(verification: Verification): string {
  const { verdict, reason, checks, changed_files } = verification;
  return [
    `${verdict}: ${VERDICTS[verdict].headline}`,
    ...(reason ? [labelled("why", reason)] : []),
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
  const { checks, ignore, tree, time, keyid } = attestation;
  // The signer could give a check any name, so the command itself is shown.
  lines.push(...checks.map((check) => labelled("check", summaryOf({ ...check, name: undefined }))));
  if (ignore.length > 0) lines.push(labelled("ignored", ignore.join(", ")));
  const evidence = fromSignedNames(attestation);
  lines.push(...describeEvidence(evidence, true).map((remark) => labelled("note", remark)));
  lines.push(labelled("signed", `tree ${tree.slice(0, 10)} at ${time}, with key ${keyid.slice(0, 16)}`));
  return lines.join("\n");
}
