// The counts, the cost and the model of a job, for a pull request or a comment.
import { dollars } from "../../core/util/format.ts";
import { count } from "../../core/util/text.ts";
import type { TestCounts, Verification } from "../../core/verification.ts";
import type { Git } from "../../platform/git/git.ts";
import { attemptCount, costOf } from "../accounts.ts";
import { factsOf, knownCostOf } from "../attempts.ts";
import { allAttempts, type Job, lastResult } from "../job.ts";
import { codeSpan } from "../trackers/markdown/literal.ts";

export interface Size {
  files: number;
  added: number;
  removed: number;
}

/** Undefined if this clone lacks one of the commits. */
export async function sizeOf(git: Git, base: string, commit: string): Promise<Size | undefined> {
  const { code, stdout } = await git.attempt(["diff-tree", "-r", "--find-renames", "--numstat", base, commit, "--"]);
  if (code !== 0) return undefined;
  const rows = stdout.split("\n").flatMap((line) => (line ? [line.split("\t")] : []));
  // A binary file has "-" for both.
  const sum = (column: number) => rows.reduce((lines, row) => lines + (Number(row[column]) || 0), 0);
  return { files: rows.length, added: sum(0), removed: sum(1) };
}

/** Each is a label and its value, as Markdown. */
export function figuresOf(job: Job, size?: Size): string[] {
  const { verification } = lastResult(job) ?? {};
  const models = new Set(allAttempts(job).flatMap((attempt) => factsOf(attempt).model ?? []));
  const figures = {
    Tests: verification && testsIn(verification),
    Changed: size
      ? `${count(size.files, "file")}, +${size.added} −${size.removed} lines`
      : verification && count(verification.changed_files.length, "file"),
    Attempts: String(attemptCount(job)),
    Cost: costIn(job),
    Model: [...models].map(codeSpan).join(", ") || "unknown",
  };
  return Object.entries(figures).flatMap(([label, value]) => (value ? `**${label}:** ${value}` : []));
}

function testsIn({ checks }: Verification): string | undefined {
  if (checks.length === 0) return undefined;
  const counted = checks.flatMap(({ tests }) => tests ?? []);
  if (counted.length === 0) return "not counted";
  const sum = (kind: keyof TestCounts) => counted.reduce((total, tests) => total + tests[kind], 0);
  return `${sum("passed")} passed, ${sum("failed")} failed, ${sum("skipped")} skipped`;
}

function costIn(job: Job): string {
  const cost = costOf(job);
  if (cost !== null) return dollars(cost);
  const known = knownCostOf(allAttempts(job));
  return known === 0 ? "unknown" : `at least ${dollars(known)}`;
}
