// Opens a session's sandboxes, with the limits that its settings, rules and working folders give.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../config/types.ts";
import type { ExtensionFactory } from "../core/extension.ts";
import type { Services } from "../core/services.ts";
import { createConfinement } from "../features/sandbox/confinement.ts";
import { sandboxGuard } from "../features/sandbox/index.ts";
import { openSandboxes } from "../features/sandbox/sandboxes.ts";
import type { Processes } from "../platform/process/spawn.ts";
import type { Sandbox } from "../platform/sandbox/index.ts";
import { recordSandboxed, wasSandboxed } from "../platform/sandbox/sandboxed-folders.ts";
import type { State } from "../platform/state/state.ts";
import { deniedByRules, once, workingFolders } from "./permission-rules.ts";
import type { ResolvedOptions } from "./resolve-options.ts";

type Sources = ResolvedOptions & { services: Services };
type SandboxMode = "auto" | "on" | "off";

const loadSandbox = () => import("../platform/sandbox/index.ts");

export async function sessionSandboxes(sources: Sources, state: State, plain: Processes, mode: SandboxMode) {
  const { options, config, cwd, env, services } = sources;
  const { network } = config.settings.sandbox ?? {};
  // Warnings wait here until the session has started.
  const early: string[] = [];
  let show = (text: string): void => void early.push(text);

  // Once guarded, the harness's programs stay so, since what a command made stays in the workspace.
  let spawnForHarness = plain.spawn;
  async function guardHarness(): Promise<void> {
    const place = { cwd, config, working: workingFolders(sources), warn: (text: string) => show(text) };
    spawnForHarness = await (await import("../platform/sandbox/harness-git.ts")).guardHarness(plain, place);
  }

  const recorded = new Set<string>();
  function onSandboxedCall(): void {
    // A session that stores nothing leaves no record either, unless Gaffer has to clear its worktree away.
    if (options.unattended || !(state.durable || (options.copyOf && !options.child))) return;
    for (const folder of workingFolders(sources).filter((one) => !recorded.has(one))) {
      recordSandboxed(sources.hostEnv, folder);
      recorded.add(folder);
    }
  }

  async function open(mode: SandboxMode, config: Config): Promise<Sandbox> {
    const limits = mode !== "off" && {
      writable: [...workingFolders(sources), state.dir("session", "output"), state.dir("session", "scratch")],
      unreadable: [state.path("user"), state.path("workspace"), state.path("session")],
      denied: await deniedByRules(sources),
    };
    const request = { mode, cwd, config, unattended: options.unattended, warn: (text: string) => show(text) };
    const sandbox = await (await loadSandbox()).openSandbox(plain, { ...request, ...limits });
    if (sandbox.backend && !options.unattended) await guardHarness();
    return sandbox;
  }

  const problem = once(async () => (await loadSandbox()).sandboxProblem(env, network === true));
  async function openAuto(): Promise<Sandbox> {
    const found = await problem();
    if (found) throw new Error(`${found.cause} ${found.remedy}`);
    return open("on", forAutoMode(config, workingFolders(sources)));
  }

  const sandboxes = await openSandboxes({
    // With the mode `off`, unattended work still needs the sandbox to withhold secret variables.
    usual: mode !== "off" || options.unattended ? () => open(mode, config) : undefined,
    auto: openAuto,
    limitsKey: () => JSON.stringify([services.additions().folders, services.additions().deny]),
  });
  const works = async () => (await problem()) === undefined;
  const hasNetwork = network === true;
  const confinement = createConfinement({ sandboxes, plain, services, works, hasNetwork, onSandboxedCall });

  const first = sandboxes.usual();
  if (!first?.backend && !options.unattended && wasSandboxed(sources.hostEnv, cwd)) await guardHarness();
  const forHarness: Processes = { ...plain, spawn: (program) => spawnForHarness(program) };
  const guard: ExtensionFactory = ({ emit }) => ({
    name: "sandbox",
    ...(first && sandboxGuard(() => sandboxes.usual() ?? first, mode === "off" || network !== false)),
    onStart() {
      show = (text) => emit({ type: "notice", level: "warning", text });
      // A child's parent has shown the same warnings already.
      if (!options.child) new Set(early).forEach((text) => void show(text));
    },
  });
  return { sandboxes, confinement, forHarness, extensions: [confinement.extension, guard] };
}

/**
 * No one sees these commands before they run, so the network is closed unless the settings open it. And `.git` is
 * read-only: no checkpoint can bring it back, and git obeys what is in it when it runs outside the sandbox.
 */
function forAutoMode(config: Config, working: readonly string[]): Config {
  const { sandbox = {} } = config.settings;
  const gitFolders = working.map((folder) => join(folder, ".git")).filter(existsSync);
  const limits = { network: sandbox.network === true, readOnly: [...(sandbox.readOnly ?? []), ...gitFolders] };
  return { ...config, settings: { ...config.settings, sandbox: { ...sandbox, ...limits } } };
}
