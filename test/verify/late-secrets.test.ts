import { basename } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openTrees } from "../../src/platform/git/trees/index.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { durableState } from "../../src/platform/state/state.ts";
import { workspace } from "../support/workspace.ts";

test.each([
  ["stops being ignored", true, { ".gitignore": ".env\n", ".env": "KEY=secret\n" }, { ".gitignore": "" }],
  ["appears", true, { "a.txt": "" }, { ".env": "KEY=secret\n" }],
  ["appears outside git", false, { "a.txt": "" }, { ".env": "KEY=secret\n" }],
])("a snapshot stores only the hash of a secret file that %s while it is taken", async (_, git, files, meanwhile) => {
  const space = workspace(files, { git });
  space.write({ "new.txt": "new\n" });
  const processes = createProcesses(space.env);
  onTestFinished(() => processes.close());
  // The snapshot asks this after it has listed the files, and before it stores them.
  async function mayCopy(path) {
    if (basename(path) === "new.txt") space.write(meanwhile);
    return basename(path) !== ".env";
  }
  const trees = await openTrees(processes, space.cwd, durableState(space.env, space.cwd, "test"), mayCopy);
  const tree = await trees.snapshot();
  expect((await trees.files(tree)).map(({ path }) => path)).toContain(".env");
  expect([await trees.read(tree, "new.txt"), await trees.read(tree, ".env")]).toEqual(["new\n", undefined]);
  expect(await trees.snapshot()).toBe(tree);
});
