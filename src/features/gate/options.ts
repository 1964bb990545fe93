import type { CheckSetting } from "../../config/types.ts";
import type { Services } from "../../core/services.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { State } from "../../platform/state/state.ts";

export interface GateOptions {
  /** Checks that the user named. `false` turns checking off; changes are still recorded. */
  checks: CheckSetting[] | false;
  /** Whether those came from a flag or an option, and not from the settings. */
  isGiven: boolean;
  /** Whether a run ends without waiting for its checks. */
  background: boolean;
  /** Whether named checks run even when the session changed nothing. */
  always: boolean;
  /** With no checks named, look for the project's test command. */
  detect: boolean;
  rounds: number;
  allowTestChanges: boolean;
  judgedAgain?: boolean;
  /** Whether every verdict lists the hunks that no test notices, and not only that of `/verify untested`. */
  untested: boolean;
  untestedSeconds: number;
  challenge: boolean;
  ignore: readonly string[];
  testFiles: readonly string[];
  state: State;
  services: Services;
  /** Whether a copy of this file may be stored. */
  mayCopy(path: string): Promise<boolean>;
  processes: Processes;
  /** What the checks run with. It is asked for each time, as the sandbox may be put in place after the gate is built. */
  checkProcesses(): Processes;
}
