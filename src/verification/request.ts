import type { Entry } from "../core/log/log.ts";
import type { Verification } from "../core/verification.ts";
import type { Trees } from "../platform/git/trees/index.ts";
import type { Processes } from "../platform/process/spawn.ts";
import type { CheckPlan } from "./checks/choose.ts";
import type { Runner } from "./checks/run-check.ts";

/** A piece of work to verify. */
export interface VerifyRequest extends CheckPlan, Pick<Runner, "signal" | "onCheck"> {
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
  /** A detected check that fails is also run on the starting tree, to see whether it was failing before. This prevents that. */
  skipStartingTree?: boolean;
}

/** The same, with its defaults filled in. */
export interface ResolvedRequest extends VerifyRequest {
  base: string;
  ignore: readonly string[];
}
