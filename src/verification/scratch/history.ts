// Gives a scratch copy a repository in which each tree is committed, since builds and tests often ask git.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { readText } from "../../platform/files/files.ts";
import { commitOf, fields, gitIn, joined, OWN_IDENTITY } from "../../platform/git/git.ts";
import type { ResolvedRequest } from "../request.ts";

const QUIET = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.safecrlf=false", "core.fsync=none"];

/**
 * The repository borrows the user's objects and has their branches and tags. It has no remote, so nothing in it can
 * fetch or push. Returns a function that commits the files at `paths`, and no others, on top of the user's HEAD.
 */
export async function bringHistory({ trees, processes, checkProcesses }: ResolvedRequest, copy: string) {
  const users = gitIn(processes, trees.root);
  const places = ["objects", "shallow", "info/exclude"].flatMap((name) => ["--git-path", name]);
  const [facts, refs, head] = await Promise.all([
    users.run(["rev-parse", "--show-object-format", ...places]),
    users.run(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"]),
    commitOf(users, "HEAD"),
  ]);
  const branch = await users.attempt(["symbolic-ref", "--quiet", "HEAD"]);
  const [format, objects = "", shallow = "", exclude = ""] = facts.split("\n");
  const init = ["init", "--quiet", "--template=", `--object-format=${format}`];
  await gitIn(processes, copy).run(init, { env: { GIT_DEFAULT_REF_FORMAT: "files" } });
  const write = (name: string, text?: string) => text && writeFileSync(join(copy, ".git", name), `${text.trim()}\n`);
  mkdirSync(join(copy, ".git", "info"), { recursive: true });
  write("objects/info/alternates", resolve(trees.root, objects));
  write("shallow", readText(resolve(trees.root, shallow)));
  write("info/exclude", readText(resolve(trees.root, exclude)));
  write("packed-refs", refs);
  write("HEAD", branch.code === 0 ? `ref: ${branch.stdout}` : head);

  // A trial can write this repository's settings, so from here on git runs with no more rights than a check has.
  const own = gitIn(checkProcesses, copy);
  const git = async (args: string[], input?: string) => {
    const env = { ...OWN_IDENTITY, GIT_DIR: join(copy, ".git") };
    return (await own.attempt([...QUIET.flatMap((setting) => ["-c", setting]), ...args], { input, env })).stdout;
  };
  const headTree = head && (await trees.resolve(head));
  return async (paths: readonly string[]): Promise<void> => {
    const wanted = new Set(paths);
    const indexed = existsSync(join(copy, ".git", "index")) ? fields(await git(["ls-files", "-z"])) : [];
    const gone = indexed.filter((path) => !wanted.has(path));
    if (gone.length > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], joined(gone));
    await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], joined(paths));
    const tree = (await git(["write-tree"])).trim();
    const parents = head ? ["-p", head] : [];
    const commit =
      tree === headTree ? head : await git(["commit-tree", "--no-gpg-sign", ...parents, "-m", "Trial", tree]);
    if (commit) await git(["update-ref", "HEAD", commit.trim()]);
  };
}
