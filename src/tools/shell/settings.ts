// The variables that set up the Bash tool. They have Claude Code's names.
import { chosenShell, userEnvFile } from "../../platform/process/bash.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { switchIn, wholeNumberIn } from "../../platform/process/variables.ts";

export interface ShellSettings {
  defaultTimeoutMs: number;
  /** A longer `timeout` of a foreground command is cut to this. */
  maxTimeoutMs: number;
  /** The most output that the model gets of one command. */
  maxOutputBytes: number;
  /** Whether a command starts where the last one ended, rather than in the workspace. */
  keepsFolder: boolean;
  /** Whether commands can use the user's functions and aliases. */
  usesUserShell: boolean;
  /** The user's script, to be sourced before each command. */
  envFile: string | undefined;
}

const DEFAULT_TIMEOUT_MS = 120_000;
/** Leaves room for the exit code and notes under the usual cap on a result. */
export const DEFAULT_OUTPUT_BYTES = 28_000;
const MOST_OUTPUT_BYTES = 150_000;

/** Throws if a variable is wrong. An empty one counts as not set. */
export function shellSettings(env: Environment, workspace: string): ShellSettings {
  chosenShell(env, workspace);
  const longest = wholeNumberIn(env, "BASH_MAX_TIMEOUT_MS") ?? Number.POSITIVE_INFINITY;
  const usual = wholeNumberIn(env, "BASH_DEFAULT_TIMEOUT_MS") ?? Math.min(DEFAULT_TIMEOUT_MS, longest);
  const output = wholeNumberIn(env, "BASH_MAX_OUTPUT_LENGTH") ?? DEFAULT_OUTPUT_BYTES;
  return {
    defaultTimeoutMs: usual,
    maxTimeoutMs: Math.max(usual, longest),
    maxOutputBytes: Math.min(output, MOST_OUTPUT_BYTES),
    keepsFolder: !switchIn(env, "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"),
    usesUserShell: switchIn(env, "GAFFER_USER_SHELL") ?? true,
    envFile: userEnvFile(env, workspace),
  };
}
