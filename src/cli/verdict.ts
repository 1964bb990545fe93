import type { Verification } from "../core/verification.ts";
import { describeVerification, VERDICTS, type VerdictTone } from "../verification/index.ts";
import { print, type Style } from "./output.ts";

const TONE_STYLES: Record<VerdictTone, Style> = { good: "green", bad: "red", doubt: "yellow", quiet: "dim" };

/** States the verdict, the checks and the changed files. */
export function printVerdict(verification: Verification, say = print): void {
  const [headline, ...details] = describeVerification(verification).split("\n");
  say(headline, TONE_STYLES[VERDICTS[verification.verdict].tone]);
  for (const line of details) say(line);
}
