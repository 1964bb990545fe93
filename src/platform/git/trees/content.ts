// Reading, comparing and deriving trees. Nothing here touches a working folder.
import { fields, joined, resolveAs } from "../git.ts";
import { type Repository, withIndex } from "./repository.ts";
import { GITLINK } from "./snapshot.ts";

export interface TreeFile {
  path: string;
  mode: string;
  /** The hash of its content. */
  id: string;
}

export interface Change {
  path: string;
  status: "added" | "modified" | "deleted";
  /** Lines. Both are 0 for a binary file, and one of over 4 MiB counts as binary. */
  added: number;
  removed: number;
  binary: boolean;
  before?: TreeFile;
  after?: TreeFile;
}

/** A file to put into a tree, or a bare path to take out of it. */
export type TreeEdit = TreeFile | { path: string };

const STATUS_OF_LETTER: Record<string, Change["status"]> = { A: "added", D: "deleted" };

export const DIFF = ["diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];

/** A larger file counts as binary. To compare short lines, git needs forty times the file's size in memory. */
const COMPARED_SIZE = ["-c", "core.bigFileThreshold=4m"];

export async function listFiles({ git }: Repository, tree: string): Promise<TreeFile[]> {
  return fields(await git.run(["ls-tree", "-r", "-z", "--full-tree", tree])).map((line) => {
    const tab = line.indexOf("\t");
    const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
    return { path: line.slice(tab + 1), mode, id };
  });
}

export async function editTree(repository: Repository, tree: string, edits: readonly TreeEdit[]): Promise<string> {
  if (edits.length === 0) return tree;
  const removals = edits.filter((edit) => !("id" in edit)).map(({ path }) => `0 ${"0".repeat(tree.length)}\t${path}`);
  const additions = edits.flatMap((edit) => ("id" in edit ? `${edit.mode} ${edit.id}\t${edit.path}` : []));
  return withIndex(repository, async (git) => {
    await git.run(["read-tree", tree]);
    await git.run(["update-index", "-z", "--index-info"], { input: joined([...removals, ...additions]) });
    return git.run(["write-tree", "--missing-ok"]);
  });
}

/** Replaces each link to a nested repository by that repository's files, if its objects are available. */
export async function flatten(repository: Repository, tree: string): Promise<string> {
  const edits: TreeEdit[] = [];
  for (const { path, id } of (await listFiles(repository, tree)).filter((file) => file.mode === GITLINK)) {
    const inner = await resolveAs(repository.git, id, "tree");
    if (!inner) continue;
    edits.push({ path });
    for (const file of await listFiles(repository, await flatten(repository, inner))) {
      edits.push({ ...file, path: `${path}/${file.path}` });
    }
  }
  return editTree(repository, tree, edits);
}

/** The ids of those files whose content is not stored. */
export async function missingBlobs({ git }: Repository, files: readonly TreeFile[]): Promise<Set<string>> {
  const input = files.map(({ id }) => `${id}\n`).join("");
  const answers = await git.run(["cat-file", "--batch-check"], { input });
  return new Set(answers.match(/^\w+(?= missing$)/gm));
}

/** The two trees without the changed files of which only a hash is stored, so that git can compare their lines. */
export async function comparable(repository: Repository, from: string, to: string): Promise<[string, string]> {
  const changes = await listChanges(repository, from, to);
  const versions = changes.flatMap(({ before, after }) => [before, after].flatMap((file) => file ?? []));
  const files = versions.filter(({ mode }) => mode !== GITLINK);
  const missing = await missingBlobs(repository, files);
  const removals = files.filter(({ id }) => missing.has(id)).map(({ path }) => ({ path }));
  return Promise.all([editTree(repository, from, removals), editTree(repository, to, removals)]);
}

export async function compare(repository: Repository, from: string, to: string, lines?: string): Promise<Change[]> {
  if (from === to) return [];
  const flags = ["--numstat", ...(lines ? [`-G${lines}`] : [])];
  try {
    return await listChanges(repository, from, to, flags);
  } catch {
    const counted = await listChanges(repository, ...(await comparable(repository, from, to)), flags);
    if (lines) return counted;
    const byPath = new Map(counted.map((change) => [change.path, change]));
    return (await listChanges(repository, from, to)).map((change) => byPath.get(change.path) ?? change);
  }
}

/** Without the flag `--numstat` no content is read, and every file counts as binary. */
async function listChanges({ git }: Repository, from: string, to: string, flags: string[] = []): Promise<Change[]> {
  // First come two fields for each file, its record and its path, and then one each with the line counts.
  const output = fields(await git.run([...COMPARED_SIZE, ...DIFF, "-z", "--raw", ...flags, from, to]));
  const total = output.length / (flags.includes("--numstat") ? 3 : 2);
  return Array.from({ length: total }, (_, at): Change => {
    const [oldMode = "", newMode = "", oldId = "", newId = "", letter] = output[2 * at]?.slice(1).split(" ") ?? [];
    const path = output[2 * at + 1] ?? "";
    const [added = "-", removed] = output[2 * total + at]?.split("\t") ?? [];
    return {
      path,
      status: STATUS_OF_LETTER[letter ?? ""] ?? "modified",
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      binary: added === "-",
      ...(letter !== "A" && { before: { path, mode: oldMode, id: oldId } }),
      ...(letter !== "D" && { after: { path, mode: newMode, id: newId } }),
    };
  });
}
