// If the work is committed, a tree in the scratch copy must be committed too. Otherwise a check such as
// `git diff --exit-code` would fail on every other tree, and so seem to show any change.
import { lstatSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitIn, joined } from "../../platform/git/git.ts";
import type { ResolvedRequest } from "../request.ts";

const IDENTITY = ["-c", "user.name=Gaffer", "-c", "user.email=gaffer@localhost"];

/** HEAD's tree, if that is the work. */
export async function committedWork({ trees, base }: ResolvedRequest): Promise<string | undefined> {
  const head = trees.inGit ? await trees.resolve("HEAD") : undefined;
  return head && head !== base && head === (await trees.snapshot()) ? head : undefined;
}

/**
 * Gives the copy, which holds `tree`, a new `.git` whose HEAD holds it too. That is made in another folder, since a
 * check may have written settings into the old one. `clone` fills a folder with a `.git` at the checkout's HEAD.
 */
export async function commitInCopy(
  { trees, processes }: ResolvedRequest,
  { copy, work, tree }: { copy: string; work: string; tree: string },
  clone: (folder: string) => Promise<void>,
): Promise<void> {
  const folder = mkdtempSync(join(dirname(copy), "git-"));
  await clone(folder);
  if (!lstatSync(join(folder, ".git"), { throwIfNoEntry: false })) return;
  const git = gitIn(processes, folder);
  const changes = await trees.changes(work, tree);
  if (changes.length > 0) {
    const files = changes.flatMap(({ after }) => after ?? []);
    // The checkout lacks the content of a file that is only partly taken back.
    const paths = files.filter(({ mode }) => mode.startsWith("100")).map(({ path }) => `${join(copy, path)}\n`);
    await git.attempt(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input: paths.join("") });
    const removals = changes.filter(({ after }) => !after).map(({ path }) => `0 ${"0".repeat(tree.length)}\t${path}`);
    const additions = files.map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
    await git.run(["update-index", "-z", "--index-info"], { input: joined([...removals, ...additions]) });
    const written = await git.run(["write-tree", "--missing-ok"]);
    const commit = await git.run([...IDENTITY, "commit-tree", "--no-gpg-sign", "-m", "Trial", "-p", "HEAD", written]);
    await git.run(["update-ref", "HEAD", commit]);
  }
  rmSync(join(copy, ".git"), { recursive: true, force: true });
  renameSync(join(folder, ".git"), join(copy, ".git"));
}
