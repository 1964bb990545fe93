import { relative } from "node:path";
import { inspectConfig } from "../../config/load.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { sandboxProblem, wayWithout } from "../../platform/sandbox/index.ts";
import { userHome } from "../../platform/state/state.ts";
import { diagnose, type Finding } from "../../sdk/doctor/diagnose.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { readGuard } from "../../sdk/permission-rules.ts";
import { showComparison, showDiagnosis, showProblems } from "../doctor/show.ts";
import { printJson } from "../output.ts";
import { type SessionFlags, sessionOptions } from "../session-flags.ts";

interface Flags extends SessionFlags {
  json?: boolean;
  compare?: boolean;
  worker?: string;
  contract?: string;
}

/** Exits 2 if the set-up has an error. Warnings leave the exit code at 0. */
export async function doctorCommand(flags: Flags, options = sessionOptions(flags)): Promise<number> {
  const env = options.env ?? process.env;
  const cwd = realIfPresent(options.cwd ?? ".");
  const found = await diagnose(options, env, cwd, (config) => readGuard({ options, config, cwd, env }));
  const sandbox = await examineSandbox(options, env, cwd);
  const shown = { ...found, problems: [...found.problems, ...(sandbox.problem ? [sandbox.problem] : [])] };
  const home = userHome(env);
  const short = (path: string) => {
    if (path.startsWith(`${found.projectDir}/`)) return relative(cwd, path);
    return path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
  };
  const workers = flags.compare && (await import("../../dispatch/workers/compare.ts"));
  const compare = workers && (await workers.compare(flags, options, env, cwd));
  if (flags.json) printJson({ ...found, sandbox, compare });
  else if (compare) {
    showComparison(compare);
    showProblems(shown, short);
  } else showDiagnosis(shown, sandbox.works, short);
  return found.problems.some(({ severity }) => severity === "error") ? 2 : 0;
}

/** Tries the sandbox, which unattended work needs. */
async function examineSandbox(
  options: SessionOptions,
  env: Environment,
  cwd: string,
): Promise<{ works: boolean; problem?: Finding }> {
  const config = await inspectConfig(options, env, cwd);
  const { mode, network } = config.settings.sandbox ?? {};
  const fault = await sandboxProblem(env, network);
  // A broken sandbox is no problem for a user who has turned it off.
  if (!fault || mode === "off") return { works: !fault };
  const refused = mode === "on" ? "No session will start" : "gaffer run and gaffer dispatch will not start";
  const message = `${fault.cause} ${refused} without a sandbox.`;
  const fix = `${fault.remedy} ${wayWithout(config)}`;
  return { works: false, problem: { severity: "warning", path: "sandbox", message, fix } };
}
