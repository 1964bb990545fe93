// A copy of the project in the temporary folder, in which checks run on trees other than the user's.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, relative } from "node:path";
import type { CheckResult } from "../../core/verification.ts";
import type { CheckPurpose } from "../../features/gate/ledger.ts";
import { isInside } from "../../platform/files.ts";
import { gitIn } from "../../platform/git/git.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { passed, runCheck } from "../checks/run-check.ts";
import { copyIgnored, repoint } from "../ignored-files/copy.ts";
import type { IgnoredFiles } from "../ignored-files/for-scratch-copy.ts";
import type { ResolvedRequest } from "../request.ts";

interface Trial {
  /** The index of the one check to run. */
  only?: number;
  /** Lets a failure count as a pass. */
  excuse?(failure: CheckResult): boolean;
}

export interface Scratch {
  /** Whether the checks pass on a tree. */
  passes(tree: string, purpose: CheckPurpose, options?: Trial): Promise<boolean>;
  /** Brings in the ignored files that were held back or spoiled. */
  reveal(): Promise<void>;
}

/** What spoiled build output throws. */
export const NOT_BUILT = "This test was not built from the original.";
const PATH_VARIABLES = ["PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV"];

/** The copy is made when it is first needed, and removed when `use` ends. */
export async function withScratch<Result>(
  work: ResolvedRequest,
  { ignored, hidden, built }: IgnoredFiles,
  use: (scratch: Scratch) => Promise<Result>,
): Promise<Result> {
  const { trees, processes, signal, onCheck } = work;
  let parent: string | undefined;
  let holds: string | undefined;
  const folder = () => {
    parent ??= realpathSync(mkdtempSync(join(processes.env.TMPDIR || tmpdir(), "gaffer-scratch-")));
    return join(parent, basename(trees.root) || "project");
  };
  const withheld = [...hidden, ...built];
  const removeWithheld = () => {
    for (const path of withheld.map((one) => join(folder(), one))) {
      // A link among the ignored files can lead out of the copy.
      if (existsSync(path) && isInside(folder(), realpathSync(dirname(path)))) rmSync(path);
    }
  };
  const bringIgnored = async () => {
    await copyIgnored(trees.root, folder(), ignored, signal);
    removeWithheld();
    for (const path of built.map((one) => join(folder(), one))) {
      if (existsSync(dirname(path)) && !existsSync(path)) writeFileSync(path, `throw new Error("${NOT_BUILT}");\n`);
    }
  };
  const reveal = () => {
    removeWithheld();
    return copyIgnored(trees.root, folder(), withheld, signal);
  };
  const passes: Scratch["passes"] = async (tree, purpose, { only, excuse } = {}) => {
    const copy = folder();
    if (!holds) await prepare(work, copy);
    await trees.checkout(tree, copy, holds);
    if (!holds) await bringIgnored();
    holds = tree;
    const cwd = join(copy, relative(trees.root, work.cwd));
    mkdirSync(cwd, { recursive: true });
    const env = environmentFor((work.confined ?? processes).env, trees.root, copy, cwd);
    const runner = { processes: work.confined ?? processes, cwd, env, signal, onCheck };
    for (const check of work.checks.filter((_, at) => (only ?? at) === at)) {
      const command = repoint(check.command, trees.root, copy);
      const result = await runCheck(runner, { ...check, command }, purpose);
      if (!passed(result) && !excuse?.(result)) return false;
    }
    return true;
  };
  try {
    return await use({ passes, reveal });
  } finally {
    if (parent) await rm(parent, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
  }
}

/** Builds and tests often ask git for the version or the list of files. */
async function prepare({ trees, processes }: ResolvedRequest, copy: string): Promise<void> {
  mkdirSync(copy, { recursive: true });
  if (!trees.inGit) return;
  const git = gitIn(processes, copy);
  const { code } = await git.attempt(["clone", "--quiet", "--shared", "--no-checkout", "--template=", trees.root, "."]);
  if (code !== 0) return;
  // Without a remote, nothing that runs here can push to the checkout.
  await Promise.all([git.attempt(["read-tree", "HEAD"]), git.attempt(["config", "--remove-section", "remote.origin"])]);
}

function environmentFor(env: Environment, root: string, copy: string, cwd: string): Environment {
  const moved = Object.fromEntries(PATH_VARIABLES.map((name) => [name, env[name] && repoint(env[name], root, copy)]));
  // An editable install in an environment outside the project would import the checkout's packages.
  const sources = [join(cwd, "src"), cwd].filter(holdsPythonPackage);
  const PYTHONPATH = [...sources, moved.PYTHONPATH].filter(Boolean).join(delimiter) || undefined;
  // A shared build folder would hand one tree the binaries of another.
  return { ...moved, PYTHONPATH, PWD: cwd, CARGO_TARGET_DIR: undefined };
}

function holdsPythonPackage(folder: string): boolean {
  if (!existsSync(join(folder, "/")) || existsSync(join(folder, "__init__.py"))) return false;
  return readdirSync(folder).some((name) => existsSync(join(folder, name, "__init__.py")));
}
