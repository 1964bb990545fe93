// What Gaffer needs to know of a test runner. index.ts lists the adapters.
import type { TestId } from "../../core/verification.ts";
import type { Environment } from "../../platform/process/spawn.ts";

export type TestOutcome = "passed" | "failed" | "skipped";

/** Its name and file are the same in every copy of the project, and hold no line number. */
export interface TestResult extends TestId {
  /** The name of the adapter that reported it. */
  runner: string;
  outcome: TestOutcome;
  /** Of a failure: the assertion or error. */
  message?: string;
  /** It is no test, but stands for a file or package that could not be built, loaded or set up. */
  broken?: true;
  /** What the adapter needs to run this test again, if the name and the file are not enough. */
  selector?: string;
}

/** How a check started a test runner. With it the runner can be started again, without the steps around it. */
export interface Launch {
  runner: string;
  /** Empty in a run that is remembered from another process. Such a launch cannot be started again. */
  argv: string[];
  /** From the top of the project. */
  cwd: string;
  /** The variables that the check's own steps had set by then. */
  env: Environment;
}

/** One run of a check, as an adapter sees it. */
export interface Probe {
  /** The check's command. */
  command: string;
  /** A temporary folder for the adapter's own scripts (see injected.ts) and for reports. The check can read and write it. */
  folder: string;
  /** The top of the project, or of its scratch copy. */
  root: string;
  /** Where the check starts. */
  cwd: string;
  /** The check's variables, with what the adapters before this one have added. */
  env: Environment;
  /** In milliseconds since 1970. A report that is older is not this run's. */
  startedAt: number;
  /**
   * If present, the runner is to run these, and as few others as it allows. They are all this adapter's. Some may not
   * exist in this tree, which must not keep the rest from running.
   */
  only?: readonly TestResult[];
}

export interface Report {
  tests: TestResult[];
  /** As the check started the runner, without what the adapter added. */
  launches: Launch[];
}

export interface Adapter {
  name: string;
  /**
   * Returns the variables that make the runner report, however deep in the check it is started. They must not change
   * what the runner prints, runs or exits with, and must not reach a runner that one of the tests starts.
   */
  prepare(probe: Probe): Environment;
  /** After the check. The report is empty if the check did not start this runner. */
  read(probe: Probe, output: string): Report | Promise<Report>;
}
