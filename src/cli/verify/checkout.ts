// The folder that `gaffer verify` was started in, and the checks that apply there.
import { loadConfig } from "../../config/load.ts";
import { UsageError } from "../../core/errors.ts";
import { type Git, gitIn } from "../../platform/git/git.ts";
import { openTrees, type Trees } from "../../platform/git/trees/index.ts";
import { createProcesses, type Processes } from "../../platform/process/spawn.ts";
import { redactorFor } from "../../platform/secrets/index.ts";
import { durableState, type State } from "../../platform/state/state.ts";
import { workspaceAt } from "../../sdk/resolve-options.ts";
import { chooseChecks, DEFAULT_ROUNDS, detectCheck, type VerifyRequest } from "../../verification/index.ts";
import { warn } from "../output.ts";

export interface VerifyFlags {
  base?: string;
  accept?: boolean;
  allowTestChanges?: boolean;
  rerun?: boolean;
  check?: string[];
  trust?: boolean;
  key?: string[];
  keysFrom?: string;
  printKey?: boolean;
  hook?: boolean;
  json?: boolean;
}

export interface Checkout {
  cwd: string;
  processes: Processes;
  state: State;
  trees: Trees;
  git: Git;
  /** Takes the place of the check that would be detected in the folder. */
  detected?: string;
}

export interface ProjectChecks extends VerifyRequest {
  state: State;
  rounds: number;
}

/** With `hashesOnly`, no file's content is stored. That is enough unless tests are compared with earlier ones. */
export async function withCheckout<Result>(
  folder: string,
  use: (checkout: Checkout) => Promise<Result>,
  { hashesOnly = false } = {},
) {
  const cwd = workspaceAt(folder);
  const processes = createProcesses(process.env);
  const state = durableState(process.env, cwd, "verify");
  try {
    const trees = await openTrees(processes, cwd, state, hashesOnly ? async () => false : undefined);
    return await use({ cwd, processes, state, trees, git: gitIn(processes, trees.root) });
  } finally {
    await processes.close();
  }
}

/** The flags' checks, else the settings', else the project's test command. */
export async function withChecks<Result>(
  checkout: Checkout,
  flags: VerifyFlags,
  use: (project: ProjectChecks) => Promise<Result>,
) {
  const { cwd } = checkout;
  const options = { settingSources: ["user", "project", "local"], trust: flags.trust, untrusted: "restrict" } as const;
  const { settings, withheld } = await loadConfig(options, process.env, cwd);
  // A project's hooks and servers play no part here, so they need no trust.
  for (const { path, what } of withheld.filter((one) => /^(verify|env)\b/.test(one.what))) {
    const problem = `${what} in ${path} needs trust. Read the file, then run "gaffer trust" or pass --trust.`;
    if (!flags.check) throw new UsageError(problem);
    warn(problem);
  }

  const { checks: configured, rounds = DEFAULT_ROUNDS, ...rest } = settings.verify ?? {};
  const plan = chooseChecks({ given: flags.check, configured, detect: () => checkout.detected ?? detectCheck(cwd) });
  if (plan.checks.length === 0) {
    throw new UsageError(`No check is known in ${cwd}. Name one with --check, or under verify.checks in the settings.`);
  }
  const env = { ...process.env, ...settings.env };
  const checkProcesses = createProcesses(env, settings.processes?.keep, redactorFor(env, { settings }));
  try {
    return await use({ ...checkout, ...rest, ...plan, rounds, checkProcesses });
  } finally {
    await checkProcesses.close();
  }
}
