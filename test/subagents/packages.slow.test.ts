// The copy of the packages in a child's worktree: when it is made, when it goes, and that it is never applied.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { calls, cast, HANG, latch, write } from "./support.ts";

const FREE = { permissionMode: "bypassPermissions" };
const PROJECT = {
  ".gitignore": "node_modules/\nvendor/\n",
  "a.txt": "old\n",
  "node_modules/dep/index.js": "dep\n",
  "vendor/lib/lib.php": "lib\n",
};
const SPAWN = ["vibe_spawn", { brief: "JOB", isolation: "worktree" }];
const bash = (command) => call("Bash", { command });
const read = (file_path) => call("Read", { file_path });
const worktreeOf = (space) => [...space.git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)][1]?.[1];

/** Returns the worker's result, as the director gets it. */
async function direct(space, turns) {
  const parts = cast({ Go: [calls(SPAWN, ["vibe_wait"]), "Done."], JOB: [...turns, "Done."] });
  const { run } = await open(space, parts, FREE);
  return (await run("/vibe Go")).results.at(-1).text;
}

it("is made for the first call that may use it, and not while the child only reads the project", async () => {
  const space = workspace(PROJECT);
  const hadPackages = [];
  const look = (turn) => () => hadPackages.push(existsSync(join(worktreeOf(space), "node_modules"))) && turn;
  await direct(space, [read("a.txt"), look(call("lsp", { action: "symbols", file: "a.txt" })), look("Done.")]);
  expect(hadPackages).toEqual([false, true]);
});

it("goes from a killed worker's worktree, apart from a folder in which it wrote", async () => {
  const space = workspace({ ...PROJECT, "job.sh": "echo new > a.txt; echo patched > vendor/lib/lib.php" });
  const wrote = latch();
  const parts = cast({
    Go: [calls(SPAWN), wrote.after(calls(["vibe_kill", { worker_id: "w1" }])), "Done."],
    JOB: [bash("mkdir node_modules/.cache; touch node_modules/.cache/x"), bash("sh job.sh"), wrote.opening(HANG)],
  });
  const { run } = await open(space, parts, FREE);
  await run("/vibe Go");
  const path = worktreeOf(space);
  expect(existsSync(join(path, "node_modules"))).toBe(false);
  expect(readFileSync(join(path, "a.txt"), "utf8")).toBe("new\n");
  expect(readFileSync(join(path, "vendor/lib/lib.php"), "utf8")).toBe("patched\n");
  expect(space.read("node_modules/dep/index.js")).toBe("dep\n");
});

it("is not looked for through a link that leads to the checkout's own", async () => {
  const space = workspace({ ...PROJECT, "web/index.js": "", "web/node_modules/dep/index.js": "dep\n" });
  space.write({ "../job.sh": `rm -r web; ln -s '${space.path("web")}' web` });
  const linked = latch();
  const parts = cast({
    Go: [calls(SPAWN), linked.after(calls(["vibe_kill", { worker_id: "w1" }])), "Done."],
    JOB: [bash(`sh ${space.root}/job.sh`), linked.opening(HANG)],
  });
  const { run } = await open(space, parts, FREE);
  await run("/vibe Go");
  expect(existsSync(join(worktreeOf(space), "node_modules"))).toBe(false);
  expect(space.read("web/node_modules/dep/index.js")).toBe("dep\n");
});

it("is not applied when the child stops ignoring it", async () => {
  const space = workspace({ ...PROJECT, "job.sh": "echo node_modules/ > .gitignore; echo new > vendor/lib/new.php" });
  expect(await direct(space, [bash("sh job.sh")])).not.toContain("lib.php");
  expect(space.read(".gitignore")).toBe("node_modules/\n");
  expect(existsSync(space.path("vendor/lib/new.php"))).toBe(false);
});

it("keeps a file that the child edited in it, and the result says that the edit was not applied", async () => {
  const space = workspace(PROJECT);
  const file = "node_modules/dep/index.js";
  expect(await direct(space, [read(file), write(file, "fixed\n")])).toContain(`as git ignores them: ${file}`);
  expect(readFileSync(join(worktreeOf(space), file), "utf8")).toBe("fixed\n");
  expect(space.read(file)).toBe("dep\n");
});
