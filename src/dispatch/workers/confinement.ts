// The sandbox of unattended work. Claude Code and Codex must reach their logins, so they cannot run inside ours.
// Each has one of its own for its commands, which is given our limits.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/types.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import { repositoryAt } from "../../platform/git/layout.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { filterGuard } from "../../platform/sandbox/git-filters.ts";
import { openSandbox, type Sandbox } from "../../platform/sandbox/index.ts";
import type { AccessRule } from "../../platform/sandbox/policy/access-rules.ts";
import type { SandboxRequest } from "../../platform/sandbox/request.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import { deniedByRules } from "../../sdk/permission-rules.ts";
import type { WorkerContext } from "./config.ts";

/** Throws a UsageError if the sandbox is on and does not work. */
export async function workerSandbox(
  { processes, options, warn, cwd: start, sandbox: mode, config, folders }: WorkerContext,
  more: Pick<SandboxRequest, "writable" | "isAgent"> = {},
): Promise<Sandbox> {
  const cwd = realIfPresent(start);
  const denied = mode === "on" ? await deniedByRules({ options, config, cwd, env: processes.env }) : undefined;
  const writable = [...folders, ...(more.writable ?? [])];
  // Another agent takes the settings' variables from the files by itself.
  const outer = { ...processes, env: { ...config.settings.env, ...processes.env } };
  return openSandbox(outer, { ...more, mode, cwd, config, warn, denied, writable, unattended: true });
}

/** Holds the files that the worker's commands are given, so the sandbox lets them in. */
export const givenFolder = ({ folder }: WorkerContext): string => makePrivateDir(join(folder, "given"));

/** The overlay for an agent's own process: no secret-like variable but those that it logs in with. */
export function withOwnLogin({ withheld }: Sandbox, isLogin: (name: string) => boolean): Sandbox["withheld"] {
  const isProxy = (name: string) => /^(https?|all)_proxy$/i.test(name);
  return Object.fromEntries(Object.entries(withheld).filter(([name]) => !isLogin(name) && !isProxy(name)));
}

/** The variables that an agent's commands must not see. */
export function removedVariables({ withheld }: Sandbox): string[] {
  return Object.keys(withheld).filter((name) => withheld[name] === undefined);
}

/** Those for paths that exist. A command needs its own `/proc`, so only file tools are kept out of that. */
export function commandRules({ rules }: Sandbox): AccessRule[] {
  return rules.filter(({ path }) => path !== "/proc" && existsSync(path));
}

/** Wraps the dispatcher's git so that the filters which it runs in a worktree under `home` are sandboxed. */
export async function filtersInWorktrees(
  { root, home, config, processes }: { root: string; home: string; config: Config; processes: Processes },
  mode: "on" | "off",
): Promise<(outer: Processes) => Processes> {
  const repository = repositoryAt(root);
  if (!repository) return (outer) => outer;
  const cwd = join(home, "worktrees");
  return filterGuard(processes, { ...repository, top: cwd }, { cwd, config, unattended: true }, mode === "on");
}
