// What the front ends and the dispatcher use. Judging and signing are loaded when they are first called.
import type { Verification } from "../../core/verification.ts";
import type { Git } from "../../platform/git/git.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import type { State } from "../../platform/state.ts";
import type { Freshness, FreshnessQuery } from "../../verification/attestation/freshness.ts";
import type { VerifyRequest } from "../../verification/request.ts";
import type { TestScope } from "../../verification/test-changes/classify-changes.ts";

export { trustedKeys } from "../../verification/attestation/keys.ts";
export { detectCheck } from "../../verification/checks/detect.ts";
export { isDependency } from "../../verification/ignored-files/installed.ts";
export {
  describeFreshness,
  describeVerification,
  feedbackOn,
  remarksOn,
  summaryOf,
} from "../../verification/messages.ts";
export { toChecks } from "../../verification/request.ts";
export { deservesAnotherRound, type Rounds } from "../../verification/rounds.ts";
export { type CheckChoice, readCheckChoice } from "./check-choice.ts";
export { checkEnded, checkStarted, claimJudged, ledgerOf, NOTES_REF } from "./ledger.ts";
export type { Freshness, VerifyRequest };

/** Runs the checks on a folder, and compares its tests with those of `base`. With no change, a pass is `verified`. */
export async function verify(work: VerifyRequest): Promise<Verification> {
  return (await import("../../verification/verify.ts")).verify(work);
}

/** Signs a `verified` result, and keeps the envelope for the checkout whose top folder is `root`. */
export async function attest(verification: Verification, state: State, root: string, trees?: Trees) {
  return (await import("../../verification/attestation/store.ts")).attest(verification, state, root, trees);
}

/** Attaches an envelope to a commit, under refs/notes/gaffer. */
export async function attachNote(git: Git, commit: string, envelope: string, state: State): Promise<void> {
  return (await import("../../verification/attestation/store.ts")).attachNote(git, commit, envelope, state);
}

/** The envelopes in a commit's note. */
export async function noteOn(git: Git, commit: string) {
  return (await import("../../verification/attestation/store.ts")).noteOn(git, commit);
}

/** Whether an attestation holds for the files as they are, or for a commit. */
export async function freshness(query: FreshnessQuery) {
  return (await import("../../verification/attestation/freshness.ts")).freshness(query);
}

/** Whether any test or check definition may differ between two trees. */
export async function touchesTests(work: TestScope, from: string, to: string) {
  return (await import("../../verification/test-changes/classify-changes.ts")).touchesTests(work, from, to);
}
