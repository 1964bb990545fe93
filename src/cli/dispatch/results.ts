// What the commands of unattended work print at the end, and how they exit.

import { dollars } from "../../core/util/format.ts";
import { count, oneLine } from "../../core/util/text.ts";
import type { JobReport } from "../../dispatch/report.ts";
import { isProven } from "../../verification/index.ts";
import { EXIT } from "../exit-code.ts";
import { print, printJson, printVerdict, table } from "../output.ts";

export function exitCodeFor(reports: readonly JobReport[]): number {
  if (reports.every(({ outcome }) => isProven(outcome))) return EXIT.ok;
  const unfinished = reports.some(({ outcome, state }) =>
    outcome ? /error|cancelled/.test(outcome) : state !== "held",
  );
  return unfinished ? EXIT.unfinished : EXIT.unproven;
}

export function printIssues(issues: readonly JobReport[], json: boolean | undefined, whenEmpty: string): void {
  const rows = issues.map((issue) => [
    issue.id,
    [issue.outcome ?? issue.state, stageIn(issue)].filter(Boolean).join(", "),
    issue.attempts,
    issue.cost_usd ? dollars(issue.cost_usd) : "-",
    oneLine(issue.title, 40),
    resultOf(issue),
  ]);
  if (json) printJson({ issues });
  else if (issues.length === 0) print(whenEmpty);
  else table([["ISSUE", "STATE", "ATTEMPTS", "COST", "TITLE", "RESULT"], ...rows]);
}

export function printIssue(report: JobReport, transcriptPath?: string): void {
  const { outcome, state, verification, reason, claim, commit, pull_request, cost_usd } = report;
  if (claim) print(`${claim}\n`);
  if (verification && verification.verdict === outcome) printVerdict(verification);
  else print(`${outcome ?? state}${reason ? `: ${reason}` : ""}`, outcome === "error" ? "red" : undefined);
  if (commit) print(`  branch:  ${report.branch} (${commit.slice(0, 12)})`);
  if (pull_request) print(`  pull:    ${pull_request}`);
  const why = verification?.verdict === outcome && reason !== verification?.reason && reason;
  if (report.stage) print(`  stage:   ${stageIn(report)}${why ? `: ${why}` : ""}`);
  if (transcriptPath) print(`  log:     ${transcriptPath}`);
  print(`  issue:   ${report.id} (${count(report.attempts, "attempt")}${cost_usd ? `, ${dollars(cost_usd)}` : ""})`);
}

const stageIn = ({ stage }: JobReport) => stage?.replaceAll("_", " ").replace(/^ci /, "CI ");

export function resultOf({ pull_request, commit, branch, reason }: JobReport): string {
  return [pull_request ?? (commit && branch), reason && oneLine(reason, 160)].filter(Boolean).join(": ");
}
