import { relative } from "node:path";
import { realIfPresent } from "../../platform/files/real-path.ts";
import { userHome } from "../../platform/state/state.ts";
import { diagnose } from "../../sdk/doctor/diagnose.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { readGuard } from "../../sdk/permission-rules.ts";
import { examineSandbox } from "../doctor/sandbox.ts";
import { showComparison, showDiagnosis, showProblems } from "../doctor/show.ts";
import { printJson } from "../output.ts";

interface Flags {
  json?: boolean;
  compare?: boolean;
  worker?: string;
  contract?: string;
}

/** Exits 2 only for a file so broken that no session would start. */
export async function doctorCommand(options: SessionOptions, flags: Flags): Promise<number> {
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
