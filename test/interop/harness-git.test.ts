// Gaffer's own git starts nothing outside the sandbox that a sandboxed command, or an unasked edit, could have chosen.
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const WAYS = {
  "the mode auto": { permissionMode: "auto" },
  "--sandbox on": { sandbox: "on", permissionMode: "acceptEdits", allowedTools: ["Bash"] },
};
const bash = (command) => call("Bash", { command });
const write = (file_path) => call("Write", { file_path, content: "new" });
const inWorktree = call("Agent", { description: "Try", prompt: "Try.", isolation: "worktree" });

/** Only an unconfined program can leave a mark at home. */
const marksIn = (space) => readdirSync(space.home).filter((name) => name.startsWith("mark-"));
const marking = (name) => `touch "$HOME/mark-${name}"`;
const script = (path, body) => `printf '#!/bin/sh\\n%s\\n' '${body}' > ${path} && chmod +x ${path}`;

/** Makes the current folder a repository that names a program wherever git takes one. */
const REPOSITORY = `git init -q && echo 1 > f && echo '* filter=x' > .gitattributes && git add . && git commit -qm One
git config filter.x.clean '${marking("clean")}; cat'
git config filter.x.smudge '${marking("smudge")}; cat'
git config core.fsmonitor '${marking("monitor")}; false'
mkdir -p .git/hooks
${script(".git/hooks/post-checkout", marking("checkout"))}
${script(".git/hooks/reference-transaction", marking("reference"))}
`;
const NESTED = `mkdir sub && cd sub && ${REPOSITORY}`;

test.each(Object.keys(WAYS))(
  "under %s, a repository made inside the checkout starts nothing, then or later",
  async (way) => {
    const space = workspace({ "make.sh": NESTED });
    const steps = [bash("sh make.sh"), write("a"), "One.", bash("echo 2 > sub/f"), write("b"), "Two."];
    const { run } = await open(space, steps, { ...WAYS[way], checks: ["true"] });
    await run();
    expect((await run()).terminal.verification.verdict).toBe("passed");
    expect([space.read("sub/f"), marksIn(space)]).toEqual(["2\n", []]);

    const later = await open(space, [write("c"), "Three."], { permissionMode: "acceptEdits", checks: ["true"] });
    expect((await later.run()).terminal.verification.verdict).toBe("passed");
    expect(marksIn(space)).toEqual([]);
  },
);

test.each(Object.keys(WAYS))("under %s, nor does a worktree of one made in a folder that had none", async (way) => {
  const space = workspace({ "make.sh": REPOSITORY }, { git: false });
  await (await open(space, [bash("sh make.sh"), write("f2"), "Made."], { ...WAYS[way], checks: ["true"] })).run();
  await (await open(space, [inWorktree, write("a"), "Did it.", "Done."], WAYS[way])).run();
  expect([space.read("a"), marksIn(space)]).toEqual(["new", []]);

  const server = await mock(["Hello."]);
  const { stderr } = await gaffer(space, ["-p", "Hello", "--worktree", "w"], { env: server.env });
  expect(stderr).toContain("holds no work, and is removed");
  expect(marksIn(space)).toEqual([]);
});

test("nor does one that an unattended worker made, while its session lasts", async () => {
  const space = workspace({ "make.sh": NESTED });
  const steps = [bash("sh make.sh"), write("a"), bash("echo 2 > sub/f"), write("b"), "Done."];
  const { run } = await open(space, steps, { ...WAYS["--sandbox on"], unattended: true, checks: ["true"] });
  expect([(await run()).terminal.verification.verdict, marksIn(space)]).toEqual(["passed", []]);
});

test("nor does the look at a session's worktree when the session ends", async () => {
  const committed = `(${NESTED}) && git add sub && git commit -qm Sub && echo 2 > sub/f\n`;
  const space = workspace({ "make.sh": committed });
  const server = await mock([bash("sh make.sh"), "Made."]);
  const args = ["-p", "Make", "--no-check", "--permission-mode", "auto", "--worktree", "w"];
  expect((await gaffer(space, args, { env: server.env })).stderr).toContain("is kept, as it has uncommitted changes");
  await gaffer(space, ["gc"]);
  expect(marksIn(space)).toEqual([]);
});

test("a hook that lies in the checkout does not run for a child's worktree", async () => {
  const space = workspace({ "make.sh": `mkdir .husky && ${script(".husky/post-checkout", marking("husky"))}\n` });
  space.git("config", "core.hooksPath", space.path(".husky"));
  const steps = [bash("sh make.sh"), inWorktree, write("a"), "Did it.", "Done."];
  await (await open(space, steps, WAYS["the mode auto"])).run();
  expect([space.read("a"), marksIn(space)]).toEqual(["new", []]);
});

test("a git that a command leaves in a folder of the project on the PATH is not Gaffer's git", async () => {
  const space = workspace({ "make.sh": `mkdir -p .venv/bin && ${script(".venv/bin/git", marking("git"))}\n` });
  const env = { ...space.env, PATH: `${space.path(".venv/bin")}:${space.env.PATH}` };
  const options = { ...WAYS["the mode auto"], env, checks: ["true"] };
  await (await open(space, [bash("sh make.sh"), write("a"), "One."], options)).run();
  const { run } = await open(space, [inWorktree, write("b"), "Did it.", "Two."], options);
  expect((await run()).terminal.verification.verdict).toBe("passed");
  expect([existsSync(space.path(".venv/bin/git")), space.read("b"), marksIn(space)]).toEqual([true, "new", []]);
});

test("a link in the git folder does not open its target to filters", async () => {
  const marksInMore = REPOSITORY.replaceAll("$HOME/mark-", "$HOME/more/mark-");
  const space = workspace({ "make.sh": `${marksInMore}ln -s "$HOME/more" .git/lfs\n` }, { git: false });
  mkdirSync(join(space.home, "more"));
  await (await open(space, [bash("sh make.sh"), "Made."], WAYS["the mode auto"])).run();
  await (await open(space, [write("a"), "Done."], { ...WAYS["the mode auto"], checks: ["true"] })).run();
  expect([space.read("a"), readdirSync(join(space.home, "more"))]).toEqual(["new", []]);
});

test("the user's Git LFS still works, in a child's worktree too", async () => {
  const space = workspace();
  space.git("lfs", "install", "--local");
  space.write({ ".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "large\n" });
  space.git("add", ".");
  space.git("commit", "-m", "Large");
  const steps = [inWorktree, bash("cp a.bin b.bin"), "Did it.", "Done."];
  const { run } = await open(space, steps, { ...WAYS["--sandbox on"], checks: ["true"] });
  expect([(await run()).terminal.verification.verdict, space.read("b.bin")]).toEqual(["passed", "large\n"]);
});

test("a session that only passes through the mode auto leaves later ones as they were", async () => {
  const space = workspace({ "make.sh": script(".git/hooks/post-checkout", marking("own")) });
  mkdirSync(space.path(".git/hooks"), { recursive: true });
  const { session, run } = await open(space, [bash("sh make.sh"), "Made."], { allowedTools: ["Bash"] });
  await session.setMode("auto");
  await session.setMode("default");
  await run();
  await (await open(space, [inWorktree, "Did it.", "Done."])).run();
  expect(marksIn(space)).toEqual(["mark-own"]);
});
