import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cast } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { addFilters, bash, contentsOf, edit, meanwhile, start, write } from "./support.ts";

const isolated = call("Agent", { prompt: "CHILD", isolation: "worktree" });
const worktreesOf = (space) =>
  space
    .git("worktree", "list", "--porcelain")
    .match(/(?<=^worktree ).*/gm)
    .slice(1);

async function delegate(space, turns, options) {
  const started = await start(space, cast({ CHILD: [...turns, "Finished."], Go: [isolated, "Done."] }), options);
  const { results } = await started.run();
  return { ...started, report: results[0].text };
}

test("on the CLI, a child's edit stays in its function when lines are added above a like one", async () => {
  const body = (name, last) => `function ${name}() {\n  a();\n  b();\n  c();\n  ${last};\n  d();\n  e();\n  f();\n}\n`;
  const added = "// note\n".repeat(10);
  const space = workspace({ "store.js": body("save", "go()") + body("remove", "go()") });
  const prepend = () => space.write({ "store.js": added + space.read("store.js") });
  const [read, change] = edit("store.js", body("remove", "go()"), body("remove", "stop()"));
  const server = await mock(cast({ CHILD: [read, meanwhile(prepend, change), "Finished."], Go: [isolated, "Done."] }));
  const env = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: server.url };
  await gaffer(space, ["-p", "Go", "--permission-mode", "bypassPermissions"], { env });
  expect(space.read("store.js")).toBe(added + body("save", "go()") + body("remove", "stop()"));
  expect(worktreesOf(space)).toEqual([]);
});

test("the child sees and hands back exact bytes and modes, and /undo takes its work back", async () => {
  const space = workspace();
  addFilters(space);
  space.write({ "n.nb": "cell\nOUT 1\n", "run.sh": "echo\n", "key.txt": "k\n", "old/a.txt": "a\n" });
  space.commit();
  chmodSync(space.path("key.txt"), 0o600);
  const before = contentsOf(space.cwd);
  const { say } = await delegate(space, [bash("echo x | tee -a n.nb run.sh key.txt; rm -r old; echo f > old")]);
  const { "old/a.txt": _, ...kept } = before;
  const appended = Object.fromEntries(["n.nb", "run.sh", "key.txt"].map((name) => [name, `${before[name]}x\n`]));
  expect(contentsOf(space.cwd)).toEqual({ ...kept, ...appended, old: expect.stringMatching(/ f\n$/) });
  await say("/undo");
  expect(contentsOf(space.cwd)).toEqual(before);
});

test("what a child writes to an ignored file, or inside a submodule's folder, arrives", async () => {
  const library = workspace({ "lib.txt": "1" });
  const space = workspace({ ".gitignore": "out/\n" });
  space.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.cwd, "lib");
  space.commit();
  const turns = [
    write("out/report.md", "r"),
    write("lib/new.txt", "n"),
    bash("sh -c 'cd lib; echo s > by-script.txt'"),
  ];
  const { report } = await delegate(space, turns);
  expect(report).toContain("applied to the checkout");
  expect(["out/report.md", "lib/new.txt", "lib/by-script.txt", "lib/lib.txt"].map(space.read)).toEqual([
    "r",
    "n",
    "s\n",
    "1",
  ]);
});

test("a build cache, such as Cargo's, does not keep the worktree", async () => {
  const build = "mkdir -p target/debug; touch target/debug/app; echo new > a.txt";
  const space = workspace({ ".gitignore": "/target\n", "Cargo.toml": "", "build.sh": build });
  const { report } = await delegate(space, [bash("sh build.sh")]);
  expect(report).toContain("go with the worktree: target/");
  expect(space.read("a.txt")).toBe("new\n");
  expect(worktreesOf(space)).toEqual([]);
});

test("ignored output of its programs is named and kept, and dependencies are named", async () => {
  const build = "mkdir -p dist node_modules/x; echo built > dist/app.js; touch node_modules/x/y";
  const space = workspace({ ".gitignore": "dist\nnode_modules\n", "build.sh": build });
  const { report } = await delegate(space, [bash("sh build.sh")]);
  expect(report).toMatch(/git ignores them: dist\/app.js. They are kept in .*go with the worktree: node_modules\//);
  expect(readFileSync(join(worktreesOf(space)[0], "dist/app.js"), "utf8")).toBe("built\n");
});

test.each([
  ["the same line", { "a.txt": "mine\n" }, "echo x > a.txt"],
  ["a file that the child removed", { "a.txt": "mine\n" }, "rm a.txt"],
  ["an ignored file of the same name", { "local.cfg": "mine\n" }, "echo x > local.cfg"],
  ["a file where the child made a folder", { lib: "mine\n" }, "mkdir lib; touch lib/x"],
])("nothing is applied when the user wrote %s", async (_, mine, command) => {
  const space = workspace({ ".gitignore": "*.cfg\n", "a.txt": "a\n" });
  const { report } = await delegate(space, [meanwhile(() => space.write(mine), bash(`touch b.txt; ${command}`))]);
  expect(report).toContain("not applied, as it conflicts with other changes to");
  expect([space.read(Object.keys(mine)[0]), existsSync(space.path("b.txt"))]).toEqual(["mine\n", false]);
  expect(worktreesOf(space)).toHaveLength(1);
});

test.each([
  ["git checkout -qf HEAD~1", "a.txt, b.txt"],
  ["git checkout -- . && git clean -fdq", "a.txt, notes.md"],
])("a child's `%s` is not taken for its work", async (command, names) => {
  const space = workspace({ "a.txt": "a\n" });
  space.write({ "b.txt": "b\n" });
  space.commit();
  space.write({ "a.txt": "mine\n", "notes.md": "n" });
  const before = contentsOf(space.cwd);
  expect((await delegate(space, [bash(command)])).report).toContain(`and not its edits, changed ${names}.`);
  expect(contentsOf(space.cwd)).toEqual(before);
});

test.each([
  ["a commit that it left behind", "touch x; git add x; git commit -qm x; git checkout -q HEAD~1"],
  ["a repository of its own", "git init -q sub; touch sub/f"],
])("a worktree with %s is kept", async (_, command) => {
  const space = workspace();
  await delegate(space, [bash(command)]);
  expect(worktreesOf(space)).toHaveLength(1);
});

test("a child's script cannot bring in a file that the rules deny", async () => {
  const space = workspace({ "make.sh": "echo x > locked.txt" });
  const { report } = await delegate(space, [bash("sh make.sh")], { disallowedTools: ["Edit(locked.txt)"] });
  expect(report).toContain("not applied, as the rules forbid changing locked.txt");
  expect(existsSync(space.path("locked.txt"))).toBe(false);
});

test("a child in the shared checkout is undone with its turn, and the user's edit during it is not", async () => {
  const space = workspace({ "mine.txt": "old" });
  const child = [
    write("a.txt", "a"),
    meanwhile(() => space.write({ "mine.txt": "saved" }), write("b.txt", "b")),
    "Ok.",
  ];
  const { say, run } = await start(space, cast({ CHILD: child, Go: [call("Agent", { prompt: "CHILD" }), "Done."] }));
  expect((await run()).terminal.verification.changed_files).toEqual(["a.txt", "b.txt"]);
  await say("/undo");
  expect(space.git("status", "--porcelain")).toBe("M mine.txt");
});
