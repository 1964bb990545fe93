// The fingerprint: a tree written through a temporary copy of the index, which keeps git's stat cache.
import { copyFileSync, existsSync, lstatSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { draftName, isInside } from "../files.ts";
import { fields, type Git, gitIn, joined } from "../git.ts";
import { makePrivateDir } from "../state.ts";
import { locate, type Repository, withIndex, writingTo } from "./repository.ts";

export const GITLINK = "160000";
/** A file that vanishes while git reads it makes `git add` give up. */
const ADD_ATTEMPTS = 5;
/** In `ls-files -v -s`, a lower-case tag means assume-unchanged, and S skip-worktree. */
const FLAGGED = /(?<=^|\0)([a-zS]) \d{6} \w+ \d\t([^\0]+)/g;
const ENTRY = /(?<=^|\0). \d{6} (\w+) \d\t([^\0]+)/g;
const NESTED = /(?<=^|\0). 160000 \w+ \d\t([^\0]+)/g;

/** Paths are absolute. */
export interface SnapshotOptions {
  exclude: readonly string[];
  /** Whether the file's content may be stored. If not, the tree holds its hash alone. */
  mayCopy(path: string): Promise<boolean>;
}

export function snapshot(repository: Repository, options: SnapshotOptions): Promise<string> {
  return withIndex(repository, async (git, index) => {
    copyIndex(repository.index, index);
    // Blobs are written here first, so that the store gets only whole ones, and only those that may be kept.
    const incoming = makePrivateDir(join(dirname(index), "objects"));
    const adding = writingTo(incoming, git, repository.store);
    const pathspecs = await pathspecsWithout(git, options.exclude);
    const uncommitted = await addAll(adding, pathspecs);
    const writeTree = () => git.run(["write-tree", "--missing-ok"]);
    const [listing, plain] = await Promise.all([git.run(["ls-files", "-z", "-v", "-s"]), writeTree()]);

    const unflagged = await clearFlags(repository, git, listing);
    if (unflagged) await addAll(adding, pathspecs);
    const keptAll = await keepBlobs(repository, incoming, options, async () =>
      unflagged ? git.run(["ls-files", "-z", "-v", "-s"]) : listing,
    );
    const nested = [...uncommitted, ...[...listing.matchAll(NESTED)].map(([, path = ""]) => path)];
    const links = await Promise.all(nested.map((path) => linkTo(repository, path, options)));
    if (nested.length > 0) await git.run(["update-index", "-z", "--index-info"], { input: joined(links.flat()) });
    const tree = unflagged || nested.length > 0 ? await writeTree() : plain;
    // The next snapshot skips the files that a saved index has, so all their blobs must be in the store.
    const canSaveIndex = !repository.inGit && keptAll && nested.length === 0;
    if (canSaveIndex && existsSync(index)) renameSync(index, repository.index);
    return tree;
  });
}

/** Moves the blobs that may be kept into the store, and says whether that was all of them. */
async function keepBlobs(
  { store, root }: Repository,
  incoming: string,
  { mayCopy }: SnapshotOptions,
  list: () => Promise<string>,
): Promise<boolean> {
  const folders = readdirSync(incoming).filter((name) => name.length === 2);
  const waiting = new Set(
    folders.flatMap((folder) => readdirSync(join(incoming, folder)).map((name) => folder + name)),
  );
  if (waiting.size === 0) return true;
  for (const [, id = "", path = ""] of (await list()).matchAll(ENTRY)) {
    if (!waiting.has(id) || !(await mayCopy(join(root, path)))) continue;
    const folder = makePrivateDir(join(store.folder, "objects", id.slice(0, 2)));
    renameSync(join(incoming, id.slice(0, 2), id.slice(2)), join(folder, id.slice(2)));
    waiting.delete(id);
  }
  return waiting.size === 0;
}

/** git trusts a file's stat data only if it is older than the index, so the copy must not look newer. */
function copyIndex(from: string, to: string): void {
  const stat = statSync(from, { throwIfNoEntry: false });
  if (!stat) return;
  copyFileSync(from, to);
  const seconds = Math.floor(stat.mtimeMs / 1000);
  utimesSync(to, seconds, seconds);
}

async function pathspecsWithout(git: Git, exclude: readonly string[]): Promise<string[]> {
  const pathspecs = [".", `:(exclude,glob)**/${draftName("?".repeat(8))}`];
  for (const path of exclude.filter((one) => one !== git.cwd && isInside(git.cwd, one))) {
    const name = relative(git.cwd, path);
    // `git add` refuses to be told of an ignored path, even to leave it out.
    if ((await git.attempt(["check-ignore", "-q", "--", name])).code !== 0) pathspecs.push(`:(exclude,literal)${name}`);
  }
  return pathspecs;
}

/** Returns the nested repositories that git left out, because they have no commit. */
async function addAll(git: Git, pathspecs: string[]): Promise<string[]> {
  for (let attempt = 1; ; attempt++) {
    const { code, stderr, stopped } = await git.attempt(["add", "--all", "--ignore-errors", "--", ...pathspecs]);
    if (code === 0) return [];
    if (code === 1 && !stopped) {
      const left = fields(await git.run(["ls-files", "-z", "--others", "--exclude-standard", "--", ...pathspecs]));
      return left.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
    }
    if (stopped || attempt === ADD_ATTEMPTS)
      throw new Error(`git add failed in ${git.cwd}: ${stopped ?? stderr.trim()}`);
  }
}

/** Makes git look at the files that it was told to overlook. Says whether there were any. */
async function clearFlags({ store, root }: Repository, git: Git, listing: string): Promise<boolean> {
  const flagged = [...listing.matchAll(FLAGGED)].map(([, tag = "", path = ""]) => ({ tag, path }));
  if (flagged.length === 0) return false;
  const setting = await gitIn(store.processes, root).attempt(["config", "--type=bool", "core.sparseCheckout"]);
  const isLeftOut = (tag: string, path: string) =>
    setting.stdout.trim() === "true" && /s/i.test(tag) && !lstatSync(join(root, path), { throwIfNoEntry: false });
  const input = joined(flagged.filter(({ tag, path }) => !isLeftOut(tag, path)).map(({ path }) => path));
  if (!input) return false;
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"]) {
    await git.run(["update-index", flag, "-z", "--stdin"], { input });
  }
  return true;
}

/**
 * A clean nested repository keeps its link to a commit, as in a commit of the outer one.
 * Any other is linked to its own snapshot, so that edits inside it count.
 */
async function linkTo({ store, root }: Repository, path: string, options: SnapshotOptions): Promise<string[]> {
  if (!existsSync(join(root, path, ".git"))) return [];
  const nested = await locate(store, join(root, path));
  if (nested.root !== join(root, path)) return [];
  const [tree, head] = await Promise.all([snapshot(nested, options), nested.git.attempt(["rev-parse", "HEAD^{tree}"])]);
  return head.stdout.trim() === tree ? [] : [`${GITLINK} ${tree}\t${path}`];
}
