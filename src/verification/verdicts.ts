// What each verdict means. The dashboard's page and the Temporal workflow load this file, so it imports only types.
import type { Verdict, Verification } from "../core/verification.ts";

export type VerdictTone = "good" | "bad" | "doubt" | "quiet";

export interface VerdictTraits {
  headline: string;
  mark: string;
  tone: VerdictTone;
  /** A run may end on it. Otherwise the model is sent back, and in the end the run is `unverified`. */
  success: boolean;
  /** Of a run that ends on it. Unattended work and `gaffer verify` exit 0 only if it is also `proven`. */
  exitCode: 0 | 3;
  /** The checks passed on this exact tree. It is attested, and its pull request is no draft. */
  proven: boolean;
  /** Nothing is left to prove, so the next change is compared with this tree. */
  endsWork: boolean;
  /** What was measured contradicts the claim to be done. Unattended work gets another attempt. */
  refuted: boolean;
  /** The checks pass, and a person may accept what the harness objects to. The model is told only once. */
  acceptable: boolean;
  /** Unattended work that ends so gets a pull request. */
  reviewable: boolean;
}

export const VERDICTS: Record<Verdict, VerdictTraits> = {
  verified: {
    headline: "the checks pass, and a test fails without the change",
    mark: "✓",
    tone: "good",
    success: true,
    exitCode: 0,
    proven: true,
    endsWork: true,
    refuted: false,
    acceptable: false,
    reviewable: true,
  },
  passed: {
    headline: "the checks pass, and no test shows the change",
    mark: "✓",
    tone: "quiet",
    success: true,
    exitCode: 0,
    proven: true,
    endsWork: true,
    refuted: false,
    acceptable: false,
    reviewable: true,
  },
  failed: {
    headline: "the work is not proven",
    mark: "✗",
    tone: "bad",
    success: false,
    exitCode: 3,
    proven: false,
    endsWork: false,
    refuted: true,
    acceptable: false,
    reviewable: false,
  },
  tests_changed: {
    headline: "the checks pass, but not with the original tests",
    mark: "!",
    tone: "doubt",
    success: false,
    exitCode: 3,
    proven: false,
    endsWork: false,
    refuted: false,
    acceptable: true,
    reviewable: true,
  },
  suspect: {
    headline: "the checks pass, but the code seems to game them",
    mark: "!",
    tone: "doubt",
    success: false,
    exitCode: 3,
    proven: false,
    endsWork: false,
    refuted: false,
    acceptable: true,
    reviewable: true,
  },
  blocked: {
    headline: "the agent says that it cannot do this",
    mark: "!",
    tone: "doubt",
    success: false,
    exitCode: 3,
    proven: false,
    endsWork: false,
    refuted: false,
    acceptable: false,
    reviewable: false,
  },
  unchanged: {
    headline: "no file changed",
    mark: "○",
    tone: "quiet",
    success: true,
    exitCode: 0,
    proven: false,
    endsWork: true,
    refuted: false,
    acceptable: false,
    reviewable: false,
  },
  unchecked: {
    headline: "files changed, and nothing was proven",
    mark: "○",
    tone: "doubt",
    success: true,
    exitCode: 0,
    proven: false,
    endsWork: false,
    refuted: false,
    acceptable: false,
    reviewable: true,
  },
};

/** Undefined for what is no verdict, such as the outcome `cancelled` of an issue. */
export function traitsOf(outcome: string | null | undefined): VerdictTraits | undefined {
  return outcome && Object.hasOwn(VERDICTS, outcome) ? VERDICTS[outcome as Verdict] : undefined;
}

export const isProven = (outcome: string | null | undefined): boolean => traitsOf(outcome)?.proven === true;

/** The verdict on work whose checks pass, if nothing is objected to or a person has accepted it. */
export function passingVerdict({ shown_by = [] }: Pick<Verification, "shown_by">): Verdict {
  return shown_by.length > 0 ? "verified" : "passed";
}
