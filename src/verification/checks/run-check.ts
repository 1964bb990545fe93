import { createHash } from "node:crypto";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { CheckSetting } from "../../config/types.ts";
import { clip } from "../../core/util/text.ts";
import type { CheckResult, FailedTest, TestCounts } from "../../core/verification.ts";
import { createExcerpt } from "../../platform/process/excerpt.ts";
import { execute } from "../../platform/process/execute.ts";
import type { Environment, Processes } from "../../platform/process/spawn.ts";
import { passed } from "../rounds.ts";
import type { Launch, Report, TestResult } from "../runners/adapter.ts";
import { withReports } from "../runners/index.ts";
import { JUNIT, watchJUnitFiles } from "../runners/junit-files.ts";
import type { CheckPurpose } from "../topics.ts";
import { withoutRetriedFailures } from "./outcomes.ts";
import { usefulPart } from "./output.ts";

/** Where a check runs, and who hears of it. */
export interface CheckContext {
  processes: Processes;
  cwd: string;
  /** The top of the project. The default is `cwd`. */
  root?: string;
  env?: Environment;
  signal?: AbortSignal;
  /** Fires if the check is sent to the background. It then has no time limit, and its result does not count. */
  detached?: AbortSignal;
  /** Called as a check starts, and again with its result. */
  onCheck?(check: CheckSetting, purpose: CheckPurpose, result?: CheckResult): void;
  /** Gets all that a check prints, with any secrets still in it. */
  onOutput?(chunk: Uint8Array): void;
}

export interface CheckRun extends Report {
  result: CheckResult;
}

/** Narrows a run of a check. */
export interface Focus {
  tests: readonly TestResult[];
  /** Is started in place of the check's command. */
  launch?: Launch;
}

export const DEFAULT_TIMEOUT_S = 600;
export const MAX_NAMED_TESTS = 50;
const TIMED_OUT = 124;
const KEPT_BYTES = 2 ** 20;
const MAX_MESSAGE_CHARS = 1000;
/** Python's cached bytecode would change the tree, and can hide a same-size edit in the same second. */
const CHECK_ENV = { CI: "1", NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };
/** A git hook sets these, and they would make a test's git commands act on the user's repository. */
const NO_GIT_HOOK = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
/** What Node prints in a container, or under its permission model. The check is then run without the adapters. */
const CANNOT_READ_PRELOAD = /(Cannot find module|resource:) '.*\/gaffer-reports-\w+\//;

/** Throws only if it was aborted, or could not be started. */
export async function runCheck(
  context: CheckContext,
  check: CheckSetting,
  purpose: CheckPurpose,
  focus?: Focus,
): Promise<CheckRun> {
  const { processes, signal, root = context.cwd } = context;
  const { command, name, timeout = DEFAULT_TIMEOUT_S } = check;
  const launch = focus?.launch;
  const cwd = launch ? join(root, launch.cwd) : context.cwd;
  const env = { ...CHECK_ENV, ...NO_GIT_HOOK, ...context.env, ...launch?.env };
  const only = focus?.tests.some((test) => test.runner === JUNIT) ? undefined : focus?.tests;
  const readJUnitFiles = watchJUnitFiles({ root, cwd: context.cwd, path: check.junit });

  context.onCheck?.(check, purpose);
  const probe = { command, root, cwd, env: { ...processes.env, ...env }, only };
  async function attempt(added: Environment) {
    const digest = createHash("sha256");
    const excerpt = createExcerpt(KEPT_BYTES);
    const ending = await execute(processes, {
      // Through the shell, a program that is missing from this tree is a failure and not an error.
      command: launch ? ["/bin/sh", "-c", 'exec "$@"', "sh", ...launch.argv] : command,
      cwd,
      signal,
      env: { ...env, ...added },
      timeoutMs: timeout * 1000,
      liftsTimeout: context.detached,
      maxBytes: 2,
      onOutput(chunk) {
        digest.update(chunk);
        excerpt.add(chunk);
        context.onOutput?.(chunk);
      },
    });
    return { ...ending, sha256: digest.digest("hex"), printed: excerpt.text() };
  }
  const { outcome, ...report } = await withReports(probe, async (added) => {
    const first = await attempt(added);
    return first.code !== 0 && CANNOT_READ_PRELOAD.test(first.printed) ? attempt({}) : first;
  });
  const ofAdapters = outcome.code === 0 ? withoutRetriedFailures(report) : report.tests;
  const reported = only ? ofAdapters : [...ofAdapters, ...(await readJUnitFiles(ofAdapters))];

  // Colours are removed first, since they can split a secret, as when a runner marks where two texts differ.
  const clean = (text: string) => processes.redactor.redact(stripVTControlCharacters(text));
  const tests = reported.map((test) => ({
    ...test,
    name: clean(test.name),
    message: test.message && clip(clean(test.message), MAX_MESSAGE_CHARS),
  }));
  const counts = tests.length > 0 && countsOf(tests);
  const failures = failuresAmong(tests).slice(0, MAX_NAMED_TESTS);
  const timedOut = outcome.stopped === "timeout";
  const result: CheckResult = {
    command: processes.redactor.redact(command),
    ...(name && { name }),
    exit_code: timedOut ? TIMED_OUT : outcome.code,
    duration_ms: outcome.durationMs,
    output_sha256: outcome.sha256,
    ...(timedOut && { timed_out: true }),
    ...(ofAdapters.length < report.tests.length && { flaky: true }),
    ...(counts && { tests: counts }),
    ...(failures.length > 0 && { failures }),
  };
  if (!passed(result)) result.output = usefulPart(clean(outcome.printed));
  context.onCheck?.(check, purpose, result);
  signal?.throwIfAborted();
  return { result, tests, launches: report.launches };
}

function countsOf(tests: readonly TestResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { outcome } of tests) counts[outcome]++;
  return counts;
}

export function failuresAmong(tests: readonly TestResult[]): FailedTest[] {
  return tests
    .filter(({ outcome }) => outcome === "failed")
    .map(({ name, file, message }) => ({ name, ...(file && { file }), ...(message && { message }) }));
}
