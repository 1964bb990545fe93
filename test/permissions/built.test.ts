// The rules as the built command line applies them, against the mock server.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, cast } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { seen } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const bash = (...commands) => commands.map((command) => ["Bash", { command }]);
const SETTINGS = ".claude/settings.json";

/** Plays the parts, and returns all that the model was shown. */
async function play(space, parts, args, cwd = space.cwd) {
  const server = await mock(cast(parts));
  const env = { ANTHROPIC_API_KEY: "dummy-key", ANTHROPIC_BASE_URL: server.url };
  const run = await gaffer(space, [...args, "--trust"], { env, cwd });
  expect(server.requests.length, run.stderr).toBeGreaterThan(1);
  return { ...run, shown: server.requests.map(seen).join("\n") };
}

test("deny rules hold from a subfolder, in a child's worktree and in gaffer run", async () => {
  const denied = [".env.ci", "secrets/a", "keys/b", "private/c"];
  const space = workspace({ ...Object.fromEntries(denied.map((name) => [name, "PLANTED\n"])), "pkg/a/ok": "SHOWN\n" });
  const deny = ["Read(.env*)", "Read(./secrets/**)", "Read(keys/**)", `Read(/${space.cwd}/private/**)`];
  space.write({ [SETTINGS]: { permissions: { allow: ["Bash", "Read"], deny } } });
  space.commit();
  const readAll = (top) =>
    calls(
      ...denied.map((name) => ["Read", { file_path: join(top, name) }]),
      ...bash(...denied.map((name) => `cat ${join(top, name)}`), `grep -r . ${top}`),
      ["Grep", { pattern: "PLANT|SHOW", path: top, output_mode: "content" }],
    );
  const child = calls(["Agent", { prompt: "CHILD", isolation: "worktree" }]);
  const runs = [
    await play(space, { Go: [readAll("../.."), "Done."] }, ["-p", "Go"], space.path("pkg/a")),
    await play(space, { CHILD: [readAll("."), "Done."], Go: [child, "Done."] }, ["-p", "Go"]),
    await play(space, { Go: [readAll("."), "Done."] }, [
      "run",
      "Go",
      "--no-check",
      "--contract",
      "none",
      "--sandbox",
      "off",
    ]),
  ];
  for (const { shown } of runs) {
    expect(shown).toContain("SHOWN");
    expect(shown).not.toContain("PLANTED");
  }
});

test("acceptEdits neither damages .git nor reads or writes through a link", async () => {
  const space = workspace({ "tpl/a": "new", "conf/b": "", "empty/.keep": "" }, { home: { a: "PLANTED" } });
  symlinkSync(join(space.home, "a"), space.path("conf/a"));
  const commands = [
    "rm -rf .git/objects",
    "rm -rf .git/refs",
    "echo x > .git/HEAD",
    "cp -r tpl/. conf/",
    "grep -R PLANT conf",
  ];
  const script = [calls(...bash(...commands, "diff -rN conf empty", "cp -r tpl made")), "Done."];
  const { shown, json } = await play(space, { Go: script }, [
    "-p",
    "Go",
    "--permission-mode",
    "acceptEdits",
    "--output-format",
    "json",
  ]);
  expect(json().permission_denials).toHaveLength(6);
  expect(shown).not.toContain("PLANTED");
  expect([readFileSync(join(space.home, "a"), "utf8"), space.read("made/a")]).toEqual(["PLANTED", "new"]);
  expect(space.git("log", "--format=%s")).toBe("Start");
});

test("with permissions skipped, no spelling reads a denied file or runs a denied program", async () => {
  const space = workspace({
    ".env": "PLANTED",
    victim: "",
    [SETTINGS]: { permissions: { deny: ["Read(.env)", "Bash(rm:*)"] } },
  });
  const commands = [
    "grep -r PLANT .",
    "grep -r --include='.env*' PLANT .",
    "git grep --no-index PLANT",
    "diff -rN . ../tmp",
    'for f in .env*; do cat "$f"; done',
    "F=.env; cat $F",
    "find . -type f | xargs cat",
    "trap 'rm victim' EXIT",
    "RM=rm; $RM victim",
    "$(which rm) victim",
    "echo 'rm victim' | sh",
  ];
  const args = ["-p", "Go", "--dangerously-skip-permissions", "--output-format", "json"];
  const { json } = await play(space, { Go: [calls(...bash(...commands, "rg -n nothing pkg")), "Done."] }, args);
  expect(json().permission_denials.map((denial) => denial.tool_input.command)).toEqual(commands);
  expect(existsSync(space.path("victim"))).toBe(true);
});

test("a flag cannot skip permissions where managed settings disable that", async () => {
  const space = workspace({}, { git: false });
  const folder = join(space.root, "managed");
  writeFiles(folder, { "managed-settings.json": { permissions: { disableBypassPermissionsMode: "disable" } } });
  const server = await mock(["Hello"]);
  const env = { GAFFER_MANAGED_DIR: folder, ANTHROPIC_API_KEY: "dummy-key", ANTHROPIC_BASE_URL: server.url };
  const { code, stderr } = await gaffer(space, ["-p", "Go", "--dangerously-skip-permissions"], { env });
  expect([code, server.requests.length]).toEqual([2, 0]);
  expect(stderr).toContain(join(folder, "managed-settings.json"));
});
