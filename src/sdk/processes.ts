// How a session starts each kind of program: in the sandbox or outside it, and whether checkpoints hear of it.
import { appendFileSync } from "node:fs";
import { claudeHome } from "../config/locations.ts";
import { sandboxMode } from "../config/managed/policy.ts";
import type { Config } from "../config/types.ts";
import { UsageError } from "../core/errors.ts";
import type { ExtensionFactory } from "../core/extension.ts";
import type { Services } from "../core/services.ts";
import { isFile, readText } from "../platform/files/files.ts";
import { repositoryAt } from "../platform/git/layout.ts";
import { userEnvFile } from "../platform/process/bash.ts";
import type { Environment, Processes, Program } from "../platform/process/spawn.ts";
import type { ExtraAccess, Sandbox } from "../platform/sandbox/index.ts";
import { assignmentsIn } from "../platform/secrets/redactor.ts";
import { makePrivateDir, type State } from "../platform/state/state.ts";
import type { ResolvedOptions } from "./resolve-options.ts";
import { sessionSandboxes } from "./sandboxes.ts";

export interface SessionProcesses {
  /** For the harness's own commands. They run outside the sandbox of the model's commands. */
  readonly processes: Processes;
  /** In the sandbox, if there is one. */
  readonly sandboxed: Processes;
  /**
   * The model's `commands` and the `checks` are sandboxed. So are `hooks` and MCP `servers` in unattended work, where
   * they may run files that the worker wrote. Checkpoints take into account what any but servers write.
   */
  processesFor(use: "commands" | "checks" | "hooks" | "servers"): Processes;
  /** They keep the sandboxes up to date, hold the file tools to the limits, and show the warnings. */
  readonly sandboxExtensions: ExtensionFactory[];
  /** Lets the shell among the built-in tools run in the sandbox of the mode auto, and ask to leave it. */
  withShell(builtinTools: ExtensionFactory): ExtensionFactory;
}

export async function sessionProcesses(
  resolved: ResolvedOptions,
  state: State,
  plain: Processes,
  services: Services,
): Promise<SessionProcesses> {
  const { options, config, env } = resolved;
  if (options.sandbox !== undefined && !["auto", "on", "off"].includes(options.sandbox)) {
    throw new UsageError(`--sandbox takes auto, on or off, not ${options.sandbox}.`);
  }
  const mode = sandboxMode(config, options.sandbox) ?? "off";
  const sources = { ...resolved, services };
  const { sandboxes, confinement, forHarness, extensions } = await sessionSandboxes(sources, state, plain, mode);
  const sandboxed = confinement.commands;
  const unattended = options.unattended ? sandboxes.usual() : undefined;
  const forCommands = unattended ? await forUnattendedCommands(sandboxed, resolved) : sandboxed;

  function forUserPrograms(use: "hooks" | "servers"): Processes {
    if (!unattended) return plain;
    const extra = use === "hooks" && mode !== "off" ? extraAccessForHooks(env, state) : NOTHING;
    return sandboxedWith(extra, unattended, config);
  }

  return {
    processes: unattended ? await forUnattendedHarness(plain, unattended, resolved) : forHarness,
    sandboxed,
    sandboxExtensions: extensions,
    withShell: confinement.withShell,
    processesFor(use) {
      if (use === "servers") return forUserPrograms(use);
      if (use === "commands") return watched(forCommands, services, "command");
      return watched(use === "hooks" ? forUserPrograms(use) : confinement.forChecks(), services, "hookOrCheck");
    },
  };
}

/**
 * Unattended work must not depend on whose machine takes it, so it goes without the user's functions and aliases unless
 * asked. And the secret-like variables that CLAUDE_ENV_FILE sets are withheld like those of the environment.
 */
async function forUnattendedCommands(sandboxed: Processes, { env, cwd, config }: ResolvedOptions): Promise<Processes> {
  const { withoutSecretVariables } = await import("../platform/sandbox/credentials/variables.ts");
  const file = userEnvFile(env, cwd);
  const script = file && isFile(file) ? (readText(file) ?? "") : "";
  const withheld = withoutSecretVariables(assignmentsIn(script), config);
  return { ...sandboxed, env: { ...sandboxed.env, ...withheld, GAFFER_USER_SHELL: env.GAFFER_USER_SHELL || "0" } };
}

function watched(processes: Processes, services: Services, kind: "command" | "hookOrCheck"): Processes {
  return {
    redactor: processes.redactor,
    close: processes.close,
    // These two change with the permission mode, so they are not copied.
    get env() {
      return processes.env;
    },
    get forCopy() {
      return processes.forCopy;
    },
    spawn(program) {
      const child = processes.spawn(program);
      services.checkpoints?.watch(child, kind);
      return child;
    },
  };
}

const NOTHING: ExtraAccess = { readable: [], writable: [] };

/** A program may also write to a plugin's data folder, if its command or its variables name that folder. */
function sandboxedWith(extra: ExtraAccess, sandbox: Sandbox, config: Config): Processes {
  return {
    ...sandbox.processes,
    spawn(program) {
      const given = [program.command, Object.values(program.env ?? {})].flat();
      const folders = config.plugins.map(({ dataDir }) => dataDir);
      const own = folders
        .filter((folder) => given.some((text) => `${text}/`.includes(`${folder}/`)))
        .map(makePrivateDir);
      return sandbox.spawnWith({ ...extra, writable: [...extra.writable, ...own] }, program);
    },
  };
}

function extraAccessForHooks(env: Environment, state: State): ExtraAccess {
  const ownFolder = state.dir("session", "hooks");
  // Only a file that exists can be made writable.
  const envFile = state.path("session", "env.sh");
  appendFileSync(envFile, "", { mode: 0o600 });
  return {
    // The transcripts of this session and its children.
    readable: [state.path("workspace", "sessions"), state.path("session")],
    writable: [ownFolder, envFile],
    state: { folder: claudeHome(env), scratch: state.dir("session", "stand-ins") },
  };
}

/**
 * The harness's own commands stay outside the sandbox, but need no secret, and a command could read one from their
 * environment. Its git runs no hook or monitor, since the worker could have written the script.
 */
async function forUnattendedHarness(
  outer: Processes,
  sandbox: Sandbox,
  { cwd, config }: ResolvedOptions,
): Promise<Processes> {
  const { withheld, processes, backend } = sandbox;
  const gitSettings = [processes.env.GIT_CONFIG_PARAMETERS, "'core.hooksPath=/dev/null'", "'core.fsmonitor=false'"];
  const overlay = { ...withheld, GIT_CONFIG_PARAMETERS: gitSettings.filter(Boolean).join(" ") };
  const plain: Processes = {
    ...outer,
    env: { ...outer.env, ...overlay },
    spawn: (program) => outer.spawn({ ...program, env: { ...overlay, ...program.env } }),
  };

  const { filterGuard } = await import("../platform/sandbox/git-filters.ts");
  const repository = repositoryAt(cwd);
  const limits = { cwd, config, unattended: true };
  const guard = repository && (await filterGuard(plain, repository, limits, backend !== undefined));
  const guardingFilters = guard?.(plain) ?? plain;
  if (!backend) return guardingFilters;

  // That covers the user's filters. Those of a repository that the worker makes are not known beforehand.
  const { guardHarness } = await import("../platform/sandbox/harness-git.ts");
  const confined = await guardHarness(plain, { cwd, config, warn: refuse });
  if (guardingFilters === plain) return { ...plain, spawn: confined };
  // Sandboxes do not nest on every system, so a git whose filters start one of their own stays outside.
  const isUsersGit = ({ cwd }: Program) => repositoryAt(cwd)?.shared === repository?.shared;
  return { ...plain, spawn: (program) => (isUsersGit(program) ? guardingFilters.spawn(program) : confined(program)) };
}

function refuse(problem: string): never {
  throw new UsageError(problem);
}
