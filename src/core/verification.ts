export type Verdict = "verified" | "failed" | "tests_changed" | "blocked" | "unchanged" | "unchecked";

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
  /** From its JUnit file. */
  tests?: TestCounts;
  /** Of the files that its `inputs` match. */
  inputs_sha256?: string;
  /** It was not run again, as its inputs are those of an earlier pass. */
  reused?: true;
  /** It failed and then passed on the same tree. */
  flaky?: true;
  /** Whether it fails on the starting tree too. Absent if that was not tried. */
  failing_before?: boolean;
}

export interface NewTests {
  files: string[];
  /** `passes` means that they do not show the change to be needed. */
  on_old_code: "fails" | "passes" | "unknown";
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
  /** Tests and check definitions without whose change the checks do not pass. With `verified`, they were accepted. */
  changed_tests?: string[];
  new_tests?: NewTests[];
  /** Marks that the change adds to code, which silence a checker or ask whether a test is running. */
  suppressions?: { file: string; mark: string }[];
  /** Unattended work ran without a sandbox, so it could have read the key that signs attestations. */
  unconfined?: true;
  /** The file that holds the signed attestation. */
  attestation?: string;
}
