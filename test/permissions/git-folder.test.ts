import { symlinkSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { all, decisions, judgeIn, rules } from "./support.ts";

const RULES = {
  allow: ["Bash(git add:*)", "Bash(git status:*)", 'Bash(git commit -m "a b")', "Bash(git -C src fetch)"],
  ask: ["Bash(git tag:*)"],
  deny: ["Bash(git push:*)", "Bash(git -C src gc)", "Read(secrets/**)", "Read(src/key)"],
};

function project() {
  const files = ["src/a", "src/key", "src/deep/b", "my 폴더/c", "secrets/d", "bare/HEAD", "nested/e"];
  const space = workspace(Object.fromEntries(files.map((path) => [path, "x\n"])));
  space.git("init", "-q", "nested");
  symlinkSync(dirname(space.cwd), space.path("out"));
  symlinkSync("src/deep", space.path("link"));
  symlinkSync(".", space.path("here"));
  return space;
}

test.each(["default", "plan"])("in %s mode, -C into the workspace is judged as cd is", async (permissionMode) => {
  const space = project();
  const { ruling } = await judgeIn(space, rules(RULES, { permissionMode }));
  const judge = async (command) => {
    const { decision, rules } = await ruling("Bash", { command });
    return { decision, rules };
  };
  const folders = fc.constantFrom(
    `"${space.cwd}"`,
    ".",
    "src",
    "src/deep/..",
    "'my 폴더'",
    "link",
    "nested",
    "secrets",
    "new",
  );
  const commands = fc.constantFrom(
    ...[
      "status",
      "add a",
      "add key",
      "log -1",
      "--no-pager log",
      "diff",
      "show HEAD:./key",
      "grep x",
      "push",
      "tag v1",
    ],
    ...['commit -m "a b"', "commit -m c", "reset --hard", "config core.hooksPath x", "diff --no-index a /etc/hosts"],
  );
  const property = fc.asyncProperty(folders, commands, async (folder, command) => {
    expect(await judge(`git -C ${folder} ${command}`)).toEqual(await judge(`cd ${folder} && git ${command}`));
  });
  await fc.assert(property, { seed: 18, numRuns: 60 });
});

test("nothing else that moves git, or changes what it runs, gets past a rule", async () => {
  const space = project();
  const { bash, ruling } = await judgeIn(space, rules(RULES));
  const expected = {
    ...all("allow", [`git -C '${space.cwd}' add src/a`, "git -C src -C deep status", "cd src && git -C .. add src/a"]),
    ...all("allow", ["git --no-pager -C src log -1", "git -C src fetch", "timeout 5 git -C src add a"]),
    ...all("open", ["git -C .. add a", "git -C out add a", "git -C src -C ../.. add a", "git -C here/.. add a"]),
    ...all("open", ["git -C bare status", "git -C .git status", "git -C s*c add a", 'git -C "$(cat a)" add a']),
    ...all("open", ["git -C src -c core.fsmonitor=x status", "git -C src --git-dir=../bare status"]),
    ...all("open", ["git -C src --work-tree=/ add a", "git --exec-path=. -C src add a", "GIT_DIR=x git -C src add a"]),
    ...all("open", ["git -C /proc/self/cwd add a", "git -C src fetch --all", "env -C .. git -C . add a"]),
    ...all("ask", ["git -C src tag v1"]),
    ...all("deny", ["git -C src gc", "git -C src -C deep push", "git -C out push", "git -C src -C deep add ../key"]),
  };
  expect(await decisions(bash, expected)).toEqual(expected);
  expect((await ruling("Bash", { command: "git -C src merge x" })).rules).toEqual(["Bash(git merge *)"]);
});
