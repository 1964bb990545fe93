import type { Verdict, Verification } from "../core/verification.ts";
import { describeVerification } from "../features/gate/index.ts";
import { print, type Style } from "./output.ts";

const STYLES: Partial<Record<Verdict, Style>> = { verified: "green", failed: "red", unchanged: "dim" };

/** States the verdict, the checks and the changed files. */
export function printVerdict(verification: Verification, say = print): void {
  const [headline, ...details] = describeVerification(verification).split("\n");
  say(headline, STYLES[verification.verdict] ?? "yellow");
  for (const line of details) say(line);
}
