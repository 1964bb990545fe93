// The clean-up never removes the only copy of work. git is the judge of what is still there.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { localEngine } from "../../src/dispatch/engines/local/engine.ts";
import { newJob } from "../../src/dispatch/pick.ts";
import { tryLock } from "../../src/platform/files/lock.ts";
import { unreachableObjects } from "../../src/platform/git/trees/prune.ts";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { issue } from "../dispatch/engine-contract.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { age, gc } from "./support.ts";

const stories = fc.record({
  merge: fc.constantFrom("none", "merge", "squash", "half of it", "merge", "squash"),
  afterwards: fc.constantFrom("", "", "", "later commit", "reset to the base", "checked out", "bisected", "deleted"),
  job: fc.constantFrom("done", "done", "done", "done", "waiting", "locked", "kept worktree", "unknown"),
  savedRef: fc.constantFrom("none", "own commit", "other commit"),
});

/** Plays one issue's story in the repository, and returns what must stay of it. */
async function play(space, home, engine, id, { merge, afterwards, job, savedRef }) {
  const { git } = space;
  const branch = `gaffer/${id}`;
  const commitOn = (start, files) => {
    git("checkout", "-q", "--detach", start);
    space.write(files);
    space.commit();
    const commit = git("rev-parse", "HEAD");
    git("checkout", "-q", "main");
    return commit;
  };
  const base = git("rev-parse", "main");
  const commit = commitOn("main", { [`${id} 하나.txt`]: id, [`${id}/two.txt`]: id });
  git("branch", branch, commit);
  if (savedRef !== "none") {
    const saved = savedRef === "own commit" ? commit : commitOn("main", { [`${id}.try`]: id });
    git("update-ref", `refs/gaffer/saved/${branch}/${saved.slice(0, 12)}`, saved);
  }
  space.commit("The base moves");
  if (merge === "merge") git("merge", "-q", "--no-edit", branch);
  if (merge === "squash") git("merge", "-q", "--squash", branch);
  if (merge === "half of it") git("checkout", branch, "--", `${id} 하나.txt`);
  space.commit();
  if (merge === "squash") git("merge", "-q", commitOn("main", { [`${id}/two.txt`]: "edited since" }));

  const elsewhere = join(space.root, id);
  if (afterwards === "later commit") git("branch", "-f", branch, commitOn(branch, { [`${id}.more`]: id }));
  if (afterwards === "reset to the base") git("branch", "-f", branch, "main");
  if (afterwards === "deleted") git("branch", "-D", branch);
  if (afterwards === "checked out" || afterwards === "bisected") git("worktree", "add", "-q", elsewhere, branch);
  if (afterwards === "bisected") {
    git("-C", elsewhere, "bisect", "start");
    git("-C", elsewhere, "checkout", "-q", "--detach");
  }

  const leftOut = join(home, "issues", id, "left-out");
  writeFiles(leftOut, { "results.csv": id });
  if (job === "locked") tryLock(join(home, "issues", id, "lock"));
  if (job === "kept worktree") writeFiles(join(home, "worktrees", id), { "unsaved.txt": id });
  const attempts = [{ key: id, result: { end: "judged", base, commit } }];
  const stored = { ...newJob(issue(id), { kind: "task" }, new Map()), attempts };
  if (job !== "unknown") await engine.enqueue({ ...stored, state: job === "waiting" ? job : "done" }, {});

  const isMerged = merge === "merge" || merge === "squash";
  const isNeedless = job === "done" && (afterwards === "reset to the base" || (afterwards === "" && isMerged));
  return {
    branch,
    leftOut,
    commit: afterwards !== "deleted" && isNeedless ? commit : undefined,
    keepsBranch: afterwards !== "deleted" && !isNeedless,
    keepsFiles: job !== "done" || !isMerged || afterwards === "later commit",
  };
}

test("no commit loses its last ref, and exactly the merged branches and left-out files go", async () => {
  const property = fc.asyncProperty(fc.array(stories, { minLength: 8, maxLength: 8 }), async (all) => {
    const space = workspace({ "app.txt": "one\n" });
    const home = join(workspaceHome(space.env, space.cwd), "dispatch");
    mkdirSync(home, { recursive: true });
    const engine = localEngine(join(home, "queue.db"));
    const issues = [];
    for (const [at, story] of all.entries()) issues.push(await play(space, home, engine, `i${at}`, story));
    await engine.close();
    const reachable = () => space.git("rev-list", "--glob=refs/*").split("\n");
    const everything = () => [space.git("for-each-ref"), issues.map(({ leftOut }) => existsSync(leftOut))];
    const [commits, before] = [reachable(), everything()];

    const planned = await gc(space, "--dry-run", "--keep-days", "0");
    expect(everything()).toEqual(before);
    expect((await gc(space, "--keep-days", "0")).removed).toEqual(planned.removed);
    expect(reachable()).toEqual(expect.arrayContaining([...commits, ...issues.flatMap(({ commit }) => commit ?? [])]));
    expect(issues.map(({ branch, leftOut }) => [!!space.git("branch", "--list", branch), existsSync(leftOut)])).toEqual(
      issues.map(({ keepsBranch, keepsFiles }) => [keepsBranch, keepsFiles]),
    );
  });
  await fc.assert(property, { numRuns: 5, endOnFailure: true });
});

test.each(["sha1", "sha256"])(
  "a tree store of %s keeps exactly what its roots and newer trees hold",
  async (format) => {
    const files = fc.dictionary(fc.constantFrom("a", "d/b", "d/e/한 글", "f/a"), fc.nat(2).map(String), { minKeys: 1 });
    const snapshots = fc.array(fc.record({ files, role: fc.constantFrom("root", "recent", "old") }), { maxLength: 5 });
    const property = fc.asyncProperty(snapshots, async (all) => {
      const space = workspace({}, { git: false });
      const git = (args, input) => execFileSync("git", args, { ...space, input, encoding: "utf8" }).trim();
      git(["init", "-q", `--object-format=${format}`]);
      const trees = all.map(({ files, role }) => {
        git(["read-tree", "--empty"]);
        space.write(files);
        git(["add", ...Object.keys(files)]);
        return { role, id: git(["write-tree"]) };
      });
      const idsOf = (role) => trees.flatMap((tree) => (tree.role === role ? tree.id : []));
      const store = space.path(".git");
      age(store, 2);
      for (const id of idsOf("recent"))
        age(join(store, "objects", id.slice(0, 2), id.slice(2)), 0, { recursive: false });
      const wanted = git(
        ["rev-list", "--objects", "--no-object-names", "--stdin"],
        [...idsOf("root"), ...idsOf("recent"), ""].join("\n"),
      );

      await (await unreachableObjects(store, Date.now() - 86_400_000, async () => idsOf("root"))).remove();
      const left = git(["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"]);
      expect(left.split("\n").sort()).toEqual(wanted.split("\n").sort());
    });
    await fc.assert(property, { numRuns: 15 });
  },
);
