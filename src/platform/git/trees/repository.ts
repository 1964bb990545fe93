// git, set up so that it reads the user's repository and writes only to a store of ours.
import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { hashOf } from "../../../core/util/hash.ts";
import { entriesOf, removeTree, writeAtomically } from "../../files/files.ts";
import { withLock } from "../../files/lock.ts";
import { GENERATED_OUTSIDE_GIT } from "../../files/tool-folders.ts";
import type { Environment, Processes } from "../../process/spawn.ts";
import { makePrivateDir, type State } from "../../state/state.ts";
import { makeTemporaryFolder } from "../../state/temporary-folder.ts";
import { type Git, gitFrom, gitIn } from "../git.ts";

export interface Store {
  processes: Processes;
  folder: string;
  /** The object folders of the repositories met so far, which are read and never written. */
  borrowed: Set<string>;
}

export interface Repository {
  store: Store;
  root: string;
  /** False for a plain folder, whose git folder is ours. */
  inGit: boolean;
  /** The index that a snapshot starts from. */
  index: string;
  git: Git;
}

/** Overrides the user's settings that would run a hook, write beside the user's index, or hide a change. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.safecrlf=false",
  "core.fsync=none",
  // Larger files would be written to packs, which cannot be kept or dropped one by one.
  "core.bigFileThreshold=1024g",
  "submodule.recurse=false",
];
const TIME_LIMIT_MS = 120_000;

const MAX_PLAIN_FILES = 50_000;
const MAX_PLAIN_BYTES = 2 ** 30;

export function treeStore(processes: Processes, state: State): Store {
  return { processes, folder: state.dir("workspace", "trees-v1"), borrowed: new Set() };
}

/** The repository around `cwd`. A folder that is in none, or that its repository ignores, gets a private git folder. */
export async function locate(store: Store, cwd: string): Promise<Repository> {
  const git = gitIn(store.processes, cwd);
  const found = await git.attempt(["rev-parse", "--show-toplevel", "--git-path", "index", "--git-path", "objects"]);
  if (found.code === 127) throw new Error("git is not installed, or not on the PATH.");
  const [root, index, objects] = found.stdout.split("\n");
  if (found.code !== 0 || !root || !index || !objects) return plainFolder(store, cwd);
  const ignoresIt = async () =>
    (await git.attempt(["-c", "core.fsmonitor=false", "check-ignore", "-q", "."])).code === 0;
  if (root !== cwd && (await ignoresIt())) return plainFolder(store, cwd);
  store.borrowed.add(resolve(cwd, objects));
  return { store, root, inGit: true, index: resolve(cwd, index), git: storeGit(store, root, {}) };
}

/** Runs `work` with an index file of its own, which does not exist yet. Its folder is removed afterwards. */
export async function withIndex<Result>(
  { store, git }: Repository,
  work: (git: Git, index: string) => Promise<Result>,
): Promise<Result> {
  const folder = makeTemporaryFolder(store.folder);
  const index = join(folder, "index");
  try {
    return await work(
      wrap(git, [], () => ({ GIT_INDEX_FILE: index })),
      index,
    );
  } finally {
    removeTree(folder);
  }
}

/** git that reads all objects of the store, and writes new ones to `objects` instead. */
export function writingTo(objects: string, git: Git, store: Store): Git {
  return wrap(git, [], () => objectFolders(objects, [join(store.folder, "objects"), ...store.borrowed]));
}

function objectFolders(own: string, borrowed: Iterable<string>): Environment {
  const quoted = [...borrowed].map((path) => `"${path.replace(/["\\]/g, "\\$&")}"`);
  return { GIT_OBJECT_DIRECTORY: own, GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted.join(":") };
}

async function plainFolder(store: Store, root: string): Promise<Repository> {
  refuseIfHuge(root);
  const gitDir = join(store.folder, `folder-${hashOf(root)}`);
  await withLock(`${gitDir}.lock`, async () => {
    if (existsSync(join(gitDir, "info", "exclude"))) return;
    const git = gitIn(store.processes, store.folder);
    await git.run(["init", "--quiet", "--bare", "--template=", gitDir]);
    await git.run(["--git-dir", gitDir, "config", "core.autocrlf", "false"]);
    const rules = GENERATED_OUTSIDE_GIT.map((name) => `${name}/\n`).join("");
    writeAtomically(join(makePrivateDir(join(gitDir, "info")), "exclude"), rules);
  });
  const git = storeGit(store, root, { GIT_DIR: gitDir, GIT_WORK_TREE: root });
  return { store, root, inGit: false, index: join(gitDir, "index"), git };
}

/** Someone who starts in their home folder does not want a copy of it. */
function refuseIfHuge(root: string): void {
  const folders = [root];
  let files = 0;
  let bytes = 0;
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && ![".git", ".gaffer", ...GENERATED_OUTSIDE_GIT].includes(entry.name))
        folders.push(path);
      if (entry.isFile()) bytes += statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (++files > MAX_PLAIN_FILES || bytes > MAX_PLAIN_BYTES) {
        throw new Error(
          `${root} is outside git and holds over ${MAX_PLAIN_FILES} files or 1 GiB. ` +
            `Start in a smaller folder, or run "git init" and add a .gitignore.`,
        );
      }
    }
  }
}

function storeGit(store: Store, root: string, env: Environment): Git {
  const objects = makePrivateDir(join(store.folder, "objects"));
  return wrap(
    gitIn(store.processes, root),
    SETTINGS.flatMap((setting) => ["-c", setting]),
    () => ({ ...env, ...objectFolders(objects, store.borrowed) }),
  );
}

function wrap(git: Git, flags: string[], env: () => Environment): Git {
  return gitFrom(git.cwd, git.redactor, (args, options) =>
    git.attempt([...flags, ...args], { timeoutMs: TIME_LIMIT_MS, ...options, env: { ...env(), ...options?.env } }),
  );
}
