// `gaffer --worktree`, through the built CLI: in tmux, and with -p.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { calls, cast, lastSeenBy } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, seen } from "../support/session.ts";
import { talk } from "../support/terminal.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const PROJECT = {
  ".gitignore": "node_modules/\n.env\n*.log\n.claude/settings.local.json\n",
  ".worktreeinclude": ".env\n",
  ".env": "COLOUR=green\n",
  "node_modules/dep/index.js": "module.exports = 'dep';\n",
  "sub/a.txt": "old\n",
};
const bash = (command) => call("Bash", { command });
const worktreesOf = (space) =>
  [...space.git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)].map(([, path]) => path).slice(1);
const branchesOf = (space) => space.git("branch", "--format=%(refname:short)").split("\n");

/** Runs one command in a headless session. */
async function headless(space, command, args, options = {}) {
  const server = await mock([bash(command), "Done."]);
  const flags = ["--dangerously-skip-permissions", "--trust", "--output-format", "json"];
  const result = await gaffer(space, ["-p", "Go", ...flags, ...args], { ...options, env: server.env });
  return { ...result, server };
}

test("a session in a worktree has the project's trust, settings, rules, files and packages, and is resumed", async () => {
  const local = { permissions: { allow: ["Edit(sub/**)"] }, env: { FROM_LOCAL: "local" } };
  const probe = `require("fs").writeFileSync(process.env.TMPDIR + "/probe", [require("dep"), process.env.FROM_LOCAL, require("fs").readFileSync(".env")].join(" "))`;
  const space = workspace({ ...PROJECT, "probe.js": probe, ".claude/settings.local.json": local });
  await gaffer(space, ["trust"]);
  writeFiles(workspaceHome(space.env, space.cwd), {
    "permissions.json": { version: 1, allow: ["Bash(node probe.js)"] },
  });
  const script = [bash("node probe.js"), call("Write", { file_path: "sub/b.txt", content: "work\n" }), "Made it."];
  const term = await talk(space, script, { args: ["-w", "기능/login"], trust: false, columns: 200 });
  term.send("Make it");
  await term.settled("Made it.");
  expect(space.read("../tmp/probe")).toBe("dep local COLOUR=green\n");
  const second = await gaffer(space, ["-p", "Go", "-w", "기능/login"]);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("is in use by process") });

  term.send("/exit");
  const [path] = worktreesOf(space);
  const screen = await term.until("Go on:  gaffer --worktree 기능/login --continue");
  expect(screen).toMatch(/kept, as it has files that no commit holds: sub\/b\.txt[\s\S]*Branch: worktree-기능\/login/);
  expect(screen).toContain(path);
  expect(readFileSync(join(path, "sub/b.txt"), "utf8")).toBe("work\n");
  expect(space.git("status", "--porcelain")).toBe("");

  // The worktree is in use until then.
  await term.exitCode();
  const id = /gaffer --resume (\w+)/.exec(screen)[1];
  for (const args of [
    ["--resume", id],
    ["-w", "기능/login", "--continue"],
  ]) {
    const { server } = await headless(space, "cat sub/b.txt", args);
    expect(seen(server.requests.at(-1))).toMatch(/Make it[\s\S]*Made it\.[\s\S]*work/);
  }
});

test("a worktree in which nothing changed goes with its branch, and its session can still be resumed", async () => {
  const space = workspace(PROJECT);
  const term = await talk(space, ["Hello there."], { args: ["-w"], columns: 200 });
  expect(worktreesOf(space)).toHaveLength(1);
  term.send("Hello");
  await term.settled("Hello there.");
  term.send("/exit");
  const screen = await term.until(/The worktree \w+ holds no work, and is removed\./);
  await term.exitCode();
  expect(worktreesOf(space)).toEqual([]);
  expect(branchesOf(space)).toEqual(["main"]);

  const { server } = await headless(space, "git branch --show-current", ["--resume", /--resume (\w+)/.exec(screen)[1]]);
  expect(seen(server.requests.at(-1))).toMatch(/Hello there\.[\s\S]*worktree-\w+/);
});

test("in the sandbox, an isolated worker's change reaches the session's worktree, and the gate verifies it there", async () => {
  const space = workspace({ ...PROJECT, "check.sh": "node -e 'require(\"dep\")' && grep new sub/a.txt\n" });
  const spawn = ["vibe_spawn", { brief: "JOB", isolation: "worktree" }];
  const server = await mock(
    cast({
      Direct: [calls(spawn, ["vibe_wait"]), "Finished."],
      JOB: [bash("echo new > sub/a.txt"), bash("sh check.sh"), "Done."],
    }),
  );
  const flags = ["--dangerously-skip-permissions", "--sandbox", "on", "--check", "sh check.sh"];
  const args = ["-p", "/vibe Direct", ...flags, "--output-format", "json", "-w", "job"];
  const { json } = await gaffer(space, args, { env: server.env });
  expect(lastSeenBy(server, "Direct")).toContain("`sh check.sh`: exit code 0");
  expect(json().verification).toMatchObject({ verdict: "verified", changed_files: ["sub/a.txt"] });
  expect(worktreesOf(space).map((path) => readFileSync(join(path, "sub/a.txt"), "utf8"))).toEqual(["new\n"]);
  expect(space.read("sub/a.txt")).toBe("old\n");
});

test.each([
  ["echo new > sub/a.txt", "uncommitted changes"],
  ["echo new > sub/a.txt; git commit -qam Work", "commits that no other branch has"],
  ["echo new > sub/a.txt; git commit -qam Work; git reset -q --hard HEAD~", "commits that are on no branch"],
  ["git switch -qc other", "left the branch"],
  ["echo found > run.log", "no commit holds: run.log"],
  ["echo COLOUR=red > .env", "no commit holds: .env"],
  ["echo patched > node_modules/dep/index.js", "no commit holds: node_modules/dep/index.js"],
])("after `%s`, neither the end of the session nor gc removes the worktree", async (command, why) => {
  const space = workspace(PROJECT);
  space.write({ "../job.sh": command });
  const { stderr, json } = await headless(space, `sh ${space.root}/job.sh`, ["-w", "job"]);
  expect(json().result).toBe("Done.");
  expect(stderr).toContain(why);
  const { kept } = (await gaffer(space, ["gc", "--keep-days", "0", "--json"])).json();
  const [path] = worktreesOf(space);
  expect(kept).toContainEqual(expect.objectContaining({ name: path, reason: expect.stringContaining(why) }));
  expect(space.git("status", "--porcelain")).toBe("");
  for (const [name, text] of Object.entries(PROJECT)) expect(space.read(name)).toBe(text);
});

test.each([
  ["empty", ""],
  ["filled", "git -c protocol.file.allow=always submodule -q update --init;"],
])("a file in a submodule that is %s keeps the worktree", async (_, fill) => {
  const library = workspace({ ".gitignore": "*.log\n" });
  const space = workspace(PROJECT);
  space.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.cwd, "my lib");
  space.git("commit", "-qm", "Add a submodule");
  space.write({ "../look.sh": `${fill} true`, "../job.sh": `${fill} echo found > "my lib/run.log"` });
  expect((await headless(space, `sh ${space.root}/look.sh`, ["-w", "look"])).stderr).toContain("is removed");
  const { stderr } = await headless(space, `sh ${space.root}/job.sh`, ["-w", "job"]);
  expect(stderr).toContain("no commit holds: my lib/run.log.");
  expect(readFileSync(join(worktreesOf(space)[0], "my lib/run.log"), "utf8")).toBe("found\n");
});

test("a change of the repository's permissions does not make a worktree's files pass for old", async () => {
  const space = workspace(PROJECT);
  await headless(space, "echo mine > notes.txt", ["-w", "job"]);
  execFileSync("chmod", ["-R", "g+w", space.cwd]);
  const { kept } = (await gaffer(space, ["gc", "--keep-days", "0", "--json"])).json();
  expect(kept).toContainEqual(expect.objectContaining({ reason: "it has files that no commit holds: notes.txt" }));
});

test.each(["data", "node_modules/dep/data"])("an older folder that is moved to %s keeps the worktree", async (to) => {
  const space = workspace(PROJECT);
  space.write({ "../data/2026/results.csv": "1,2\n", "../job.sh": `mv ${space.root}/data ${to}` });
  const { stderr } = await headless(space, `sh ${space.root}/job.sh`, ["-w", "job"]);
  expect(stderr).toContain(`no commit holds: ${to}/2026/results.csv.`);
  expect(readFileSync(join(worktreesOf(space)[0], to, "2026/results.csv"), "utf8")).toBe("1,2\n");
});

test("what was written in a worktree whose start was cut off is neither overwritten nor removed", async () => {
  const space = workspace(PROJECT);
  await headless(space, "echo mine > notes.txt", ["-w", "job"]);
  const [path] = worktreesOf(space);
  rmSync(space.path(".git/worktrees/job/gaffer-ready"));
  writeFiles(path, { ".env": "COLOUR=red\n" });
  expect((await headless(space, "true", ["-w", "job"])).stderr).toContain("no commit holds: .env, notes.txt.");
  await gaffer(space, ["gc", "--keep-days", "0"]);
  const files = [".env", "notes.txt", "node_modules/dep/index.js"].map((name) =>
    readFileSync(join(path, name), "utf8"),
  );
  expect(files).toEqual(["COLOUR=red\n", "mine\n", PROJECT["node_modules/dep/index.js"]]);
});

test("finishing a start that was cut off does not follow a link to the checkout's packages", async () => {
  const space = workspace({ ...PROJECT, "sub/node_modules/inner/index.js": "inner\n" });
  await headless(space, "echo mine > notes.txt", ["-w", "job"]);
  const [path] = worktreesOf(space);
  rmSync(space.path(".git/worktrees/job/gaffer-ready"));
  rmSync(join(path, "sub"), { recursive: true });
  symlinkSync(space.path("sub"), join(path, "sub"));
  await headless(space, "true", ["-w", "job"]);
  expect(readFileSync(space.path("sub/node_modules/inner/index.js"), "utf8")).toBe("inner\n");
});

test("gc leaves a worktree while a session is open in one of its folders", async () => {
  const space = workspace(PROJECT);
  await headless(space, "echo new > sub/a.txt; git commit -qam Work", ["-w", "job"]);
  space.git("merge", "-q", "worktree-job");
  const [path] = worktreesOf(space);
  const { run, session } = await open(space, ["Hello."], { cwd: join(path, "sub") });
  await run("Hello");
  const { kept } = (await gaffer(space, ["gc", "--keep-days", "0", "--json"])).json();
  expect(kept).toContainEqual(expect.objectContaining({ name: path, reason: "a session is open there" }));
  await session.close();
  await gaffer(space, ["gc", "--keep-days", "0"]);
  expect(worktreesOf(space)).toEqual([]);
});

test.each([
  ["a session's", ["JOB", "-w", "job"]],
  ["a worker's", ["/vibe Direct"]],
])("what the sandbox hides in the checkout by its full path is hidden in %s worktree too", async (_, args) => {
  const space = workspace({
    ".gitignore": "vendor/\n",
    "vendor/private/a.txt": "HIDDEN\n",
    "keys/b.key": "HIDDEN\n",
    "keys/c.txt": "SHOWN\n",
    "job.sh": "cat vendor/private/a.txt keys/b.key keys/c.txt",
  });
  const spawn = ["vibe_spawn", { brief: "JOB", isolation: "worktree" }];
  const server = await mock(
    cast({ Direct: [calls(spawn, ["vibe_wait"]), "Done."], JOB: [bash("sh job.sh"), "Done."] }),
  );
  const settings = JSON.stringify({ sandbox: { unreadable: [space.path("vendor/private"), space.path("**/*.key")] } });
  const flags = ["--dangerously-skip-permissions", "--sandbox", "on", "--settings", settings];
  await gaffer(space, ["-p", ...args, ...flags], { env: server.env });
  expect(lastSeenBy(server, "JOB")).toContain("SHOWN");
  expect(lastSeenBy(server, "JOB")).not.toContain("HIDDEN");
});

test("gc removes a worktree whose commits are merged, once it is old, and leaves a branch that the user made", async () => {
  const space = workspace(PROJECT);
  await headless(space, "echo new > a.txt; git commit -qam Work", ["-w", "job"], { cwd: space.path("sub") });
  space.git("merge", "-q", "worktree-job");
  expect(space.read("sub/a.txt")).toBe("new\n");
  await gaffer(space, ["gc"]);
  expect(worktreesOf(space)).toHaveLength(1);
  await gaffer(space, ["gc", "--keep-days", "0"]);
  expect([worktreesOf(space), branchesOf(space)]).toEqual([[], ["main"]]);

  space.git("branch", "worktree-mine");
  await headless(space, "mkdir node_modules/.cache; touch node_modules/.cache/x", ["-w", "mine"]);
  expect([worktreesOf(space), branchesOf(space)]).toEqual([[], ["main", "worktree-mine"]]);
});

test("a bad name, no repository, no commit and a branch in use each get an error, and leave nothing", async () => {
  const refusal = async (space, ...args) => {
    const { code, stderr } = await gaffer(space, ["-p", "Go", ...args]);
    expect(code).toBe(2);
    return stderr;
  };
  const space = workspace();
  for (const name of ["../up", "a..b", "x.lock", "", "x".repeat(65)]) {
    expect(await refusal(space, "-w", name)).toContain("cannot name a worktree");
  }
  expect(await refusal(space, "-w", "Fix the bug")).toContain("put it before --worktree");
  expect(await refusal(space, "-w", "--continue")).toContain("give its name");
  space.git("switch", "-qc", "worktree-here");
  expect(await refusal(space, "-w", "here")).toMatch(/could not be made.*worktree-here/);
  expect(worktreesOf(space)).toEqual([]);

  const bare = workspace({}, { git: false });
  expect(await refusal(bare, "-w")).toContain("needs a git repository");
  bare.git("init", "-q");
  expect(await refusal(bare, "-w")).toContain("needs a commit");
  expect(existsSync(bare.path(".git/worktrees"))).toBe(false);
});

test.each([
  [["--continue"], "There is no earlier session"],
  [["--resume", "abc"], "There is no session abc"],
  [["--fork-session"], "needs --continue or --resume"],
  [["--session-id", "a b"], "is not a session id"],
])("a session that cannot be opened is refused before its worktree is made (%s)", async (flags, cause) => {
  const space = workspace(PROJECT);
  const { code, stderr } = await gaffer(space, ["-p", "Go", "-w", "job", ...flags]);
  expect(code).toBe(2);
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(/Working in|Copying/);
  expect(existsSync(workspaceHome(space.env, space.cwd))).toBe(false);
  expect(branchesOf(space)).toHaveLength(1);
});
