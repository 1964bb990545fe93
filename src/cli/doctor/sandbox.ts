// Tries the sandbox, which unattended work needs.

import { inspectConfig } from "../../config/load.ts";
import { createProcesses, type Environment } from "../../platform/process/spawn.ts";
import { sandboxProblem, wayWithout } from "../../platform/sandbox/index.ts";
import type { Finding } from "../../sdk/doctor/diagnose.ts";
import type { SessionOptions } from "../../sdk/options.ts";

export async function examineSandbox(
  options: SessionOptions,
  env: Environment,
  cwd: string,
): Promise<{ works: boolean; problem?: Finding }> {
  const config = await inspectConfig(options, env, cwd);
  const { mode, network } = config.settings.sandbox ?? {};
  const processes = createProcesses(env);
  const fault = await sandboxProblem(processes, network).finally(processes.close);
  // A broken sandbox is no problem for a user who has turned it off.
  if (!fault || mode === "off") return { works: !fault };
  const refused = mode === "on" ? "No session will start" : "gaffer run and gaffer dispatch will not start";
  const message = `${fault.cause} ${refused} without a sandbox.`;
  const fix = `${fault.remedy} ${wayWithout(config)}`;
  return { works: false, problem: { severity: "warning", path: "sandbox", message, fix } };
}
