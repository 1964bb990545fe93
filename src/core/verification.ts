export type Verdict =
  "verified" | "passed" | "failed" | "tests_changed" | "suspect" | "blocked" | "unchanged" | "unchecked";

/** A check whose runner is unknown counts as one test, which is named after its command. */
export interface TestId {
  name: string;
  /** The file that declares it, from the top of the repository. */
  file?: string;
}

export interface FailedTest extends TestId {
  /** Its assertion or error. */
  message?: string;
  /** Whether it fails on the starting tree too. Absent if that was not tried. */
  failing_before?: boolean;
}

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

export interface CheckResult {
  command: string;
  name?: string;
  exit_code: number;
  duration_ms: number;
  /** Of all that it printed, in the order of arrival. */
  output_sha256?: string;
  /** The useful part of its output, if it failed. */
  output?: string;
  timed_out?: true;
  /** Present if its test runner is known, or it wrote a JUnit file. */
  tests?: TestCounts;
  /** The first 50 tests that failed. Those that are newly red come first. */
  failures?: FailedTest[];
  /** Of the files that its `inputs` match. */
  inputs_sha256?: string;
  /** It was not run again, as its tree or its inputs are those of an earlier run. */
  reused?: true;
  /** It failed and then passed on the same tree. */
  flaky?: true;
  /** For a detected check: whether it fails on the starting tree too, with nothing newly red. */
  failing_before?: boolean;
}

export interface NewTests {
  files: string[];
  /** `passes` means that they do not show the change to be needed. */
  on_old_code: "fails" | "passes" | "unknown";
}

/** A run of changed lines. */
export interface Hunk {
  file: string;
  /** The first and the last, counted from 1 in the new file. Where lines were only removed, the line before them. */
  lines: [first: number, last: number];
}

/** An assertion that the change altered or removed. */
export interface ChangedAssertion {
  file: string;
  /** In the new file. */
  line: number;
  before: string;
  /** Empty if it was removed. */
  after: string;
}

/** A measured reason to think that the code games the checks. */
export interface Suspicion {
  /** What found it, such as `canary`. */
  kind: string;
  /** What was measured, as a sentence. */
  detail: string;
  file?: string;
  line?: number;
}

/** What came of an agent's try to write a test that the work fails. */
export interface Challenge {
  /**
   * `withstood`: it wrote no test that fails. `mended`: its tests failed, and are now part of the work and pass.
   * `disputed`: they failed, and the worker says that they are wrong. `unanswered`: they failed, and the worker has
   * neither made them pass nor disputed them. `unfinished`: the challenge could not be held, or broke off.
   */
  outcome: "withstood" | "mended" | "disputed" | "unanswered" | "unfinished";
  /** The challenger's tests that the work failed, when Gaffer ran them. */
  tests: FailedTest[];
  /** The worker's own words, if `disputed`. Otherwise Gaffer's. */
  reason?: string;
  /** The tests as a unified diff, if they are no part of the work. */
  patch?: string;
}

/** What the harness measured, as opposed to what the agent reported. */
export interface Verification {
  verdict: Verdict;
  /** The git tree hash of the content that the verdict is about, less `ignore`. Empty if none was taken. */
  tree: string;
  changed_files: string[];
  checks: CheckResult[];
  reason?: string;
  /** Globs of the files that were left out of `tree`. */
  ignore?: string[];
  /** Untracked files that are no part of the work, each with the git hash of what it held. `ignore` matches them. */
  left_out?: { file: string; id: string }[];
  /** Tests and check definitions without whose change the checks do not pass. With a passing verdict, they were accepted. */
  changed_tests?: string[];
  changed_assertions?: ChangedAssertion[];
  /** Tests that fail without the change and pass with it, at most 50. They make the verdict `verified`. */
  shown_by?: TestId[];
  /** Tests that ran at the start, whose source is unchanged, and that were skipped or not run at the end. */
  not_run?: TestId[];
  /** With a passing verdict, they were accepted. */
  suspicions?: Suspicion[];
  /** The hunks that can be taken back without any test failing. Absent if they were not looked for. */
  untested?: Hunk[];
  /** The hunks that were not tried, because the time was up or the tests cannot run in a copy. */
  untried?: Hunk[];
  new_tests?: NewTests[];
  /** Absent if no challenge was asked for. */
  challenge?: Challenge;
  /** Marks that the change adds to code, which silence a checker or ask whether a test is running. */
  suppressions?: { file: string; mark: string }[];
  /** Unattended work ran without a sandbox, so it could have read the key that signs attestations. */
  unconfined?: true;
  /** The file that holds the signed attestation. */
  attestation?: string;
}
