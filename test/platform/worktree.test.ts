import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { gitIn } from "../../src/platform/git/git.ts";
import { addWorktree, removeWorktree } from "../../src/platform/git/worktree.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { workspace } from "../support/workspace.ts";

function setUp(files) {
  const space = workspace(files);
  const processes = createProcesses(space.env);
  onTestFinished(processes.close);
  const git = gitIn(processes, space.cwd);
  return { space, git, add: () => addWorktree(git, { path: join(space.root, "trees/one"), start: "HEAD" }) };
}

describe("a worktree", () => {
  it("gets the ignored files that .worktreeinclude lists, and is kept while it holds any work", async () => {
    const { space, git, add } = setUp({
      ".gitignore": ".env\nbuild\n",
      ".worktreeinclude": ".env\n",
      ".env": "A=1",
      build: "",
    });
    const { path } = await add();
    expect([readFileSync(join(path, ".env"), "utf8"), existsSync(join(path, "build"))]).toEqual(["A=1", false]);
    writeFileSync(join(path, "new.txt"), "");
    expect(await removeWorktree(git, path)).toBe("it has uncommitted changes");
    space.git("-C", path, "add", "-A");
    space.git("-C", path, "commit", "-qm", "Work");
    expect(await removeWorktree(git, path, { filesAreSaved: true })).toBe("it has commits that are on no branch");
    space.git("-C", path, "branch", "saved");
    expect([await removeWorktree(git, path), existsSync(path)]).toEqual([undefined, false]);
  });

  it("warns of empty submodules, and is kept for a commit inside one", async () => {
    const { space, git, add } = setUp({});
    const local = ["-c", "protocol.file.allow=always"];
    space.git(...local, "submodule", "add", workspace().cwd, "lib");
    space.commit();
    const { path, warnings } = await add();
    expect(warnings).toEqual([expect.stringContaining("submodules")]);
    space.git(...local, "-C", path, "submodule", "update", "--init");
    space.git("-C", join(path, "lib"), "commit", "--allow-empty", "-qm", "Work");
    expect(await removeWorktree(git, path, { filesAreSaved: true })).toContain("a submodule in it has commits");
    space.git("-C", path, "submodule", "update");
    expect(await removeWorktree(git, path)).toBeUndefined();
  });
});
