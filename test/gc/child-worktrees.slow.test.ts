// The worktree that a child leaves when Gaffer is killed, through the built CLI.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, cast, HANG, latch } from "../subagents/support.ts";
import { startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { gc } from "./support.ts";

const PROJECT = {
  ".gitignore": "node_modules/\n*.log\n",
  "a.txt": "old\n",
  "b.txt": "old\n",
  "web/index.js": "",
  "web/node_modules/dep/index.js": "dep\n",
};
const NOW = ["--keep-days", "0"];

/** Starts a child in a worktree, which runs `script` and then waits. */
async function childThatRan(space, script) {
  space.write({ "../job.sh": script });
  const ran = latch();
  const server = await mock(
    cast({
      Go: [calls(["Agent", { prompt: "JOB", description: "job", isolation: "worktree" }]), HANG],
      JOB: [call("Bash", { command: `sh ${space.root}/job.sh` }), ran.opening(HANG)],
    }),
  );
  const { child, done } = startGaffer(space, ["-p", "Go", "--dangerously-skip-permissions"], { env: server.env });
  await ran.opened;
  const path = [...space.git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)][1][1];
  return { path, kill: () => child.kill("SIGKILL") && done };
}

test("its packages go at once, and the worktree once its work is committed and it is old", async () => {
  const space = workspace(PROJECT);
  space.write({ "b.txt": "the user's uncommitted change\n" });
  const cache = "mkdir web/node_modules/.tmp; touch web/node_modules/.tmp/build";
  const { path, kill } = await childThatRan(space, `${cache}; echo new > a.txt; echo new > '한 글.txt'`);
  const packages = join(path, "web/node_modules");
  expect((await gc(space, ...NOW)).why(path)).toBe("its session is open");
  await kill();
  expect((await gc(space, "--dry-run")).gone("scratch")).toEqual([packages]);
  expect(existsSync(packages)).toBe(true);
  expect((await gc(space, ...NOW)).why(path)).toBe("it has changes that were not applied, as in a.txt, 한 글.txt");
  expect(existsSync(packages)).toBe(false);

  space.write({ "a.txt": "new\n", "한 글.txt": "new\n" });
  space.git("add", "--all");
  space.git("commit", "-qm", "Take the work");
  space.write({ "a.txt": "newer\n", "한 글.txt": "newer\n" });
  expect((await gc(space)).why(path)).toBe("it was used recently");
  expect((await gc(space, ...NOW)).gone("worktree")).toEqual([path]);
  expect(space.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(existsSync(path)).toBe(false);
});

test("every kind of work keeps it", async () => {
  const space = workspace({ ...PROJECT, "a.txt": "older\n" });
  space.write({ "a.txt": "old\n" });
  space.git("commit", "-qam", "Second");
  const { path, kill } = await childThatRan(space, "true");
  await kill();
  const git = (...args) => space.git("-C", path, ...args);
  const write = (files) => writeFiles(path, files);
  const kinds = [
    [() => write({ "a.txt": "older\n" }), "a.txt"],
    [() => rmSync(join(path, "b.txt")), "b.txt"],
    [() => chmodSync(join(path, "b.txt"), 0o755), "b.txt"],
    [() => write({ "results.log": "ignored\n" }), "results.log"],
    [() => [write({ "a.txt": "staged\n" }), git("add", "a.txt"), write({ "a.txt": "old\n" })], "staged changes"],
    [() => git("commit", "--allow-empty", "-qm", "Work"), "commits that are on no branch"],
  ];
  for (const [work, reason] of kinds) {
    work();
    expect((await gc(space, ...NOW)).why(path)).toContain(reason);
    git("reset", "-q", "--hard");
    git("clean", "-qfx");
  }
});

test("packages that were edited stay, and a link does not lead the clean-up to the checkout's", async () => {
  const space = workspace(PROJECT);
  const file = "web/node_modules/dep/index.js";
  const { path, kill } = await childThatRan(space, `echo patched > ${file}`);
  await kill();
  expect((await gc(space, ...NOW)).why(path)).toContain(file);
  expect(readFileSync(join(path, file), "utf8")).toBe("patched\n");
  rmSync(join(path, "web"), { recursive: true });
  symlinkSync(space.path("web"), join(path, "web"));
  await gc(space, ...NOW);
  expect(space.read(file)).toBe("dep\n");
});

test("edited packages stay after a change of the repository's permissions", async () => {
  const space = workspace(PROJECT);
  const file = "web/node_modules/dep/index.js";
  const { path, kill } = await childThatRan(space, `echo patched > ${file}`);
  await kill();
  execFileSync("chmod", ["-R", "g+w", space.cwd]);
  expect((await gc(space, ...NOW)).why(path)).toContain(file);
  expect(readFileSync(join(path, file), "utf8")).toBe("patched\n");
});

test("packages stay if an older folder was moved among them", async () => {
  const space = workspace(PROJECT);
  space.write({ "../fork/index.js": "mine\n" });
  const { path, kill } = await childThatRan(space, `mv ${space.root}/fork web/node_modules`);
  await kill();
  expect((await gc(space, ...NOW)).why(path)).toContain("web/node_modules/fork/index.js");
});
