// What the front ends and the dispatcher use. Judging and signing are loaded when they are first called.
import type { Verification } from "../../core/verification.ts";
import type { Git } from "../../platform/git.ts";
import type { State } from "../../platform/state.ts";
import type { Trees } from "../../platform/tree/index.ts";
import type { Work } from "./case.ts";
import type { Freshness, Query } from "./freshness.ts";
import type { Scope } from "./survey.ts";

export { toChecks } from "./case.ts";
export { type CheckChoice, readCheckChoice } from "./choice.ts";
export { detectCheck } from "./detect.ts";

export { trustedKeys } from "./keys.ts";
export { checkEnded, checkStarted, claimJudged, ledgerOf, NOTES_REF } from "./ledger.ts";
export { deservesAnotherRound, type Rounds } from "./rounds.ts";
export { describeFreshness, describeVerification, feedbackOn, remarksOn, summaryOf } from "./wording.ts";
export type { Freshness, Work };

/** Runs the checks on a folder, and compares its tests with those of `base`. With no change, a pass is `verified`. */
export async function judge(work: Work): Promise<Verification> {
  return (await import("./judge.ts")).judge(work);
}

/** Signs a `verified` result, and keeps the envelope for the checkout whose top folder is `root`. */
export async function attest(verification: Verification, state: State, root: string, trees?: Trees) {
  return (await import("./attestations.ts")).attest(verification, state, root, trees);
}

/** Attaches an envelope to a commit, under refs/notes/gaffer. */
export async function attachNote(git: Git, commit: string, envelope: string, state: State): Promise<void> {
  return (await import("./attestations.ts")).attachNote(git, commit, envelope, state);
}

/** The envelopes in a commit's note. */
export async function noteOn(git: Git, commit: string) {
  return (await import("./attestations.ts")).noteOn(git, commit);
}

/** Whether an attestation holds for the files as they are, or for a commit. */
export async function freshness(query: Query) {
  return (await import("./freshness.ts")).freshness(query);
}

/** Whether any test or check definition may differ between two trees. */
export async function touchesTests(work: Scope, from: string, to: string) {
  return (await import("./survey.ts")).touchesTests(work, from, to);
}
