import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { CheckSetting } from "../../config/types.ts";
import type { CheckResult } from "../../core/verification.ts";
import { createExcerpt } from "../../platform/process/excerpt.ts";
import { execute } from "../../platform/process/execute.ts";
import type { Environment, Processes } from "../../platform/process/spawn.ts";
import { passed } from "../rounds.ts";
import type { CheckPurpose } from "../topics.ts";
import { usefulPart } from "./output.ts";

export interface Runner {
  processes: Processes;
  cwd: string;
  env?: Environment;
  signal?: AbortSignal;
  /** Called as a check starts, and again with its result. */
  onCheck?(check: CheckSetting, purpose: CheckPurpose, result?: CheckResult): void;
}

const DEFAULT_TIMEOUT_S = 600;
const TIMED_OUT = 124;
const KEPT_BYTES = 2 ** 20;
/** Python's cached bytecode would change the tree, and can hide a same-size edit in the same second. */
const CHECK_ENV = { CI: "1", NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };
/** A git hook sets these, and they would make a test's git commands act on the user's repository. */
const NO_GIT_HOOK = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/** Throws only if it was aborted, or could not be started. */
export async function runCheck(runner: Runner, check: CheckSetting, purpose: CheckPurpose): Promise<CheckResult> {
  const { processes, cwd, signal } = runner;
  const { command, name, timeout = DEFAULT_TIMEOUT_S } = check;
  const digest = createHash("sha256");
  const excerpt = createExcerpt(KEPT_BYTES);
  const junit = check.junit && resolve(cwd, check.junit);
  const reportTime = () => junit && statSync(junit, { throwIfNoEntry: false })?.ctimeMs;
  const earlierReport = reportTime();
  runner.onCheck?.(check, purpose);
  const { code, stopped, durationMs } = await execute(processes, {
    command,
    cwd,
    signal,
    env: { ...CHECK_ENV, ...NO_GIT_HOOK, ...runner.env },
    timeoutMs: timeout * 1000,
    maxBytes: 2,
    onOutput(chunk) {
      digest.update(chunk);
      excerpt.add(chunk);
    },
  });
  // A report that this run did not write says nothing about it.
  const tests = junit && reportTime() !== earlierReport && (await import("./junit.ts")).readJUnit(junit);
  const result: CheckResult = {
    command: processes.redactor.redact(command),
    ...(name && { name }),
    exit_code: stopped === "timeout" ? TIMED_OUT : code,
    duration_ms: durationMs,
    output_sha256: digest.digest("hex"),
    ...(stopped === "timeout" && { timed_out: true }),
    ...(tests && { tests }),
  };
  // Redacted again without its colours, which can split a secret, as when a runner marks where two texts differ.
  if (!passed(result)) result.output = usefulPart(processes.redactor.redact(stripVTControlCharacters(excerpt.text())));
  runner.onCheck?.(check, purpose, result);
  signal?.throwIfAborted();
  return result;
}
