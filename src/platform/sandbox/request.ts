// What a caller asks of the sandbox.

import type { VariableConfig } from "./credentials/variables.ts";
import type { OwnFilesConfig } from "./policy/own-files.ts";
import type { PathPattern } from "./policy/patterns.ts";

export interface SandboxSettings {
  mode?: "auto" | "on" | "off";
  network?: boolean;
  writable?: string[];
  readable?: string[];
  readOnly?: string[];
  unreadable?: string[];
}

/** The part of a loaded Config that the sandbox follows. */
export type SandboxConfig = OwnFilesConfig &
  VariableConfig & {
    projectDir: string;
    settings: { sandbox?: SandboxSettings };
    managed: { sandbox?: SandboxSettings };
  };

export interface SandboxLimits {
  /** The workspace's real path. */
  cwd: string;
  config: SandboxConfig;
  /** Absolute paths, on top of the usual ones and those of the settings. */
  writable?: readonly string[];
  unreadable?: readonly string[];
  /** What the Read and Edit deny rules cover. */
  denied?: { read: readonly PathPattern[]; edit: readonly PathPattern[] };
  /** Withholds every secret-like variable, and the secrets in the repository's other checkouts. */
  unattended?: boolean;
  /**
   * The command is itself an agent, and may use a credentials folder that `sandbox.writable` names, such as ~/.codex.
   */
  isAgent?: boolean;
  /** Keeps the logins of package registries. Only for an install that runs before any worker has touched the files. */
  registries?: boolean;
  /** The caller restores git's index between commands, so flags in the index must be set again for each command. */
  resetsIndex?: boolean;
  /** The caller puts a throwaway git folder at `.git` in a linked worktree, and commands may write to that. */
  privateGit?: boolean;
  warn(text: string): void;
}

export interface SandboxRequest extends SandboxLimits {
  /** Where the system has no sandbox, `auto` warns and `on` throws a UsageError. `off` only withholds variables. */
  mode: "auto" | "on" | "off";
  /** Gets each piece of advice on a command that the limits broke. By default it is given as a warning. */
  onHint?(hint: string): void;
}
