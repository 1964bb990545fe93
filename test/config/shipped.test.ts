// Files as people write and save them, through the built CLI and the built library.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { createSession, memoryStore } from "../../dist/lib/index.js";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { folder, hook, markdown } from "./support.ts";

const GUARDED = markdown(`description: Use when: a release is due
metadata:
  version: "1"
hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: echo NOT TODAY >&2; exit 2`);
const TOUCH = [call("Bash", { command: "touch made" }), "Done."];

const LIBRARY = `
  import { createSession } from ${JSON.stringify(new URL("../../dist/lib/index.js", import.meta.url).href)};
  const session = await createSession({ settingSources: ["user"], allowedTools: ["Bash"] });
  for await (const event of session.prompt("/guarded")) if (event.type === "notice") console.error(event.text);
  await session.close();`;

const BUILDS = {
  CLI: (space, env) => gaffer(space, ["-p", "/guarded", "--allowedTools", "Bash"], { env }),
  library: (space, env) =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", LIBRARY], {
      cwd: space.cwd,
      env: { ...space.env, ...env },
    }),
};

test.each(Object.keys(BUILDS))("a hook in a skill's front matter refuses a call, in the built %s", async (build) => {
  const space = folder({}, { ".claude/skills/guarded/SKILL.md": GUARDED });
  const server = await mock(TOUCH);
  const { stderr } = await BUILDS[build](space, server.env);
  expect(seen(server.requests[1])).toContain("NOT TODAY");
  expect(existsSync(space.path("made"))).toBe(false);
  expect(stderr).not.toContain("front matter");
});

test("so does a hook in an agent's front matter", async () => {
  const space = folder({}, { ".claude/agents/guarded.md": GUARDED });
  const server = await mock(TOUCH);
  await gaffer(space, ["-p", "Go", "--agent", "guarded", "--allowedTools", "Bash"], { env: server.env });
  expect(seen(server.requests[1])).toContain("NOT TODAY");
  expect(existsSync(space.path("made"))).toBe(false);
});

const EUC_KR = Buffer.from([0xbc, 0xba, 0xb0, 0xf8]);
const legacy = (text) => Buffer.concat([Buffer.from(text), EUC_KR]);
const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");

test("each file that is not Unicode is named and not sent, and files with a BOM are read", async () => {
  const garbled = {
    "CLAUDE.local.md": legacy("GARBLED "),
    "import.md": Buffer.from("GARBLED caf\xe9", "latin1"),
    ".claude/rules/old.md": legacy("GARBLED "),
    ".claude/rules/no-bom.md": Buffer.from("GARBLED", "utf16le"),
    ".claude/skills/old/SKILL.md": legacy(markdown("description: GARBLED")),
    ".claude/commands/older.md": legacy("GARBLED "),
    ".claude/agents/old.md": legacy(markdown("description: GARBLED")),
  };
  const space = folder({
    ...garbled,
    "CLAUDE.md": utf16("작은 끝\n@import.md"),
    ".claude/rules/big.md": utf16("큰 끝").swap16(),
    ".claude/skills/marked/SKILL.md": `\uFEFF${markdown("description: 표시 \uFFFD")}`,
  });
  const server = await mock(["Done."]);
  const { code, stderr } = await gaffer(space, ["-p", "Go"], { env: server.env });
  expect(code).toBe(0);
  for (const name of Object.keys(garbled)) expect(stderr).toContain(`${space.path(name)} is not UTF-8 text.`);
  const request = JSON.stringify(server.requests[0].body);
  expect(request).not.toContain("GARBLED");
  for (const text of ["작은 끝", "큰 끝", "표시 \uFFFD"]) expect(request).toContain(text);
});

test("settings or a system prompt that are not Unicode stop the start", async () => {
  const settings = Buffer.concat([legacy('{"permissions": {"deny": ["Read('), Buffer.from(')"]}}')]);
  const space = folder({ "settings.json": settings });
  for (const flag of ["--settings", "--system-prompt-file"]) {
    const { code, stderr } = await gaffer(space, ["-p", "Go", flag, "settings.json"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("settings.json is not UTF-8 text.")]);
  }
});

test("guards in front matter hold below a comment and under another name, also from the cache", async () => {
  const above = "<!-- Generated. -->\n\n";
  const space = folder(
    {},
    {
      ".claude/skills/deploy/SKILL.md": above + markdown("description: HIDDEN\ndisable-model-invocation: true"),
      ".claude/skills/notes/SKILL.md": above + markdown("description: LISTED"),
      ".claude/rules/tests.md": above + markdown("Paths: *.test.ts", "HIDDEN"),
      ".claude/agents/reader.md": above + markdown("description: Reads\nallowed-tools: Read, Skill"),
    },
  );
  const cache = join(space.home, ".gaffer/yaml-cache-v1.json");
  const server = await mock(() => "Done.");
  const start = () => gaffer(space, ["-p", "Go", "--agent", "reader"], { env: server.env });
  await start();
  expect(readFileSync(cache, "utf8")).toContain("LISTED");
  await start();
  writeFileSync(cache, "[[1, 2], null");
  await start();
  expect(server.requests).toHaveLength(3);
  for (const request of server.requests) {
    expect(request.tools.map(({ name }) => name)).not.toContain("Bash");
    expect(seen(request)).toContain("LISTED");
    expect(seen(request)).not.toContain("HIDDEN");
  }
});

test("with a store, neither front matter nor a plugin's data is written under GAFFER_HOME", async () => {
  const save = 'echo kept > "$CLAUDE_PLUGIN_DATA/note" && echo "$CLAUDE_PLUGIN_DATA" > data-folder';
  const space = folder(
    { "plugin/hooks/hooks.json": JSON.stringify({ hooks: hook(save, "SessionStart") }) },
    { ".claude/skills/notes/SKILL.md": markdown("description: LISTED"), ".gaffer/settings.json": "{}" },
  );
  const server = await mock(["Done."]);
  const session = await createSession({
    cwd: space.cwd,
    env: { ...space.env, ...server.env },
    settingSources: ["user"],
    pluginDirs: ["plugin"],
    store: memoryStore(),
  });
  for await (const _ of session.prompt("Go"));
  const data = readFileSync(space.path("data-folder"), "utf8").trim();
  expect(readdirSync(data)).toEqual(["note"]);
  await session.close();
  expect(seen(server.requests[0])).toContain("LISTED");
  expect(readdirSync(join(space.home, ".gaffer"))).toEqual(["settings.json"]);
  expect(existsSync(data)).toBe(false);
});

test("a board takes no issue whose front matter holds it back, however that is written", async () => {
  const space = workspace({
    "board/ready.md": markdown("title: Fix #12 now"),
    "board/comment.md": `<!-- template -->\n${markdown("status: draft")}`,
    "board/blocked.md": `\n<!-- template -->\n${markdown("blocked_by: comment")}`,
    "board/tight.md": markdown("status:draft"),
    "board/held.md": markdown("status: on hold"),
    "board/old.md": legacy(markdown("title: a")),
  });
  const server = await mock([]);
  const args = ["dispatch", "--board", "board", "--dry-run", "--sandbox", "off"];
  const { code, stdout, stderr } = await gaffer(space, args, { env: server.env });
  expect(code, stderr).toBe(0);
  expect(stdout).toContain("Fix #12 now");
  expect(stdout).toMatch(/blocked.*comment/);
  expect(stdout).not.toMatch(/^\W*(comment|tight|held|old)\b/m);
  expect(stderr).toMatch(/held\.md: Its status "on hold" is not known/);
  expect(stderr).toContain("old.md is not UTF-8 text.");
});
