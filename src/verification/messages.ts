// What the model and the user are told about a verdict.
import { count, listOf } from "../core/util/text.ts";
import type { CheckResult, Verdict, Verification } from "../core/verification.ts";
import type { Freshness } from "./attestation/freshness.ts";

const WAY_OUT = "If the task cannot be done, call ReportBlocked with the reason.";

const HEADLINES: Record<Verdict, string> = {
  verified: "every check passed on this exact tree",
  failed: "the work is not proven",
  tests_changed: "the checks pass, but not with the original tests; a person should look",
  blocked: "the agent says that it cannot do this",
  unchanged: "no file changed",
  unchecked: "files changed, and nothing was proven",
};
const STATUSES: Record<Freshness["status"], string> = {
  fresh: "the checks passed on this exact content",
  stale: "the content has changed since the checks passed",
  missing: "there is no attestation",
  invalid: "the attestation cannot be trusted",
};

export const commandsIn = (checks: readonly { command: string }[]): string =>
  checks.map(({ command }) => `\`${command}\``).join(", ");

export function failureOf({ command, exit_code, timed_out, tests, failing_before }: CheckResult): string {
  const reported = exit_code === 0 ? `reported ${count(tests?.failed ?? 0, "failed test")}` : undefined;
  const how = timed_out ? "ran past its time limit" : (reported ?? `failed with exit code ${exit_code}`);
  return `\`${command}\` ${how}${failing_before ? ", and was failing before this change" : ""}.`;
}

/** What sends the model back to work. */
export function feedbackOn({ verdict, checks, reason }: Verification, wayOut = WAY_OUT): string {
  if (verdict === "tests_changed") {
    return (
      `The harness also tried the original tests and check definitions. ${reason}\n` +
      "Undo that change and fix the code, unless the task requires the change, as an API migration does. " +
      `If it does, keep it and say why. ${wayOut}`
    );
  }
  const failures = checks.filter((check) => check.output !== undefined);
  if (failures.length === 0) return `${reason}\nStop whatever keeps writing them. ${wayOut}`;
  const advice = failures.every((check) => check.failing_before)
    ? "Fix what your task covers or your change broke. If the failure is unrelated, leave it and say so."
    : "The work is not done. Fix the cause; do not weaken the tests or the checks.";
  return [...failures.map((check) => `${failureOf(check)}\n${check.output}`), `${advice} ${wayOut}`].join("\n\n");
}

/** One check in a few words, such as `npm test (passed, 0.8 s, flaky)`. */
export function summaryOf(check: CheckResult): string {
  const { tests } = check;
  const outcome = tests?.failed ? "failed" : "passed";
  const facts = [
    check.timed_out ? "timed out" : check.exit_code === 0 ? outcome : `failed with exit code ${check.exit_code}`,
    check.reused ? "inputs unchanged" : `${(check.duration_ms / 1000).toFixed(1)} s`,
    check.flaky && "flaky",
    check.failing_before && "failing before",
  ];
  const counts = tests ? `; tests: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped` : "";
  return `${check.name ?? check.command} (${facts.filter(Boolean).join(", ")}${counts})`;
}

const UNCONFINED = "The work ran without a sandbox, so it could have read the signing key.";

const accepted = (files: readonly string[]) => `Changed tests were accepted: ${listOf(files)}.`;

/** Things worth a person's glance that do not affect the verdict. */
export function remarksOn({ verdict, changed_tests, new_tests = [], suppressions = [] }: Verification): string[] {
  const idle = new_tests.flatMap(({ files, on_old_code }) => (on_old_code === "passes" ? files : []));
  const marks = suppressions.map(({ file, mark }) => `\`${mark}\` in ${file}`);
  return [
    ...(marks.length > 0 ? [`The change adds what can hide a fault from the checks: ${listOf(marks)}.`] : []),
    ...(idle.length > 0 ? [`The new tests in ${listOf(idle)} pass on the old code too.`] : []),
    ...(verdict === "verified" && changed_tests ? [accepted(changed_tests)] : []),
  ];
}

const labelled = (label: string, text: string) => `  ${`${label}:`.padEnd(9)}${text}`;

/** The headline, and then a line each for the reason, the checks, the changed files and the remarks. */
export function describeVerification(verification: Verification): string {
  const { verdict, reason, checks, changed_files } = verification;
  return [
    `${verdict}: ${HEADLINES[verdict]}`,
    ...(reason ? [labelled("why", reason)] : []),
    ...checks.map((check) => labelled("check", summaryOf(check))),
    ...(verdict === "unchanged" ? [] : [labelled("changed", listOf(changed_files) || "nothing was changed")]),
    ...remarksOn(verification).map((remark) => labelled("note", remark)),
    ...(verification.unconfined ? [labelled("note", UNCONFINED)] : []),
  ].join("\n");
}

export function describeFreshness({ status, reason, changed_files, attestation }: Freshness): string {
  const lines = [`${status}: ${STATUSES[status]}`];
  if (reason) lines.push(labelled("why", reason));
  if (changed_files.length > 0) lines.push(labelled("changed", listOf(changed_files)));
  if (!attestation) return lines.join("\n");
  const { checks, ignore, accepted_tests, tree, time, keyid } = attestation;
  // A name is the signer's to choose, so the command itself is shown.
  lines.push(...checks.map((check) => labelled("check", summaryOf({ ...check, name: undefined }))));
  if (ignore.length > 0) lines.push(labelled("ignored", ignore.join(", ")));
  if (accepted_tests) lines.push(labelled("note", accepted(accepted_tests)));
  if (attestation.unconfined) lines.push(labelled("note", UNCONFINED));
  lines.push(labelled("signed", `tree ${tree.slice(0, 10)} at ${time}, with key ${keyid.slice(0, 16)}`));
  return lines.join("\n");
}
