// The workspace as a person at a terminal uses it, across the sessions that they open in it.
import { relative } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { findProject } from "../../config/locations.ts";
import { trustFolder } from "../../config/trust/trusted-folders.ts";
import { type ExecuteOptions, execute } from "../../platform/process/execute.ts";
import { createProcesses } from "../../platform/process/spawn.ts";
import { redactorFor } from "../../platform/secrets/index.ts";
import { storedSessions } from "../../platform/sessions.ts";
import { userHome } from "../../platform/state.ts";
import { chooseModels } from "../models.ts";
import type { SessionOptions } from "../options.ts";
import { workspaceAt } from "../resolve-options.ts";
import { openTerminalState } from "./terminal-state.ts";

export type Workspace = Awaited<ReturnType<typeof openWorkspace>>;

const MAX_LISTING_BYTES = 16 * 2 ** 20;

/** Reads the settings, and starts nothing. */
export async function openWorkspace(given: SessionOptions) {
  const options: SessionOptions = { ...given, untrusted: "restrict" };
  const cwd = workspaceAt(options.cwd ?? process.cwd());
  const hostEnv = options.env ?? process.env;
  const config = await loadConfig(options, hostEnv, cwd);
  const env = { ...hostEnv, ...config.settings.env };
  const processes = createProcesses(env, config.settings.processes?.keep, redactorFor(hostEnv, config));
  const project = findProject(cwd, hostEnv);
  const home = userHome(hostEnv);
  /** Runs a command of the user's own, so no rule or sandbox applies. */
  const run = (job: Omit<ExecuteOptions, "cwd">) => execute(processes, { ...job, cwd });

  return {
    cwd,
    options,
    config,
    run,
    /** What a yes to the trust question covers. */
    root: project.main ?? project.root,
    terminalState: openTerminalState(hostEnv, cwd, options.store === undefined, processes.redactor),
    trust: () => trustFolder(cwd, hostEnv),
    /** Throws what opening a session would, if no model can be used. */
    tryModel: () => chooseModels(options, config, env),
    sessions: () => [...storedSessions(hostEnv, cwd)].filter((session) => !session.parentSessionId),
    short(path: string): string {
      if (path.startsWith(`${cwd}/`)) return relative(cwd, path);
      return `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
    },
    /** The files that are not ignored, or those found within a few seconds. */
    async files(): Promise<string[]> {
      const { rgPath } = await import("@vscode/ripgrep");
      const command = [rgPath, "--no-config", "--files", "--null", "--hidden", "--no-require-git", "--glob=!.git"];
      const { stdout } = await run({ command, timeoutMs: 3000, maxBytes: MAX_LISTING_BYTES, verbatim: true });
      return stdout.split("\0").slice(0, -1);
    },
    close: processes.close,
  };
}
