// What the gate knows of the current run.
import type { Challenge, FailedTest, Verification } from "../../core/verification.ts";
import type { CheckPlan, ProposedFile, Rounds } from "../../verification/index.ts";

export interface RunState extends Rounds {
  plan?: CheckPlan;
  isCommand?: boolean;
  tookTurn?: boolean;
  blocked?: string;
  challenge: ChallengeState;
  /** It began while an earlier claim was being checked in the background. */
  isMeanwhile?: boolean;
  /** A failure from the background has reached the model, so it is a further round of that work. */
  wasSentBack?: boolean;
  /** Holds until the model takes another turn. */
  verification?: Verification;
  /** The model's last words, if they are dealt with as the run ends. It too holds until the model takes another turn. */
  claim?: string;
}

/** What a run takes over when the background sends the model back. */
export type Progress = Rounds & { challenge?: ChallengeState };

/** One run's challenge. In the background, it lasts through the runs for which the model is sent back. */
export interface ChallengeState {
  /** Set if the challenge ended without a failing test. */
  ended?: Challenge;
  /** Set if the work failed one. */
  open?: FailingProposal;
  timesTold: number;
  /** The worker's reason to dispute it. */
  dispute?: string;
}

export interface FailingProposal {
  files: ProposedFile[];
  failed: FailedTest[];
  patch: string;
}

export const newRun = (): RunState => ({ rounds: 0, told: [], challenge: { timesTold: 0 } });
