// Opens a session's sandboxes, with the limits that its settings, rules and working folders give.
import { join } from "node:path";
import type { Config } from "../config/types.ts";
import type { ExtensionFactory } from "../core/extension.ts";
import type { Services } from "../core/services.ts";
import { createConfinement } from "../features/sandbox/confinement.ts";
import { sandboxGuard } from "../features/sandbox/index.ts";
import { type AutoSandbox, openSandboxes } from "../features/sandbox/sandboxes.ts";
import { isFolder } from "../platform/files/files.ts";
import type { Processes } from "../platform/process/spawn.ts";
import type { Sandbox } from "../platform/sandbox/index.ts";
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

  async function open(mode: SandboxMode, config: Config): Promise<Sandbox> {
    const limits = mode !== "off" && {
      writable: [...workingFolders(sources), state.dir("session", "output"), state.dir("session", "scratch")],
      unreadable: [state.path("user"), state.path("workspace"), state.path("session")],
      denied: await deniedByRules(sources),
    };
    const request = { mode, cwd, config, unattended: options.unattended, warn: (text: string) => show(text) };
    return (await loadSandbox()).openSandbox(plain, { ...request, ...limits });
  }

  const problem = once(async () => (await loadSandbox()).sandboxProblem(env, network === true));
  async function openAuto(): Promise<AutoSandbox> {
    const found = await problem();
    if (found) throw new Error(`${found.cause} ${found.remedy}`);
    const sandbox = await open("on", forAutoMode(config, workingFolders(sources)));
    const { confineHarnessGit } = await import("../platform/sandbox/harness-git.ts");
    return { ...sandbox, spawnForHarness: await confineHarnessGit(plain, cwd, sandbox.withheld) };
  }

  const sandboxes = await openSandboxes({
    // With the mode `off`, unattended work still needs the sandbox to withhold secret variables.
    usual: mode !== "off" || options.unattended ? () => open(mode, config) : undefined,
    auto: openAuto,
    limitsKey: () => JSON.stringify([services.additions().folders, services.additions().deny]),
  });
  const works = async () => (await problem()) === undefined;
  const confinement = createConfinement({ sandboxes, plain, services, works, hasNetwork: network === true });

  const first = sandboxes.usual();
  const guard: ExtensionFactory = ({ emit }) => ({
    name: "sandbox",
    ...(first && sandboxGuard(() => sandboxes.usual() ?? first, mode === "off" || network !== false)),
    onStart() {
      show = (text) => emit({ type: "notice", level: "warning", text });
      // A child's parent has shown the same warnings already.
      if (!options.child) new Set(early).forEach((text) => void show(text));
    },
  });
  return { sandboxes, confinement, extensions: [confinement.extension, guard] };
}

/**
 * No one sees these commands before they run, so the network is closed unless the settings open it. And `.git` is
 * read-only: no checkpoint can bring it back, and git obeys what is in it when it runs outside the sandbox.
 */
function forAutoMode(config: Config, working: readonly string[]): Config {
  const { sandbox = {} } = config.settings;
  const gitFolders = working.map((folder) => join(folder, ".git")).filter(isFolder);
  const limits = { network: sandbox.network === true, readOnly: [...(sandbox.readOnly ?? []), ...gitFolders] };
  return { ...config, settings: { ...config.settings, sandbox: { ...sandbox, ...limits } } };
}
