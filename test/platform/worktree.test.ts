import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { gitIn } from "../../src/platform/git/git.ts";
import {
  addWorktree,
  copyIgnoredIncludes,
  deleteWorktreeIfSafe,
  mainCheckout,
} from "../../src/platform/git/worktree.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { workspace } from "../support/workspace.ts";

function setUp(files) {
  const space = workspace(files);
  const processes = createProcesses(space.env);
  onTestFinished(processes.close);
  const git = gitIn(processes, space.cwd);
  const main = mainCheckout(git, space.home);
  return { space, git, main, add: () => addWorktree(main, join(space.root, "trees/one"), "HEAD") };
}

describe("a worktree", () => {
  it("gets the ignored files that .worktreeinclude lists, and is kept while it holds any work", async () => {
    const { space, git, main, add } = setUp({
      ".gitignore": ".env\nbuild\n",
      ".worktreeinclude": ".env\n",
      ".env": "A=1",
      build: "",
    });
    const path = await add();
    await copyIgnoredIncludes(git, path);
    expect([readFileSync(join(path, ".env"), "utf8"), existsSync(join(path, "build"))]).toEqual(["A=1", false]);
    writeFileSync(join(path, "new.txt"), "");
    expect(await deleteWorktreeIfSafe(main, path)).toBe("it has uncommitted changes");
    space.git("-C", path, "add", "-A");
    space.git("-C", path, "commit", "-qm", "Work");
    expect(await deleteWorktreeIfSafe(main, path, { filesAreSaved: true })).toBe(
      "it has commits that are on no branch",
    );
    space.git("-C", path, "branch", "saved");
    space.git("worktree", "lock", path);
    expect(await deleteWorktreeIfSafe(main, path)).toBe("it is locked");
    space.git("worktree", "unlock", path);
    expect([await deleteWorktreeIfSafe(main, path), existsSync(path)]).toEqual([undefined, false]);
  });

  it("is kept for a commit inside a submodule", async () => {
    const { space, main, add } = setUp({});
    const local = ["-c", "protocol.file.allow=always"];
    space.git(...local, "submodule", "add", workspace().cwd, "lib");
    space.commit();
    const path = await add();
    space.git(...local, "-C", path, "submodule", "update", "--init");
    space.git("-C", join(path, "lib"), "commit", "--allow-empty", "-qm", "Work");
    expect(await deleteWorktreeIfSafe(main, path, { filesAreSaved: true })).toContain("a submodule in it has commits");
    space.git("-C", path, "submodule", "update");
    expect(await deleteWorktreeIfSafe(main, path)).toBeUndefined();
  });

  it("shares one lock with every other checkout of its repository", async () => {
    const { space, main, add } = setUp({});
    const processes = createProcesses(space.env);
    onTestFinished(processes.close);
    const other = mainCheckout(gitIn(processes, await add()), space.home);
    const held = () => readdirSync(join(space.home, "locks"));
    const first = await main.withLock(async () => held());
    expect(first).toHaveLength(1);
    expect(await other.withLock(async () => held())).toEqual(first);
  });
});
