// A copy of the project in the temporary folder, in which checks run on trees other than the user's.
import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { basename, delimiter, join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { hashOf } from "../../core/util/hash.ts";
import { entriesOf, readText, removeTree } from "../../platform/files/files.ts";
import { markIsAlive, processMark } from "../../platform/files/lock.ts";
import { makeScratchFolder, removeScratchFolderIfEmpty, scratchFolder } from "../../platform/files/scratch-folder.ts";
import type { Environment, Processes } from "../../platform/process/spawn.ts";
import { builtFrom } from "../ignored-files/build-output.ts";
import type { IgnoredFiles } from "../ignored-files/for-scratch-copy.ts";
import { inventoryOf } from "../ignored-files/inventory.ts";
import type { ResolvedRequest } from "../request.ts";
import { type IgnoredFile, openFiles } from "./files.ts";
import { bringHistory } from "./history.ts";
import { bringInstalled } from "./installed.ts";

export interface Scratch {
  /**
   * Makes the copy hold a tree, and returns where and how checks run on it. What a trial writes stays until another
   * tree is asked for.
   */
  checkOut(tree: string): Promise<{ root: string; cwd: string; env: Environment; processes: Processes }>;
  /** Whether the copy lacks ignored files that the checkout has, because they are `hidden` or `built`. */
  withholds(): boolean;
  /** From now on, the copy also has the ignored files that were withheld: those that are `hidden` or `built`. */
  addWithheld(): Promise<void>;
}

/** What a `built` file throws in the copy, until a check builds it again. */
export const NOT_BUILT = "This test was not built from the original.";
const OWNER_FILE = ".gaffer-owner";

/** The copy is made when it is first needed, and removed when `use` ends. */
export async function withScratch<Result>(
  request: ResolvedRequest,
  { ignored, hidden, built }: IgnoredFiles,
  use: (scratch: Scratch) => Promise<Result>,
): Promise<Result> {
  let parent: string | undefined;
  let opened: Awaited<ReturnType<typeof openCopy>> | undefined;
  let withheld = { hidden, built };
  let held: string | undefined;
  const scratch: Scratch = {
    async checkOut(tree) {
      parent ??= makeParent(request);
      const root = join(parent, basename(request.trees.root) || "project");
      opened ??= await openCopy(request, root, ignored);
      if (held !== tree) {
        held = undefined;
        await opened.hold(tree, withheld);
        held = tree;
      }
      const cwd = join(root, relative(request.trees.root, request.cwd));
      mkdirSync(cwd, { recursive: true });
      return { root, cwd, env: environmentIn(cwd, opened.env), processes: opened.processes };
    },
    withholds: () => withheld.hidden.length + withheld.built.length > 0,
    async addWithheld() {
      withheld = { hidden: [], built: [] };
      held = undefined;
    },
  };
  try {
    return await use(scratch);
  } finally {
    orUndefined(() => parent && removeTree(parent));
    if (parent) removeScratchFolderIfEmpty(request.processes.env);
  }
}

async function openCopy(request: ResolvedRequest, copy: string, ignored: readonly string[]) {
  const { trees, signal, checkedAt, checkProcesses } = request;
  mkdirSync(copy, { recursive: true });
  // What the sandbox hides is not even copied, or the repository of the copy would hold it.
  const limits = checkProcesses.forCopy?.(trees.root, copy);
  const copying = { root: trees.root, copy, signal, sourceOf: limits?.sourceOf ?? ((path: string) => path) };
  const processes = limits ? { ...checkProcesses, spawn: limits.spawn } : checkProcesses;
  const { packages, others } = inventoryOf(trees.root, ignored);
  const files = await openFiles(trees, copying);
  const commit = trees.inGit ? await bringHistory({ ...request, checkProcesses: processes }, copy) : undefined;
  const installed = await bringInstalled(request, copying, { packages, paths: files.workingPaths, checkedAt });

  async function hold(tree: string, { hidden, built }: Omit<IgnoredFiles, "ignored">): Promise<void> {
    const treeFiles = await trees.files(tree);
    const kept = new Set(treeFiles.map(({ path }) => path));
    const lost = files.workingPaths.filter((path) => !kept.has(path));
    const absent = new Set([...hidden, ...built, ...builtFrom(lost, [...kept], others)]);
    const extras: IgnoredFile[] = [
      ...others.filter((path) => !absent.has(path)).map((path) => ({ path })),
      ...built.map((path) => ({ path, text: `throw new Error("${NOT_BUILT}");\n` })),
    ];
    const paths = await files.hold(tree, treeFiles, extras, [".git", ...installed.folders]);
    installed.forgetTree();
    await commit?.(paths);
  }
  return { env: installed.env, processes, hold };
}

/** Go's build cache knows a package by its folder, so a checkout's copy has the same path each time, if that is free. */
function makeParent({ processes, trees }: ResolvedRequest): string {
  const folder = orUndefined(() => makeScratchFolder(processes.env));
  // Inside a sandbox, for instance, that folder cannot be written.
  const ownFolder = () => mkdtempSync(`${scratchFolder(processes.env)}-`);
  if (!folder) return ownFolder();
  const usual = join(folder, hashOf(trees.root));
  try {
    const owner = readText(join(usual, OWNER_FILE));
    if (owner && !markIsAlive(owner)) removeTree(usual);
    mkdirSync(usual, { mode: 0o700 });
    writeFileSync(join(usual, OWNER_FILE), processMark());
    return usual;
  } catch {
    return orUndefined(() => mkdtempSync(`${usual}-`)) ?? ownFolder();
  }
}

function environmentIn(cwd: string, env: Environment): Environment {
  return { ...env, PYTHONPATH: pythonPathIn(cwd, env), PWD: cwd };
}

/** Without this, an editable install in an environment outside the project would import the checkout's packages. */
export function pythonPathIn(cwd: string, env: Environment): string | undefined {
  const sources = [join(cwd, "src"), cwd].filter(holdsPythonPackage);
  return [...sources, env.PYTHONPATH].filter(Boolean).join(delimiter) || undefined;
}

function holdsPythonPackage(folder: string): boolean {
  if (existsSync(join(folder, "__init__.py"))) return false;
  return entriesOf(folder).some(({ name }) => existsSync(join(folder, name, "__init__.py")));
}
