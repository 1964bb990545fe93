// A copy of the project in the temporary folder, in which checks run on trees other than the user's.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, relative } from "node:path";
import { isInside } from "../../platform/files/files.ts";
import { gitIn } from "../../platform/git/git.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { copyIgnored, repoint } from "../ignored-files/copy.ts";
import type { IgnoredFiles } from "../ignored-files/for-scratch-copy.ts";
import type { ResolvedRequest } from "../request.ts";
import { commitInCopy, committedWork } from "./scratch-commit.ts";

export interface Scratch {
  /** Makes the copy hold a tree, and returns where and with which variables checks run on it. */
  checkOut(tree: string): Promise<{ root: string; cwd: string; env: Environment }>;
  /** Copies in the ignored files that were withheld: those that are `hidden` or `built`. */
  addWithheld(): Promise<void>;
}

/** What a `built` file throws in the copy, until a check builds it again. */
export const NOT_BUILT = "This test was not built from the original.";
const PATH_VARIABLES = ["PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV"];

/** The copy is made when it is first needed, and removed when `use` ends. */
export async function withScratch<Result>(
  request: ResolvedRequest,
  { ignored, hidden, built }: IgnoredFiles,
  use: (scratch: Scratch) => Promise<Result>,
): Promise<Result> {
  const { trees, processes, checkProcesses, signal } = request;
  let parent: string | undefined;
  let checkedOut: string | undefined;
  let committed: Promise<string | undefined> | undefined;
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
  const addWithheld = () => {
    removeWithheld();
    return copyIgnored(trees.root, folder(), withheld, signal);
  };
  const checkOut: Scratch["checkOut"] = async (tree) => {
    const copy = folder();
    if (!checkedOut) await prepare(request, copy);
    await trees.checkout(tree, copy, checkedOut);
    if (!checkedOut) await bringIgnored();
    const work = await (committed ??= committedWork(request));
    if (work && tree !== checkedOut) await commitInCopy(request, { copy, work, tree }, (to) => prepare(request, to));
    checkedOut = tree;
    const cwd = join(copy, relative(trees.root, request.cwd));
    mkdirSync(cwd, { recursive: true });
    return { root: copy, cwd, env: environmentFor(checkProcesses.env, trees.root, copy, cwd) };
  };
  try {
    return await use({ checkOut, addWithheld });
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
  // With a shared build folder, Cargo would reuse binaries that were built from another tree.
  return { ...moved, PYTHONPATH, PWD: cwd, CARGO_TARGET_DIR: undefined };
}

function holdsPythonPackage(folder: string): boolean {
  if (!existsSync(join(folder, "/")) || existsSync(join(folder, "__init__.py"))) return false;
  return readdirSync(folder).some((name) => existsSync(join(folder, name, "__init__.py")));
}
