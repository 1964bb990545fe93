import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { diagnose } from "../../src/sdk/doctor/diagnose.ts";
import { gaffer } from "../support/cli.ts";
import { writeFiles } from "../support/workspace.ts";
import { ALL, folder, hook, markdown, said } from "./support.ts";

const examine = (space, options) => diagnose({ settingSources: ALL, ...options }, space.env, space.cwd);
const matching = (matcher) => ({ PreToolUse: [{ matcher, hooks: [{ type: "command", command: "exit 2" }] }] });

test("doctor lists each part with its scope, path and cost, runs nothing and shows no secret", async () => {
  const settings = {
    env: { MY_TOKEN: "s3cret-env" },
    providers: { mine: { headers: { "x-key": "s3cret-provider" } } },
    hooks: { ...hook("KEY=s3cret-hook touch ran s3cret-arg", "SessionStart"), ...hook("true") },
    permissions: { allow: ["Bash(curl -H 'Bearer s3cret-rule' s3cret-env"] },
  };
  const mcp = {
    db: { command: "touch", args: ["ran", "s3cret-args"], env: { A: "s3cret-server" } },
    web: { type: "http", url: "https://me:s3cret-url@example.invalid/s3cret-path", headers: { A: "s3cret-header" } },
  };
  const space = folder(
    {
      ".claude/settings.local.json": settings,
      ".mcp.json": mcp,
      ".claude/commands/go.md": "Now !`touch ran`",
      ".claude/agents/rev.md": markdown("description: Reviews \x1b[2J"),
      "CLAUDE.md": "Be brief.",
    },
    { ".claude/skills/hi/SKILL.md": markdown("description: Greets") },
  );
  const [json, text] = await Promise.all([["--json"], []].map((more) => gaffer(space, ["doctor", "--trust", ...more])));
  expect(json.json()).toMatchObject({
    skills: [
      { name: "hi", scope: "user", path: `${space.home}/.claude/skills/hi/SKILL.md`, tokens: 4, tokensOnUse: 2 },
      { name: "init-project", scope: "builtin", tokens: 0 },
      { name: "team", scope: "builtin", tokens: 0 },
    ],
    commands: [{ name: "go", scope: "project" }],
    agents: [{ name: "rev", scope: "project" }],
    hooks: [{ event: "SessionStart", scope: "local", active: true }, { event: "PreToolUse" }],
    mcpServers: [{ name: "db", path: space.path(".mcp.json") }, { target: "example.invalid" }],
    instructions: [{ path: space.path("CLAUDE.md"), tokens: 3 }],
    problems: [{ severity: "warning", message: expect.stringContaining("not a permission rule") }],
  });
  expect([json.code, text.code]).toEqual([0, 0]);
  expect(text.stdout).toMatch(/hi +4 \+ 2 tokens +user +~\/.claude\/skills\/hi\/SKILL.md/);
  expect(json.stdout + json.stderr + text.stdout + text.stderr).not.toContain("s3cret");
  expect(existsSync(space.path("ran"))).toBe(false);
});

test("in an untrusted folder, what waits for trust is listed as not in force", async () => {
  const space = folder({ ".claude/settings.json": { hooks: hook("true") }, ".mcp.json": { db: { command: "true" } } });
  const found = await examine(space);
  expect(found).toMatchObject({ trusted: false, hooks: [{ active: false }], mcpServers: [{ active: false }] });
  expect(found.problems.map(({ fix }) => fix)).toEqual(Array(2).fill(expect.stringContaining("gaffer trust")));
});

test("a file that would stop a session is an error, and the rest is still shown", async () => {
  const space = folder({ ".claude/settings.json": '{"env": {"A": s3cret}}', ".claude/commands/go.md": "Go." });
  const { code, json, stdout } = await gaffer(space, ["doctor", "--json"]);
  expect(code).toBe(2);
  expect(json()).toMatchObject({ commands: [{ name: "go" }], problems: [{ severity: "error" }] });
  expect(stdout).not.toContain("s3cret");
});

test.each([
  [{ ".claude/commands/open.md": "Open $1" }, "$1 is the second"],
  [{ ".claude/settings.json": { hooks: hook("cat $CLAUDE_TOOL_INPUT_FILE_PATH") } }, "which is never set"],
  [{ ".claude/settings.json": { hooks: hook('bash "$CLAUDE_PROJECT_DIR"/gone.sh') } }, "gone.sh, which does not exist"],
  [{ ".claude/settings.json": { hooks: hook("true", "Sometimes") } }, "never fires the event Sometimes"],
  [
    { ".claude/settings.json": { hooks: hook("~/.claude/hooks/gone.sh") } },
    "home/.claude/hooks/gone.sh, which does not",
  ],
  [{ ".claude/settings.json": { hooks: hook("no-such-program -r .cwd") } }, "no-such-program, which was not found"],
  [{ ".claude/settings.json": { hooks: hook("./a.sh") }, "a.sh": "exit 2\n" }, "not executable"],
  [{ ".claude/settings.json": { hooks: hook("sh ./a.sh") }, "a.sh": "exit 2\r\n" }, "Windows line ends"],
  [{ ".claude/settings.json": { hooks: hook("$CLAUDE_PROJECT_DIR/a.sh") }, "a.sh": "#!/bin/sh\n" }, "unquoted"],
  [{ ".claude/settings.json": { hooks: { Stop: [{ hooks: [{ command: "true" }] }] } } }, 'it has no "type"'],
  [{ ".claude/settings.json": { hooks: matching("Edit|bash") } }, "names bash, which matches no tool"],
  [{ ".claude/settings.json": { hooks: matching("TodoWrite") } }, "Gaffer has no tool TodoWrite"],
  [{ ".claude/settings.json": { permissions: { deny: ["bash(rm *)"] } } }, "Write Bash."],
  [{ ".claude/skills/a/SKILL.md": markdown("hooks:\n  Stop: 5") }, "hooks.Stop is skipped"],
  [{ ".claude/skills/stray.md": "Hi." }, "This is not a skill"],
  [{ ".mcp.json": { db: { command: "no-such-program" } } }, "program was not found"],
])("doctor finds the fault in %j, and gives a fix", async (files, expected) => {
  const { problems } = await examine(folder(files), { trust: true });
  expect(said(problems)).toContain(expected);
  expect(problems).toMatchObject([{ fix: expect.any(String) }]);
});

test("a sound set-up has no problems", async () => {
  const space = folder({
    ".claude/settings.json": { $schema: "x", hooks: hook('"$CLAUDE_PROJECT_DIR"/my\\ check.sh; ./check.sh') },
    ".claude/settings.local.json": { hooks: hook("./check.sh > /tmp/absent.log") },
    ".gaffer/settings.json": {
      hooks: { ...matching("Edit|MultiEdit"), ...hook('sh "$CLAUDE_PROJECT_DIR/plain.sh"', "Stop") },
    },
    "plain.sh": "exit 0\n",
    ".claude/commands/pair.md": "Move $0 to $1.",
    ".claude/commands/price.md": "It costs $1.50.\n```sh\necho $1\n```",
    "check.sh": "#!/bin/sh\n",
  });
  expect((await examine(space, { trust: true })).problems).toEqual([]);
});

test("doctor lists what a session would load: memory, and no import that a deny rule covers", async () => {
  const space = folder({
    "CLAUDE.md": "@.env @ok.md",
    ".env": "KEY=1",
    "ok.md": "Fine.",
    ".claude/settings.json": { permissions: { deny: ["Read(.env)"] } },
  });
  const notes = `.claude/projects/${space.cwd.replace(/[^a-zA-Z0-9]/g, "-")}/memory`;
  writeFiles(space.home, { [`${notes}/MEMORY.md`]: "An index." });
  expect((await gaffer(space, ["doctor", "--json"])).json()).toMatchObject({
    instructions: [{ path: space.path("CLAUDE.md") }, { path: space.path("ok.md") }],
    memory: [{ path: `${space.home}/${notes}`, notes: 1 }],
    problems: [{ message: expect.stringContaining("forbid reading") }],
  });
});

test.each([
  [{ env: { BASH_DEFAULT_TIMEOUT_MS: "5m" } }, "BASH_DEFAULT_TIMEOUT_MS must be"],
  [{ env: { GAFFER_USER_SHELL: "maybe" } }, "GAFFER_USER_SHELL must be"],
  [{ env: { CLAUDE_CODE_SHELL: "fish" } }, "CLAUDE_CODE_SHELL must"],
  [{ model: "nonsense" }, "no known provider"],
  [{ agent: "nobody" }, "nobody"],
])("%j, with which no session starts, is an error", async (settings, cause) => {
  const { problems } = await examine(folder({}), { settings });
  expect(problems).toMatchObject([{ severity: "error", message: expect.stringContaining(cause) }]);
});
