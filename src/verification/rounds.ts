// When a verdict that is no success sends the model back, and when it is final.
import type { CheckResult, Verification } from "../core/verification.ts";
import { VERDICTS } from "./verdicts.ts";

export const DEFAULT_ROUNDS = 3;

export interface Rounds {
  rounds: number;
  /** The model is told only once of what a person may accept (`tests`), and only once of a check that was failing before (`red`). */
  told: ("tests" | "red")[];
}

export const passed = (result: CheckResult): boolean => result.exit_code === 0 && !result.tests?.failed;

/** Whether checks fail, and each of those fails on the starting tree too. */
export function wasFailingBefore(checks: readonly CheckResult[]): boolean {
  const failures = checks.filter((check) => !passed(check));
  return failures.length > 0 && failures.every((check) => check.failing_before);
}

/** Counts this round in `spent`. */
export function deservesAnotherRound(spent: Rounds, { verdict, checks }: Verification, limit: number): boolean {
  spent.rounds += 1;
  if (spent.rounds >= limit) return false;
  const { acceptable } = VERDICTS[verdict];
  if (!acceptable && !wasFailingBefore(checks)) return true;
  const subject = acceptable ? "tests" : "red";
  if (spent.told.includes(subject)) return false;
  spent.told.push(subject);
  return true;
}
