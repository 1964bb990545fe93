// The content of a workspace as git trees. The user's index, HEAD, stash and objects are never written.
import { existsSync, realpathSync } from "node:fs";
import type { Processes } from "../../process/spawn.ts";
import { holdsSecrets } from "../../secrets/locations.ts";
import type { State } from "../../state/state.ts";
import { fields, joined, resolveAs } from "../git.ts";
import { writeFiles } from "./checkout.ts";
import {
  type Change,
  comparable,
  compare,
  DIFF,
  editTree,
  flatten,
  listFiles,
  type TreeEdit,
  type TreeFile,
} from "./content.ts";
import { locate, treeStore } from "./repository.ts";
import { snapshot } from "./snapshot.ts";

export type { Change, TreeEdit, TreeFile };

const CONVERSION = /^(text|eol|crlf|filter|ident|working-tree-encoding)$/;

/** Trees are named by their hashes. Paths are relative to `root`, and reach into nested repositories. */
export interface Trees {
  /** The top of the repository; outside git, the folder itself. */
  readonly root: string;
  readonly inGit: boolean;
  /** The files as they are now: tracked, changed and untracked ones, but not ignored ones. */
  snapshot(): Promise<string>;
  /** The tree of a commit, branch or tree. Undefined if there is none. */
  resolve(rev: string): Promise<string | undefined>;
  /** With `lines`, a POSIX expression, only the files in which a changed line matches it. */
  changes(from: string, to: string, lines?: string): Promise<Change[]>;
  /** A unified diff. With `binary`, one that `git apply` takes for binary files too. */
  patch(from: string, to: string, options?: { binary?: boolean }): Promise<string>;
  files(tree: string): Promise<TreeFile[]>;
  /** A file's text. Undefined if the tree has no such file. */
  read(tree: string, path: string): Promise<string | undefined>;
  /** Stores a text, and returns the id for a TreeFile. */
  store(text: string): Promise<string>;
  /** Returns a new tree with the edits applied. */
  edit(tree: string, edits: readonly TreeEdit[]): Promise<string>;
  /** Writes some files of a tree into another folder. */
  checkout(tree: string, files: readonly TreeFile[], folder: string): Promise<void>;
  /** Those of the files that git may convert as it stores them, by a filter or for their line ends. */
  convertible(files: readonly TreeFile[]): Promise<TreeFile[]>;
  /** What git ignores. A folder that is ignored whole is one entry, ending in a slash. With `names`, the files so named. */
  ignored(names?: readonly string[]): Promise<string[]>;
}

/**
 * `cwd` must be a real path. Folders opened with one `state`, such as worktrees, can read each other's trees.
 * Of a file for which `mayCopy` is false, a snapshot stores only the hash.
 */
export async function openTrees(
  processes: Processes,
  cwd: string,
  state: State,
  mayCopy = async (path: string) => !holdsSecrets(path, processes.env),
): Promise<Trees> {
  const store = treeStore(processes, state);
  const repository = await locate(store, cwd);
  const { git, root, inGit } = repository;
  const ownState = [state.path("user"), state.path("workspace")].filter(existsSync).map((path) => realpathSync(path));
  const flattened = new Map<string, string>();
  const flat = async (tree: string) => {
    if (store.borrowed.size <= Number(inGit)) return tree;
    const known = flattened.get(tree) ?? (await flatten(repository, tree));
    flattened.set(tree, known);
    return known;
  };

  return {
    root,
    inGit,
    snapshot: () => snapshot(repository, { exclude: ownState, mayCopy }),
    resolve: (rev) => resolveAs(git, rev, "tree"),
    changes: async (from, to, lines) => compare(repository, await flat(from), await flat(to), lines),
    async patch(from, to, { binary } = {}) {
      const flags = ["-c", "core.quotePath=false", ...DIFF, "-p", ...(binary ? ["--binary"] : [])];
      const sides = [await flat(from), await flat(to)] as const;
      const text = await git
        .run([...flags, ...sides])
        .catch(async () => git.run([...flags, ...(await comparable(repository, ...sides))]));
      return text && `${text}\n`;
    },
    files: async (tree) => listFiles(repository, await flat(tree)),
    async read(tree, path) {
      const { code, stdout } = await git.attempt(["cat-file", "blob", `${await flat(tree)}:${path}`]);
      return code === 0 ? stdout : undefined;
    },
    store: (text) => git.run(["hash-object", "-w", "--stdin"], { input: text }),
    edit: async (tree, edits) => editTree(repository, await flat(tree), edits),
    checkout: async (tree, files, folder) => writeFiles(repository, await flat(tree), files, folder),
    async convertible(files) {
      if (files.length === 0) return [];
      const input = joined(files.map(({ path }) => path));
      const [autocrlf, answers] = await Promise.all([
        git.attempt(["config", "core.autocrlf"]),
        git.run(["check-attr", "-z", "--stdin", "--all"], { input }).then(fields),
      ]);
      if (/^(true|input|yes|on|1)\b/i.test(autocrlf.stdout)) return [...files];
      // Each answer has three fields: the path, the attribute and its value.
      const paths = new Set(answers.filter((_, at) => at % 3 === 0 && CONVERSION.test(answers[at + 1] ?? "")));
      return files.filter(({ path }) => paths.has(path));
    },
    async ignored(names) {
      const patterns = names?.map((name) => `:(glob)**/${name.replace(/[*?[\\]/g, "\\$&")}`);
      const scope = patterns ? ["--", ...patterns] : ["--directory"];
      return fields(await git.run(["ls-files", "-z", "-o", "-i", "--exclude-standard", ...scope]));
    },
  };
}
