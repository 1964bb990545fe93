// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of the files under test
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSkills } from "../../src/features/skills/load.ts";
import { loadAgents } from "../../src/features/subagents/load-agents.ts";
import { writeFiles } from "../support/workspace.ts";
import { folder, hook, load, loadTrusted, markdown, said } from "./support.ts";

const commands = (config) => Object.fromEntries(config.mcpServers.map(({ name, server }) => [name, server.command]));
const servers = (command, names) => Object.fromEntries([...names].map((name) => [name, { command }]));

test("of servers with one name, the flag beats local, project and user", async () => {
  const space = folder({ ".mcp.json": { mcpServers: servers("project", "abc") } });
  const state = {
    mcpServers: servers("user", "abcd"),
    projects: { [space.cwd]: { mcpServers: servers("local", "ab") } },
  };
  writeFiles(space.home, { ".claude.json": state });
  const mcpConfig = [JSON.stringify({ mcpServers: servers("flag", "a") })];
  expect(commands(await loadTrusted(space, { mcpConfig }))).toEqual({ a: "flag", b: "local", c: "project", d: "user" });
  expect(commands(await load(space, { mcpConfig, strictMcpConfig: true }))).toEqual({ a: "flag" });
});

test("a map without its wrapper is read, and a bad server costs only itself", async () => {
  const map = { db: { command: "x" }, bad: { command: "x", args: [{}] }, none: {}, web: { url: "http://h" } };
  const { mcpServers, problems } = await loadTrusted(folder({ ".mcp.json": map }));
  expect(mcpServers.map(({ server }) => server)).toEqual([{ command: "x" }, { type: "http", url: "http://h" }]);
  expect(said(problems)).toMatch(/\(bad\).*args\[0\].*\n.*\(none\).*needs "command"/);
});

test("variables expand from the shell and the settings, and an unset one stays and is reported", async () => {
  const args = ["${HOME}", "${SET}", "${NO:-8}", "$SET", "${MISSING}", 5];
  const space = folder({
    ".mcp.json": { db: { command: "x", args } },
    ".claude/settings.json": { env: { SET: "$&" } },
  });
  const { mcpServers, problems } = await loadTrusted(space);
  expect(mcpServers[0].server.args).toEqual([space.home, "$&", "8", "$SET", "${MISSING}", "5"]);
  expect(said(problems)).toContain("as written: MISSING");
});

test("the approval keys choose among a project's servers", async () => {
  const space = folder({ ".mcp.json": servers("x", "abc") });
  const names = async (settings) => Object.keys(commands(await loadTrusted(space, { settings })));
  expect(await names({ disabledMcpjsonServers: ["b"] })).toEqual(["a", "c"]);
  expect(await names({ enableAllProjectMcpServers: false, enabledMcpjsonServers: ["b"] })).toEqual(["b"]);
  expect((await load(space, { settings: { disabledMcpjsonServers: [..."abc"] } })).withheld).toEqual([]);
});

const PLUGIN = {
  ".claude-plugin/plugin.json": {
    name: "pl",
    commands: ["./extra/one.md", "../outside.md"],
    hooks: "./hooks/hooks.json",
    lspServers: { go: { command: "${CLAUDE_PLUGIN_ROOT}/gopls", extensionToLanguage: { ".go": "go" } } },
  },
  "skills/hi/SKILL.md": "Hi.",
  "extra/one.md": "One.",
  "agents/rev.md": markdown("description: R\npermissionMode: bypassPermissions", "See ${CLAUDE_PLUGIN_ROOT}/x"),
  "hooks/hooks.json": { description: "Mine", hooks: hook("true") },
  ".mcp.json": { db: { command: "${CLAUDE_PLUGIN_ROOT}/db" } },
};

test.each(["installed", "in a local marketplace", "given by --plugin-dir"])(
  "a plugin %s brings all its parts",
  async (way) => {
    const space = folder();
    const market = join(space.root, "market");
    const root = join(market, "pl");
    writeFiles(root, PLUGIN);
    writeFiles(market, { ".claude-plugin/marketplace.json": { plugins: [{ name: "pl", source: "./pl" }] } });
    const enabledPlugins = { "pl@mk": true, "off@mk": false };
    const installed = { version: 2, plugins: { "pl@mk": [{ scope: "user", installPath: root }] } };
    if (way === "installed") writeFiles(space.home, { ".claude/plugins/installed_plugins.json": installed });
    const options = {
      installed: { settings: { enabledPlugins } },
      "in a local marketplace": {
        settings: { enabledPlugins, extraKnownMarketplaces: { mk: { source: { source: "directory", path: market } } } },
      },
      "given by --plugin-dir": { pluginDirs: [root] },
    }[way];
    const config = await load(space, options);
    expect(config.hooks).toMatchObject([{ scope: "plugin", hooks: hook("true"), plugin: { name: "pl", root } }]);
    expect(commands(config)).toEqual({ plugin_pl_db: `${root}/db` });
    expect(config.settings.lspServers.go.command).toBe(`${root}/gopls`);
    expect((await loadSkills(config)).skills.map(({ name }) => name)).toEqual(["pl:hi", "pl:one"]);
    const [agent] = (await loadAgents(config)).agents;
    expect([agent.name, agent.prompt, agent.permissionMode]).toEqual(["pl:rev", `See ${root}/x`, undefined]);
    expect(config.problems).toMatchObject([{ message: expect.stringContaining("outside.md") }]);
  },
);

test("a plugin that is enabled but missing is reported, and a missing --plugin-dir is an error", async () => {
  const space = folder({}, { ".claude/settings.json": { enabledPlugins: { "gone@mk": true } } });
  expect(said((await load(space)).problems)).toMatch(/settings.json \(enabledPlugins\).*gone@mk.*not installed/);
  await expect(load(space, { pluginDirs: ["none"] })).rejects.toThrow("--plugin-dir");
});
