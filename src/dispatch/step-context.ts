// Gathers what the steps have to work with on this machine.
import { relative, resolve } from "node:path";
import type { Config } from "../config/types.ts";
import { redactorFor } from "../platform/secrets/index.ts";
import type { SessionOptions } from "../sdk/options.ts";
import type { DispatchClient } from "./client.ts";
import { contractOf } from "./contract.ts";
import { isOneOff } from "./job.ts";
import type { StepContext } from "./steps/context.ts";
import { openRepository } from "./steps/repository.ts";
import { withoutForgeTokens } from "./trackers/index.ts";
import type { Worker } from "./worker.ts";
import { unattendedMode } from "./workers/config.ts";
import { filtersInWorktrees } from "./workers/confinement.ts";

/** The caller closes `repository.processes`. */
export async function openStepContext(
  client: DispatchClient,
  session: SessionOptions = {},
  given: { worker?: Worker; onActivity?: StepContext["onActivity"] } = {},
): Promise<StepContext> {
  const { root, cwd, home, config, warn, trackerFor } = client;
  const { onActivity = () => {} } = given;
  const sandbox = unattendedMode(config, session.sandbox);
  const repository = openRepository(root, client.env, await filtersInWorktrees(client, sandbox));
  const { redactor } = client.processes;
  // The worker and the sandbox are checked once, at the start, so the settings of a later base cannot change them.
  const worker = given.worker ?? config.settings.dispatch?.worker ?? "gaffer";
  function withConfig(current: Config): StepContext {
    redactor.learnAll(redactorFor({}, current).known());
    return {
      repository,
      home,
      subfolder: relative(root, cwd),
      hostEnv: client.env,
      env: withoutForgeTokens({ ...client.env, ...current.settings.env }),
      redactor,
      config: current,
      withConfig,
      sourceOf: () => "local",
      options: withAbsolutePaths(session, cwd),
      sandbox,
      worker,
      contractFor: (board) => contractOf(current.settings.dispatch?.contract, { oneOff: isOneOff(board) }),
      trackerFor,
      warn,
      onActivity: (id, text) => onActivity(id, redactor.redact(text)),
    };
  }
  return withConfig(config);
}

/** A worker starts in another folder, where relative paths would name other files. */
export function withAbsolutePaths(options: SessionOptions, cwd: string): SessionOptions {
  const absolute = <Value>(value: Value | string) =>
    typeof value === "string" && !/^\s*[{[]/.test(value) ? resolve(cwd, value) : value;
  return {
    ...options,
    settings: [options.settings ?? []].flat().map(absolute),
    mcpConfig: options.mcpConfig?.map(absolute),
    pluginDirs: options.pluginDirs?.map(absolute),
  };
}
