// Writes the working files as a git tree. It uses a temporary copy of the index, so unchanged files are not read again.
import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  readdirSync,
  renameSync,
  statSync,
  utimesSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { onDisk, readableName } from "../../files/file-names.ts";
import { draftName, isInside } from "../../files/files.ts";
import { makePrivateDir } from "../../state/state.ts";
import { fields, type Git, gitIn, joined, namesFrom } from "../git.ts";
import { locate, type Repository, withIndex, writingTo } from "./repository.ts";

export const GITLINK = "160000";
/** A file that vanishes while git reads it makes `git add` give up. */
const ADD_ATTEMPTS = 5;
/** In `ls-files -v -s`, a lower-case tag means assume-unchanged, and S skip-worktree. */
const FLAGGED = /(?<=^|\0)([a-zS]) \d{6} \w+ \d\t([^\0]+)/g;
const NESTED = /(?<=^|\0). 160000 \w+ \d\t([^\0]+)/g;
const ENTRY = /(?<=^|\0). \d{6} (\w+) \d\t([^\0]+)/g;

/** Whether the file's content may be stored. If not, the tree holds its hash alone. */
type MayCopy = (path: string) => Promise<boolean>;

/** Paths are absolute. */
export interface SnapshotOptions {
  exclude: readonly string[];
  mayCopy: MayCopy;
}

export function snapshot(repository: Repository, options: SnapshotOptions): Promise<string> {
  return withIndex(repository, async (git, index) => {
    copyIndex(repository.index, index);
    // Blobs are written here first, so that an aborted write leaves nothing in the store.
    const incoming = makePrivateDir(join(dirname(index), "objects"));
    const pathspecs = await pathspecsWithout(git, options.exclude);
    const hashedOnly = new Set<string>();
    const mayCopy = remembering(options.mayCopy);
    const add = async () => {
      for (const name of await addHashesOnly(git, pathspecs, mayCopy)) hashedOnly.add(readableName(name));
      return addAll(writingTo(incoming, git, repository.store), pathspecs);
    };
    const uncommitted = await add();
    const writeTree = () => git.run(["write-tree", "--missing-ok"]);
    const list = () => git.run(["ls-files", "-z", "-v", "-s"]);
    const [listing, plain] = await Promise.all([list(), writeTree()]);

    const unflagged = await clearFlags(repository, git, listing, hashedOnly);
    if (unflagged) await add();
    const added = unflagged ? await list() : listing;
    for (const name of await moveBlobs(incoming, repository, added, mayCopy)) hashedOnly.add(name);
    const nested = [...uncommitted, ...[...listing.matchAll(NESTED)].map(([, path = ""]) => path)];
    const links = await Promise.all(nested.map((path) => linkTo(repository, path, options)));
    if (nested.length > 0) await git.run(["update-index", "-z", "--index-info"], { input: joined(links.flat()) });
    const tree = unflagged || nested.length > 0 ? await writeTree() : plain;
    // The next snapshot skips the files that a saved index has, so all their blobs must be in the store.
    const canSaveIndex = !repository.inGit && hashedOnly.size === 0 && nested.length === 0;
    if (canSaveIndex && existsSync(index)) renameSync(index, repository.index);
    return tree;
  });
}

/** A file is asked about before and after `git add`, and the answer can take a search of the rules. */
function remembering(mayCopy: MayCopy): MayCopy {
  const answers = new Map<string, boolean>();
  return async (path) => {
    const name = readableName(path);
    const answer = answers.get(name) ?? (await mayCopy(path));
    answers.set(name, answer);
    return answer;
  };
}

/** Adds only the hashes of the changed files that may not be copied, and marks them so that `git add` skips them. */
async function addHashesOnly(git: Git, pathspecs: string[], mayCopy: MayCopy): Promise<string[]> {
  const changed = await namesFrom(git, [
    "ls-files",
    "-z",
    "--others",
    "--modified",
    "--exclude-standard",
    "--",
    ...pathspecs,
  ]);
  const names: string[] = [];
  for (const name of new Set(changed)) {
    const path = join(git.cwd, name);
    if (!(await mayCopy(path)) && isReadableFile(path)) names.push(name);
  }
  if (names.length === 0) return [];
  const input = Buffer.concat(names.map((name) => Buffer.from(onDisk(`${name}\0`))));
  await git.run(["update-index", "--add", "--replace", "--remove", "--info-only", "-z", "--stdin"], { input });
  await git.attempt(["update-index", "--assume-unchanged", "-z", "--stdin"], { input });
  return names;
}

function isReadableFile(path: string): boolean {
  try {
    accessSync(onDisk(path), constants.R_OK);
    return lstatSync(onDisk(path)).isFile();
  } catch {
    return false;
  }
}

/**
 * Moves the new blobs into the store, and returns the files whose blobs it left behind. A file that may not be copied
 * has a blob if it appeared, or stopped being ignored, just before `git add` ran.
 */
async function moveBlobs(from: string, { store, root }: Repository, listing: string, mayCopy: MayCopy) {
  const folders = readdirSync(from).filter((name) => name.length === 2);
  const waiting = new Set(folders.flatMap((folder) => readdirSync(join(from, folder)).map((name) => folder + name)));
  const leftBehind: string[] = [];
  if (waiting.size === 0) return leftBehind;
  for (const [, id = "", path = ""] of listing.matchAll(ENTRY)) {
    if (!waiting.has(id)) continue;
    if (await mayCopy(join(root, path))) {
      const [folder, name] = [id.slice(0, 2), id.slice(2)];
      renameSync(join(from, folder, name), join(makePrivateDir(join(store.folder, "objects", folder)), name));
      waiting.delete(id);
    } else leftBehind.push(path);
  }
  return leftBehind;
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

/** Clears the assume-unchanged and skip-worktree flags, which would hide edits. Returns whether there were any. */
async function clearFlags(
  { store, root }: Repository,
  git: Git,
  listing: string,
  except: Set<string>,
): Promise<boolean> {
  const entries = [...listing.matchAll(FLAGGED)].map(([, tag = "", path = ""]) => ({ tag, path }));
  const flagged = entries.filter(({ path }) => !except.has(path));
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
