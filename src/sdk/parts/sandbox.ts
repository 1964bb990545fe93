import { appendFileSync } from "node:fs";
import { claudeHome } from "../../config/locations.ts";
import { sandboxMode } from "../../config/managed/policy.ts";
import { UsageError } from "../../core/errors.ts";
import type { ExtensionFactory } from "../../core/extension.ts";
import { sandboxGuard } from "../../features/sandbox/index.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { Opening, Sandbox } from "../../platform/sandbox/index.ts";
import { makePrivateDir } from "../../platform/state.ts";
import type { Assembly, Part } from "../assembly.ts";
import { deniedPaths, type PermissionOptions, workingFolders } from "./permissions.ts";

export interface SandboxOptions {
  /** Confines the model's commands and the checks. `auto` warns where there is no sandbox, and `on` refuses. */
  sandbox?: "auto" | "on" | "off";
  /** @internal For a worker and its children. Hooks and servers are confined too, and no program gets a secret. */
  unattended?: boolean;
}

export const sandboxPart: Part<SandboxOptions & PermissionOptions> = async (assembly) => {
  const { options, config, cwd, state, child } = assembly;
  const { unattended, sandbox: requested } = options;
  if (requested !== undefined && !["auto", "on", "off"].includes(requested)) {
    throw new UsageError(`--sandbox takes auto, on or off, not ${requested}.`);
  }
  const mode = sandboxMode(config, requested) ?? "off";
  if (mode === "off" && !unattended) return [];

  const early: string[] = [];
  let show = (text: string): void => void early.push(text);
  const { openSandbox } = await import("../../platform/sandbox/index.ts");
  const limits = mode !== "off" && {
    writable: [...workingFolders(assembly), state.dir("session", "output"), state.dir("session", "scratch")],
    unreadable: [state.path("user"), state.path("workspace"), state.path("session")],
    denied: await deniedByRules(assembly),
  };
  const warn = (text: string) => show(text);
  const sandbox = await openSandbox(assembly.processes, { mode, cwd, config, unattended, warn, ...limits });
  assembly.confined = sandbox.processes;
  if (unattended) {
    assembly.confinedFor = (kind) =>
      confinedWith(kind === "hooks" && mode !== "off" ? openingForHooks(assembly) : NOTHING, sandbox, assembly);
    assembly.processes = await forHarness(assembly, sandbox);
  }
  const extension: ExtensionFactory = ({ emit }) => ({
    ...sandboxGuard(sandbox, mode === "off" || config.settings.sandbox?.network !== false),
    onStart() {
      show = (text) => emit({ type: "notice", level: "warning", text });
      // A child's parent has said so already.
      if (!child) early.forEach(show);
    },
  });
  return [extension];
};

export async function deniedByRules(setup: Parameters<typeof deniedPaths>[0]) {
  return { read: await deniedPaths(setup, "Read"), edit: await deniedPaths(setup, "Edit") };
}

const NOTHING: Opening = { readable: [], writable: [] };

/** A plugin's folder of data is writable only to the programs that are told of it. */
function confinedWith(opening: Opening, sandbox: Sandbox, { config }: Assembly): Processes {
  return {
    ...sandbox.processes,
    spawn(program) {
      const given = [program.command, Object.values(program.env ?? {})].flat();
      const folders = config.plugins.map(({ dataDir }) => dataDir);
      const own = folders
        .filter((folder) => given.some((text) => `${text}/`.includes(`${folder}/`)))
        .map(makePrivateDir);
      return sandbox.spawnWith({ ...opening, writable: [...opening.writable, ...own] }, program);
    },
  };
}

function openingForHooks({ env, state }: Assembly): Opening {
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
async function forHarness({ processes: outer, cwd, config }: Assembly, sandbox: Sandbox): Promise<Processes> {
  const { withheld, processes, enclosure } = sandbox;
  const gitSettings = [processes.env.GIT_CONFIG_PARAMETERS, "'core.hooksPath=/dev/null'", "'core.fsmonitor=false'"];
  const overlay = { ...withheld, GIT_CONFIG_PARAMETERS: gitSettings.filter(Boolean).join(" ") };
  const plain: Processes = {
    ...outer,
    env: { ...outer.env, ...overlay },
    spawn: (program) => outer.spawn({ ...program, env: { ...overlay, ...program.env } }),
  };
  const { repositoryAt } = await import("../../platform/sandbox/repository.ts");
  const { filterGuard } = await import("../../platform/sandbox/git-filters.ts");
  const repository = repositoryAt(cwd);
  if (!repository) return plain;
  const guard = await filterGuard(plain, repository, { cwd, config, unattended: true }, enclosure !== undefined);
  return guard(plain);
}
