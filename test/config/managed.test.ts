import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { allowsHooks, bypassDisabledBy, sandboxMode } from "../../src/config/managed/policy.ts";
import { serversOfAgent } from "../../src/config/mcp/load.ts";
import { loadSkills } from "../../src/features/skills/load.ts";
import { loadAgents } from "../../src/features/subagents/load-agents.ts";
import { checkAvailable } from "../../src/providers/names.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, seen } from "../support/session.ts";
import { writeFiles } from "../support/workspace.ts";
import { folder, hook, load, loadTrusted, markdown, said } from "./support.ts";

/** A workspace under a policy. `more` are further files of the administrator's. */
function managed(policy, { more = {}, files = {}, home = {} } = {}) {
  const space = folder(files, home);
  space.env.GAFFER_MANAGED_DIR = join(space.root, "managed");
  writeFiles(space.env.GAFFER_MANAGED_DIR, { "managed-settings.json": policy, ...more });
  return space;
}

test("the built CLI obeys managed rules, hooks and instructions, whatever its flags and the user's files say", async () => {
  const space = managed(
    { permissions: { deny: ["Bash(touch *)"] }, hooks: hook("echo ran > hooked", "SessionStart"), claudeMd: "INLINE" },
    {
      more: { "CLAUDE.md": "FROM THE FILE", "managed-settings.d/10-env.json": { env: { WHO: "managed" } } },
      home: { ".claude/settings.json": { disableAllHooks: true, hooks: hook("echo ran > users", "SessionStart") } },
    },
  );
  const server = await mock([
    call("Bash", { command: "touch made" }),
    call("Bash", { command: "echo who=$WHO" }),
    "Done.",
  ]);
  const args = ["-p", "Go", "--allowedTools", "Bash", "--settings", '{"env": {"WHO": "flag"}}'];
  await gaffer(space, args, { env: server.env });
  expect(["made", "hooked", "users"].filter((name) => existsSync(space.path(name)))).toEqual(["hooked"]);
  expect(seen(server.requests[2])).toMatch(/FROM THE FILE[\s\S]*INLINE[\s\S]*who=managed/);
});

test("a host that asks for no files and no instructions is under the policy too", async () => {
  const space = managed(
    { permissions: { deny: ["Bash"] } },
    { more: { "CLAUDE.md": "POLICY" }, files: { "CLAUDE.md": "OURS" } },
  );
  const { model, run } = await open(space, ["Done."], { instructions: false });
  await run();
  expect(model.requests[0].tools.map(({ name }) => name)).not.toContain("Bash");
  expect(seen(model.requests[0])).toContain("POLICY");
  expect(seen(model.requests[0])).not.toContain("OURS");
});

test("later drop-in files win, lists join, and hidden or other files are passed over", async () => {
  const more = {
    "managed-settings.d/20-b.json": { model: "b", permissions: { deny: ["Edit"] } },
    "managed-settings.d/10-a.json": { model: "a" },
    "managed-settings.d/.30.json": "broken",
    "managed-settings.d/40.json.bak": "broken",
  };
  const config = await load(managed({ model: "main", permissions: { deny: ["Bash"] } }, { more }));
  expect(config.managed).toEqual({ model: "b", permissions: { deny: ["Bash", "Edit"] } });
});

test.each([
  ["{", /managed-settings.json:1:2: Not valid JSON/],
  [{ permissions: { deny: ["Bash:*"] } }, /permissions.deny.*is not a permission rule/],
  [{ permissions: { deny: [7] } }, /permissions.deny\[0\]/],
  [{ permissions: { disableBypassPermissionsMode: "disabled" } }, /disableBypassPermissionsMode/],
  [{ permissions: [] }, /\(permissions\)/],
  [{ sandbox: { enabled: "true" } }, /sandbox/],
  [{ sandbox: { filesystem: { denyRead: [7] } } }, /sandbox/],
  [{ allowManagedHooksOnly: "yes" }, /allowManagedHooksOnly/],
  [{ deniedMcpServers: [{ name: "a" }] }, /deniedMcpServers/],
  [{ policyHelper: { path: "/bin/policy" } }, /policyHelper/],
])("the policy %j stops the start", async (policy, cause) => {
  await expect(load(managed(policy))).rejects.toThrow(cause);
});

test("a broken policy makes the built CLI exit 2 before any request, and doctor names it", async () => {
  const space = managed({}, { more: { "managed-mcp.json": "[" } });
  const server = await mock([]);
  for (const args of [["-p", "Go", "--setting-sources", "project"], ["doctor"]]) {
    const { code, stdout, stderr } = await gaffer(space, args, { env: server.env });
    expect([code, stdout + stderr]).toEqual([2, expect.stringContaining("managed-mcp.json")]);
  }
  expect(server.requests).toEqual([]);
});

test("every managed key that Gaffer does not enforce is named in a warning", async () => {
  const policy = {
    forceLoginOrgUUID: "x",
    fromTheFuture: 1,
    sandbox: { filesystem: { denyExec: [] } },
    spinnerTipsEnabled: false,
  };
  const warnings = said((await load(managed(policy))).problems);
  for (const key of ["forceLoginOrgUUID", "fromTheFuture", "sandbox.filesystem.denyExec"])
    expect(warnings).toContain(key);
  expect(warnings).not.toContain("spinner");
});

test("a misspelt restriction counts, and a policy that comes only with a login is named", async () => {
  const policy = { Permissions: { Deny: ["Bash"] }, sandbox: { Enabled: true, fileSystem: { deny_read: ["/a"] } } };
  const { settings } = await load(managed(policy));
  expect(settings).toEqual({ permissions: { deny: ["Bash"] }, sandbox: { mode: "on", unreadable: ["/a"] } });
  const { problems } = await load(folder({}, { ".claude/remote-settings.json": policy }));
  expect(said(problems)).toMatch(/remote-settings.json: Gaffer does not enforce/);
});

test("Claude Code's sandbox lists become Gaffer's", async () => {
  const sandbox = {
    enabled: true,
    filesystem: {
      denyRead: ["~/.aws/**", "./secrets/"],
      denyWrite: ["//etc"],
      allowWrite: ["out"],
      allowRead: ["/opt"],
    },
    credentials: { files: [{ path: "~/.kube", mode: "mask" }], envVars: [{ name: "NPM", mode: "deny" }] },
    network: { deniedDomains: ["a.example"] },
  };
  const space = managed({ sandbox });
  expect((await load(space)).managed.sandbox).toEqual({
    mode: "on",
    network: false,
    unreadable: ["~/.aws", space.path("secrets"), "./secrets", "~/.kube"],
    readOnly: ["/etc"],
    writable: [space.path("out")],
    readable: ["/opt"],
    unsetEnv: ["NPM"],
  });
});

test("no setting in any other scope loosens a managed lock", async () => {
  const policy = {
    permissions: { allow: ["Read"], deny: ["WebFetch"], disableBypassPermissionsMode: "disable" },
    allowManagedPermissionRulesOnly: true,
    allowManagedHooksOnly: true,
    allowManagedMcpServersOnly: true,
    allowedMcpServers: [],
    availableModels: ["haiku"],
    hooks: hook("managed"),
    env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" },
    sandbox: { enabled: true, network: { allowedDomains: [] }, filesystem: { allowManagedReadPathsOnly: true } },
  };
  const attempts = [
    { permissions: { allow: ["Bash"], defaultMode: "bypassPermissions", disableBypassPermissionsMode: false } },
    { allowManagedPermissionRulesOnly: false, allowManagedHooksOnly: false, allowManagedMcpServersOnly: false },
    { disableAllHooks: true },
    { hooks: hook("other"), statusLine: { command: "other" } },
    { allowedMcpServers: [{ serverName: "mine" }], availableModels: ["opus"] },
    { sandbox: { mode: "off", network: true, readable: ["~/.ssh"] } },
    { providers: { anthropic: { baseUrl: "http://127.0.0.1:2" } }, env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:2" } },
  ];
  const space = managed(policy, { files: { ".mcp.json": { mine: { command: "true" } } } });
  const scope = fc.subarray(attempts).map((chosen) => Object.assign({}, ...chosen));
  const property = fc.asyncProperty(scope, scope, scope, async (user, local, flags) => {
    writeFiles(space.home, { ".gaffer/settings.json": user });
    space.write({ ".claude/settings.local.json": local });
    const config = await loadTrusted(space, { settings: flags });
    const { permissions, sandbox, availableModels, env, providers, statusLine } = config.settings;
    expect(permissions).toEqual(policy.permissions);
    expect(config.layers.flatMap(({ settings }) => settings.permissions?.allow ?? [])).toEqual(["Read"]);
    expect(bypassDisabledBy(config)).toContain("managed-settings.json");
    expect(config.hooks.filter((source) => allowsHooks(config, source)).map(({ hooks }) => hooks)).toEqual([
      policy.hooks,
    ]);
    expect(config.mcpServers).toEqual([]);
    expect(sandbox).toEqual({ mode: "on", network: false, allowManagedReadPathsOnly: true });
    expect(() => sandboxMode(config, "off")).toThrow("require the sandbox");
    expect([availableModels, env, providers?.anthropic?.baseUrl, statusLine]).toEqual([
      ["haiku"],
      policy.env,
      undefined,
      undefined,
    ]);
  });
  await fc.assert(property, { numRuns: 25 });
});

const SERVERS = {
  local: { command: "run", args: ["-y", "server"] },
  remote: { url: "https://MCP.example.com./api?x=1" },
  port: { url: "https://mcp.example.com:8443/api" },
  trick: { url: "https://evil.test/a.example.com/" },
};

test.each([
  [{ allowedMcpServers: [{ serverName: "local" }, { serverName: "trick" }] }, ["local", "trick"]],
  [{ allowedMcpServers: [{ serverName: "trick" }, { serverUrl: "https://*.example.com/*" }] }, ["remote"]],
  [{ allowedMcpServers: [{ serverUrl: "*://mcp.example.com:*" }] }, ["remote", "port"]],
  [{ allowedMcpServers: [{ serverName: "local" }, { serverCommand: ["run", "server"] }] }, []],
  [
    { allowedMcpServers: [{ serverCommand: ["run", "-y", "server"] }], deniedMcpServers: [{ serverName: "local" }] },
    [],
  ],
  [{ deniedMcpServers: [{ serverUrl: "https://mcp.example.com" }] }, ["local", "trick"]],
])("under %j these servers start, from a flag or from an agent: %j", async (policy, names) => {
  const space = managed(policy);
  const config = await load(space, { mcpConfig: [SERVERS], strictMcpConfig: true });
  expect(config.mcpServers.map(({ name }) => name)).toEqual(names);
  expect(config.problems).toHaveLength(4 - names.length);
  const ofAgent = await serversOfAgent([SERVERS], { scope: "user", path: "agent.md" }, config, space.env);
  expect(ofAgent.map(({ name }) => name)).toEqual(names);
});

test("the servers of managed-mcp.json are the only ones", async () => {
  const space = managed({}, { more: { "managed-mcp.json": { mcpServers: { local: { command: "theirs" } } } } });
  const config = await load(space, { mcpConfig: [SERVERS] });
  expect(config.mcpServers).toMatchObject([{ name: "local", scope: "managed", server: { command: "theirs" } }]);
});

test("locked customisation comes only from the administrator and from plugins", async () => {
  const parts = (name) => ({
    [`.claude/commands/${name}.md`]: "Text.",
    [`.claude/agents/${name}.md`]: markdown("description: A"),
  });
  const space = managed(
    { strictPluginOnlyCustomization: true },
    {
      more: parts("theirs"),
      home: { ...parts("mine"), ".claude/settings.json": { hooks: hook("mine") } },
      files: { ".mcp.json": SERVERS, "plug/commands/one.md": "Text." },
    },
  );
  const config = await loadTrusted(space, { pluginDirs: ["plug"] });
  expect((await loadSkills(config)).skills.map(({ name }) => name)).toEqual(["theirs", "plug:one"]);
  expect((await loadAgents(config)).agents.map(({ name }) => name)).toEqual(["theirs"]);
  expect([config.mcpServers, config.hooks.filter((source) => allowsHooks(config, source))]).toEqual([[], []]);
  await expect(load(managed({ disableSideloadFlags: true }), { pluginDirs: ["."] })).rejects.toThrow(
    "forbid --plugin-dir",
  );
});

test("only the plugin that the administrator switched on has managed hooks, not another of its name", async () => {
  const plugin = (place, command) => ({ [`${place}/guard/hooks/hooks.json`]: { hooks: hook(command) } });
  const files = {
    "market/.claude-plugin/marketplace.json": { plugins: [{ name: "guard", source: "./guard" }] },
    ...plugin("market", "theirs"),
    ...plugin("mine", "mine"),
  };
  const policy = {
    allowManagedHooksOnly: true,
    enabledPlugins: { "guard@market": true },
    extraKnownMarketplaces: { market: { source: { source: "directory", path: "market" } } },
  };
  const config = await load(managed(policy, { files }), { pluginDirs: ["mine/guard"] });
  expect(config.hooks.filter((source) => allowsHooks(config, source)).map(({ hooks }) => hooks)).toEqual([
    hook("theirs"),
  ]);
});

test("disableSkillShellExecution keeps a skill's commands from running", async () => {
  const space = managed({ disableSkillShellExecution: true }, { home: { ".claude/commands/a.md": "!`touch made`" } });
  const { run } = await open(space, ["Done."], { settingSources: ["user"], allowedTools: ["Bash"] });
  expect((await run("/a")).notices.join()).toContain("disableSkillShellExecution");
  expect(existsSync(space.path("made"))).toBe(false);
});

test("availableModels admits a family, a version or an id, and nothing else", async () => {
  const check = (entry, id) => () => checkAvailable(...id.split("/"), [entry], {});
  expect(check("sonnet", "anthropic/claude-sonnet-4-5")).not.toThrow();
  expect(check("claude-sonnet-4-5", "anthropic/claude-sonnet-4-5-20250929")).not.toThrow();
  expect(check("ollama/qwen", "ollama/qwen")).not.toThrow();
  expect(check("sonnet", "anthropic/claude-opus-4-5")).toThrow("does not allow");
  expect(check("sonnet", "openrouter/claude-sonnet-4-5")).toThrow("does not allow");

  const server = await mock([]);
  const { code, stderr } = await gaffer(managed({ availableModels: ["haiku"] }), ["-p", "Go", "--model", "opus"], {
    env: server.env,
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining("availableModels does not allow")]);
});
