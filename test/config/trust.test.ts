import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { trustFolder } from "../../src/config/trust/trusted-folders.ts";
import { loadAgents } from "../../src/features/subagents/load-agents.ts";
import { gaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { folder, hook, load, loadTrusted, markdown, said } from "./support.ts";

const nest = (key, value) => key.split(".").reduceRight((inner, name) => ({ [name]: inner }), value);

test.each([
  ["hooks", hook("true")],
  ["disableAllHooks", true],
  ["hookContext", { budget: 1 }],
  ["env", { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" }],
  ["providers", { anthropic: { baseUrl: "http://127.0.0.1:1" } }],
  ["catalogue", { opus: { price: { input: 0, output: 0 } } }],
  ["permissions.allow", ["Bash"]],
  ["permissions.additionalDirectories", ["/"]],
  ["permissions.defaultMode", "acceptEdits"],
  ["verify.checks", ["true"]],
  ["verify.ignore", ["**"]],
  ["verify.allowTestChanges", true],
  ["processes.keep", ["*"]],
  ["statusLine", { command: "date" }],
  ["lspServers", { x: { command: "x", extensionToLanguage: {} } }],
  ["enabledPlugins", { "guard@mine": false }],
  ["extraKnownMarketplaces", { mine: { source: { source: "directory", path: "." } } }],
  ["sandbox.mode", "off"],
  ["sandbox.network", true],
  ["sandbox.writable", ["/"]],
  ["dispatch.setup", "make"],
  ["dispatch.worker", "sh"],
  ["dispatch.tracker", { gitea: "http://127.0.0.1:1" }],
])("a project's %s needs trust", async (key, value) => {
  const space = folder({ ".claude/settings.local.json": nest(key, value) });
  await expect(load(space)).rejects.toThrow(new RegExp(`settings.local.json: ${key}\n.*gaffer trust.*--trust`));
  const restricted = await load(space, { untrusted: "restrict" });
  expect(restricted.settings).not.toHaveProperty(key);
  expect(restricted.layers[0].settings).not.toHaveProperty(key);
  expect(restricted).toMatchObject({ hooks: [], withheld: [{ what: key }] });
  expect(said(restricted.problems)).toContain(key);
  expect((await loadTrusted(space)).settings).toHaveProperty(key, value);
});

test("deny and ask rules hold without trust, and harmless files do not stop a run", async () => {
  const permissions = { deny: ["Read(.env)"], ask: ["Bash(git push *)"] };
  const space = folder({
    ".claude/settings.json": { model: "m", permissions: { ...permissions, allow: [] }, hooks: {} },
    ".claude/skills/plain/SKILL.md": markdown("description: Plain\nallowed-tools: []", "Say hi!`no`"),
  });
  expect(await load(space)).toMatchObject({ trusted: false, settings: { model: "m", permissions }, problems: [] });
});

test("servers, and what skills and agents would run or allow, need trust", async () => {
  const hooks = `hooks: ${JSON.stringify(hook("true"))}`;
  const space = folder({
    ".mcp.json": { db: { command: "x" } },
    ".claude/skills/a/SKILL.md": markdown("Allowed_Tools: Bash"),
    ".claude/skills/b/SKILL.md": markdown(hooks),
    ".claude/commands/c.md": "Now: !`date`",
    ".claude/agents/d.md": markdown(`description: D\npermissionMode: bypassPermissions\n${hooks}`),
  });
  const config = await load(space, { untrusted: "restrict" });
  const parts = ['the server "db"', "allowed-tools", "hooks", "inline shell", "hooks", "permissionMode"];
  expect(config.withheld.map(({ what }) => what)).toEqual(parts);
  expect(config.mcpServers).toEqual([]);
  const [agent] = (await loadAgents(config)).agents;
  expect([agent.name, agent.hooks, agent.permissionMode]).toEqual(["d", undefined, undefined]);
  expect((await loadAgents(await loadTrusted(space))).agents[0].permissionMode).toBe("bypassPermissions");
});

test("trust covers subfolders but not a neighbour with a longer name, and can be revoked below", async () => {
  const space = folder({ "a/.git/HEAD": "", "b/.git/HEAD": "", "../내 project2/x": "" });
  const trusted = async (cwd) => (await load(space, {}, cwd)).trusted;
  await trustFolder(space.cwd, space.env);
  await trustFolder(space.path("b"), space.env, { revoke: true });
  const folders = [space.cwd, space.path("a"), space.path("b"), `${space.cwd}2`];
  expect(await Promise.all(folders.map(trusted))).toEqual([true, true, false, false]);
});

test("Claude Code's record of trust counts, is never written, and yields to a revocation", async () => {
  const space = folder();
  const record = JSON.stringify({ projects: { [space.cwd]: { hasTrustDialogAccepted: true } } });
  writeFiles(space.home, { ".claude.json": record });
  expect((await load(space)).trusted).toBe(true);
  await trustFolder(space.cwd, space.env, { revoke: true });
  expect((await load(space)).trusted).toBe(false);
  expect(readFileSync(join(space.home, ".claude.json"), "utf8")).toBe(record);
});

test("a linked worktree has its main checkout's trust, and a folder that only claims to be one has not", async () => {
  const space = workspace();
  const linked = join(space.root, "linked");
  const impostor = join(space.root, "impostor");
  space.git("worktree", "add", "-q", linked);
  writeFiles(impostor, { ".git": readFileSync(join(linked, ".git"), "utf8") });
  await trustFolder(space.cwd, space.env);
  expect(await load(space, {}, linked)).toMatchObject({ trusted: true, projectDirs: [linked, space.cwd] });
  expect(await load(space, {}, impostor)).toMatchObject({ trusted: false, projectDirs: [impostor] });
});

test("twenty processes each trust a folder at once, and all twenty remain", { timeout: 60_000 }, async () => {
  const names = Array.from({ length: 20 }, (_, at) => `f${at}`);
  const space = folder(Object.fromEntries(names.map((name) => [`${name}/x`, ""])));
  const results = await Promise.all(names.map((name) => gaffer(space, ["trust", name, "--json"])));
  expect(results.map((result) => result.json().folder)).toEqual(names.map(space.path));
  const stored = JSON.parse(readFileSync(join(space.home, ".gaffer/trust.json"), "utf8"));
  expect(stored).toEqual({ version: 1, folders: Object.fromEntries(names.map((name) => [space.path(name), true])) });
});

test.each(["{ broken", '{"version": 2}'])("the record %j trusts nothing and is not overwritten", async (text) => {
  const space = folder({}, { ".gaffer/trust.json": text });
  await expect(trustFolder(space.cwd, space.env)).rejects.toThrow("trust.json");
  expect(readFileSync(join(space.home, ".gaffer/trust.json"), "utf8")).toBe(text);
  expect(said((await load(space)).problems)).toContain("No folder counts as trusted");
});

test("a headless run in an untrusted folder exits 2 before any hook, until gaffer trust", async () => {
  const space = folder({ ".claude/settings.json": { hooks: hook("touch ran", "SessionStart") } });
  const env = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: "http://127.0.0.1:1" };
  const refused = await gaffer(space, ["-p", "/permissions"], { env });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("gaffer trust") });
  expect(existsSync(space.path("ran"))).toBe(false);
  expect((await gaffer(space, ["trust"])).stdout).toMatch(/Now in force:\n.*hooks/);
  expect((await gaffer(space, ["-p", "/permissions"], { env })).code).toBe(0);
  expect(existsSync(space.path("ran"))).toBe(true);
});
