import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openTrees } from "../../src/platform/git/trees/index.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { durableState } from "../../src/platform/state/state.ts";
import { workspace } from "../support/workspace.ts";

async function treesOf({ env, cwd }) {
  const processes = createProcesses(env);
  onTestFinished(() => processes.close());
  const trees = await openTrees(processes, cwd, durableState(env, cwd, "test"));
  const start = await trees.snapshot();
  const changed = async () => (await trees.changes(start, await trees.snapshot())).map(({ path }) => path);
  return { trees, start, changed };
}

test("the fingerprint is the tree that a commit would have, and nothing in .git is written", async () => {
  const space = workspace({ ".gitignore": "*.log\n", "a.txt": "a", "gone.txt": "", "run.sh": "" });
  space.write({ "a.txt": "b", "새 파일.txt": "new", "noise.log": "" });
  rmSync(space.path("gone.txt"));
  chmodSync(space.path("run.sh"), 0o755);
  const gitFolder = () => [
    readdirSync(space.path(".git"), { recursive: true }),
    readFileSync(space.path(".git/index")),
  ];
  const before = gitFolder();
  const { start } = await treesOf(space);
  expect(gitFolder()).toEqual(before);
  space.commit();
  expect(start).toBe(space.git("rev-parse", "HEAD^{tree}"));
});

test.each(["", "*.tmp\n"])("what a kill left of an edit is no change, with the ignore rules %j", async (rules) => {
  const space = workspace({ ".gitignore": `${rules}build/\n`, "build/out": "" });
  const { changed } = await treesOf(space);
  space.write({ ".gaffer-bf28e48c.tmp": "half", "src/.gaffer-0a1b2c3d.tmp": "half", "src/a.txt": "whole" });
  expect(await changed()).toEqual(["src/a.txt"]);
});

test("a timestamp changes nothing, and an edit that keeps size and timestamp is seen", async () => {
  const space = workspace({ "a.txt": "a", "b.txt": "b" });
  const { changed } = await treesOf(space);
  const { atime, mtime } = statSync(space.path("b.txt"));
  utimesSync(space.path("a.txt"), 1, 1);
  space.write({ "b.txt": "c" });
  utimesSync(space.path("b.txt"), atime, mtime);
  expect(await changed()).toEqual(["b.txt"]);
});

test.each([
  ["outside git", () => {}],
  ["in a repository with no commit", (space) => space.git("init", "-q")],
])("changes are seen %s, and Gaffer's own state inside the folder is not", async (_, prepare) => {
  const space = workspace({ "a.txt": "a" }, { git: false });
  prepare(space);
  space.env.GAFFER_HOME = space.path("state");
  const { changed } = await treesOf(space);
  space.write({ "a.txt": "b", "state/other.json": "{}" });
  expect(await changed()).toEqual(["a.txt"]);
});

test("edits inside a submodule, and inside a nested repository with no commit, are seen", async () => {
  const space = workspace({ "a.txt": "a" });
  const library = workspace({ "lib.txt": "1" });
  space.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.cwd, "lib");
  space.commit();
  const { start, changed } = await treesOf(space);
  expect(start).toBe(space.git("rev-parse", "HEAD^{tree}"));
  space.git("init", "-q", "nested");
  space.write({ "lib/lib.txt": "2", "nested/n.txt": "n" });
  expect(await changed()).toEqual(["lib/lib.txt", "nested/n.txt"]);
});

test("the files that a sparse checkout leaves out do not count as deleted", async () => {
  const space = workspace({ "in/a.txt": "a", "out/b.txt": "b" });
  space.git("sparse-checkout", "set", "in");
  expect(existsSync(space.path("out"))).toBe(false);
  expect((await treesOf(space)).start).toBe(space.git("rev-parse", "HEAD^{tree}"));
});
