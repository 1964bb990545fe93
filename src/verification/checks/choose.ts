// Which checks apply to a piece of work.
import { relative, resolve } from "node:path";
import type { CheckSetting } from "../../config/types.ts";
import { UsageError } from "../../core/errors.ts";

export interface CheckPlan {
  checks: CheckSetting[];
  /** Gaffer found the check itself. So it needs permission to run, and may have been failing before the work. */
  detected: boolean;
}

export interface CheckSources {
  /** From flags or options. `false` turns checking off. */
  given?: readonly (string | CheckSetting)[] | false;
  /** From the settings. */
  configured?: readonly (string | CheckSetting)[];
  /** Finds the project's own test command. */
  detect?(): string | undefined;
}

export const NO_CHECK_KNOWN = "No check is known. Name one with --check, or under verify.checks in the settings.";

/** The first source that has any. */
export function chooseChecks({ given = [], configured = [], detect }: CheckSources): CheckPlan {
  if (given === false) return { checks: [], detected: false };
  const named = given.length > 0 ? given : configured;
  const command = named.length === 0 && detect?.();
  if (command) return { checks: [{ command }], detected: true };
  const checks = named.map((check) => (typeof check === "string" ? { command: check } : check));
  // The shell exits 0 on an empty script, which an unset variable in a CI file easily makes.
  if (checks.some((check) => !check.command?.trim())) throw new UsageError("A check is empty. Give it a command.");
  return { checks, detected: false };
}

export const globFor = (path: string) => `/${path.replace(/[*?[\]{}()]/g, "\\$&")}`;

/** Adds the checks' JUnit files to `ignore`. Each run rewrites them, so they are left out of the tree. */
export function ignoreFor(root: string, cwd: string, checks: readonly CheckSetting[], ignore: readonly string[] = []) {
  const reports = checks.flatMap(({ junit }) => (junit ? relative(root, resolve(cwd, junit)) : []));
  const inside = reports.filter((path) => !path.startsWith("../"));
  return [...ignore, ...inside.map(globFor)];
}
