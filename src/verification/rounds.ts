// When a verdict that is no success sends the model back, and when it is final.
import type { CheckResult, Verification } from "../core/verification.ts";
import { VERDICTS } from "./verdicts.ts";

export const DEFAULT_ROUNDS = 3;
const COMMAND_NOT_FOUND = 127;

export interface Rounds {
  rounds: number;
  /** The model is told only once each of changed tests, of a suspicion, and of a check that was `red` before. */
  told: ("tests" | "suspicion" | "red")[];
}

export const passed = (result: CheckResult): boolean => result.exit_code === 0 && !result.tests?.failed;

/** Whether checks fail, and each of those fails on the starting tree too. */
export function wasFailingBefore(checks: readonly CheckResult[]): boolean {
  const failures = checks.filter((check) => !passed(check));
  return failures.length > 0 && failures.every((check) => check.failing_before);
}

/** The program of a detected check, if the shell could not find it. A check that passed at the start does not count. */
export function missingProgram({ command, exit_code, failing_before, output = "" }: CheckResult): string | undefined {
  const [program] = command.split(" ");
  // The shell's words differ by shell and language, but each has the name between colons.
  return failing_before && exit_code === COMMAND_NOT_FOUND && output.includes(`: ${program}: `) ? program : undefined;
}

/** Counts this round in `spent`. */
export function deservesAnotherRound(spent: Rounds, verification: Verification, limit: number): boolean {
  const { verdict, checks, suspicions = [] } = verification;
  spent.rounds += 1;
  if (spent.rounds >= limit || checks.some(missingProgram)) return false;
  const { acceptable } = VERDICTS[verdict];
  if (!acceptable && !wasFailingBefore(checks)) return true;
  const subjects: Rounds["told"] = [];
  if (!acceptable) subjects.push("red");
  if (verdict === "tests_changed") subjects.push("tests");
  if (verdict === "suspect" || (acceptable && suspicions.length > 0)) subjects.push("suspicion");
  const news = subjects.filter((subject) => !spent.told.includes(subject));
  spent.told.push(...news);
  return news.length > 0;
}
