// When an unproven verdict sends the model back, and when it is final.
import type { Verification } from "../core/verification.ts";

export interface Rounds {
  rounds: number;
  /** The model gets one word about changed tests, and one about a check that was red before. */
  told: ("tests" | "red")[];
}

/** Counts this round in `spent`. */
export function deservesAnotherRound(spent: Rounds, { verdict, checks }: Verification, limit: number): boolean {
  if (++spent.rounds >= limit) return false;
  const failures = checks.filter((check) => check.output !== undefined);
  const wasRed = failures.length > 0 && failures.every((check) => check.failing_before);
  const once = verdict === "tests_changed" ? "tests" : wasRed ? "red" : undefined;
  if (once && spent.told.includes(once)) return false;
  if (once) spent.told.push(once);
  return true;
}
