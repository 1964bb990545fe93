import type { Entry } from "../core/log/log.ts";
import type { Verification } from "../core/verification.ts";
import type { Trees } from "../platform/git/trees/index.ts";
import type { Processes } from "../platform/process/spawn.ts";
import type { State } from "../platform/state/state.ts";
import type { CheckPlan } from "./checks/choose.ts";
import type { CheckContext } from "./checks/run-check.ts";

export const DEFAULT_UNTESTED_SECONDS = 120;

/** A piece of work to verify. */
export interface VerifyRequest extends CheckPlan, Pick<CheckContext, "signal" | "detached" | "onCheck" | "onOutput"> {
  /** The real path of the folder in which the checks run. */
  cwd: string;
  trees: Trees;
  /** The tree or commit that the work started from. Without it, nothing counts as changed. */
  base?: string;
  /** When the work began. Ignored configuration that is older is the user's own. */
  since?: number;
  /** The log of the agent that did the work, in a checkout that others use too. It tells whose an ignored file's edit is. */
  transcript?: readonly Entry[];
  /** Earlier verdicts in this folder, oldest first. They show flaky checks, and inputs that have passed. */
  earlier?: readonly Verification[];
  processes: Processes;
  /** Runs the checks, such as in a sandbox. */
  checkProcesses: Processes;
  ignore?: readonly string[];
  testFiles?: readonly string[];
  allowTestChanges?: boolean;
  /** Another gate will collect all evidence, so this one looks only for changed tests, which the agent can still undo. */
  judgedAgain?: boolean;
  /** A person may save files while the checks run. A failure may then be that of other files, so they run again. */
  mayBeEdited?: boolean;
  /** Takes what would be `suspect` as accepted by a person. */
  allowSuspect?: boolean;
  /** The starting tree needs other packages than those installed, so a failure there says nothing about it. */
  skipStartingTree?: boolean;
  /** Where the results of each tree are remembered. Without it, they are not. */
  state?: State;
  /**
   * Which remembered results of this very tree count, if no ignored file has changed since. The default is `passes`.
   * Choose `all` only if nothing has run since the check, as a failure may have been mended outside the checkout.
   */
  reuse?: "none" | "passes" | "all";
  /** The time for finding the hunks that no test notices. Without it, they are not looked for. */
  untestedSeconds?: number;
}

/** The same, with its defaults filled in. */
export interface ResolvedRequest extends VerifyRequest {
  base: string;
  /** When the checks began on the work. */
  checkedAt: number;
  ignore: readonly string[];
}
