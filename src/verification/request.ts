import type { CheckSetting } from "../config/types.ts";
import { UsageError } from "../core/errors.ts";
import type { Verification } from "../core/verification.ts";
import type { Trees } from "../platform/git/trees/index.ts";
import type { Processes } from "../platform/process/spawn.ts";
import type { State } from "../platform/state.ts";
import type { Runner } from "./checks/run-check.ts";

/** A piece of work to be judged. */
export interface VerifyRequest extends Pick<Runner, "signal" | "onCheck"> {
  /** The real path of the folder in which the checks run. */
  cwd: string;
  /** The tree or commit that the work started from. Without it, nothing counts as changed. */
  base?: string;
  checks: readonly (string | CheckSetting)[];
  processes: Processes;
  /** Runs the checks in place of `processes`, such as in a sandbox. */
  confined?: Processes;
  state: State;
  /** Saves opening them again. */
  trees?: Trees;
  ignore?: readonly string[];
  testFiles?: readonly string[];
  allowTestChanges?: boolean;
  /** When the work began. Ignored configuration that is older is the user's own. */
  since?: number;
  /** Ignored files of installed packages that the work is known to have edited. */
  editedDependencies?: readonly string[];
  /** Other ignored files that it is known to have written by hand. */
  handWritten?: readonly string[];
  /** Earlier verdicts in this folder, oldest first. They show flaky checks, and inputs that have passed. */
  earlier?: readonly Verification[];
  /** Runs a failing check on the starting tree, to see whether it was failing before. */
  compareFailures?: boolean;
  /** Gives a failing check a second try at once. */
  retryFailures?: boolean;
}

/** The same, with its defaults filled in. */
export interface ResolvedRequest extends VerifyRequest {
  trees: Trees;
  base: string;
  checks: readonly CheckSetting[];
  ignore: readonly string[];
}

export function toChecks(checks: readonly (string | CheckSetting)[]): CheckSetting[] {
  const settings = checks.map((check) => (typeof check === "string" ? { command: check } : check));
  // The shell exits 0 on an empty script, which an unset variable in a CI file easily makes.
  if (settings.some(({ command }) => !command?.trim())) throw new UsageError("A check is empty. Give it a command.");
  return settings;
}
