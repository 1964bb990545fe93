// Which passing work deserves a second try, and what that try's worker is told.
import type { Verification } from "../../core/verification.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import { changesCode, feedbackOn } from "../../verification/index.ts";
import type { AttemptResult } from "../job.ts";
import { GIVE_NO_TEST_REASON, givesNoTestReason, WAY_OUT } from "../workers/prompt.ts";

const ASK_FOR_TEST =
  "The checks pass, but no test fails without the change, so nothing shows that it works. " +
  `Keep the change, and add a test that fails without it and passes with it. ${GIVE_NO_TEST_REASON}`;

export async function askForSecondTry(
  verification: Verification,
  work: { claim: string; changes: readonly Change[]; testFiles?: readonly string[] },
): Promise<Pick<AttemptResult, "evidence" | "wantsSecondTry">> {
  const { verdict } = verification;
  if (verdict === "suspect") return { wantsSecondTry: true, evidence: feedbackOn(verification, WAY_OUT) };
  const needsTest =
    verdict === "passed" && !givesNoTestReason(work.claim) && (await changesCode(work.changes, work.testFiles));
  return needsTest ? { wantsSecondTry: true, evidence: ASK_FOR_TEST } : {};
}
