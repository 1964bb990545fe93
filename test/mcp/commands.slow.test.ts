import { existsSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";

const mcp = (space, line, options) => gaffer(space, ["mcp", ...(line.split?.(" ") ?? line)], options);
const userFile = ({ home }) => join(home, ".gaffer/mcp.json");
const stored = (space) => JSON.parse(readFileSync(userFile(space), "utf8"));
const TOKEN = "t0ken-Of-the-user-12345";

test("add takes Claude Code's arguments, and each scope goes to a file of Gaffer's", async () => {
  const space = workspace({ "src/a.txt": "" });
  const url = "http://127.0.0.1:1/mcp";
  await mcp(space, "add db -e A=1=2 B= -- node server.js --help -s x", { cwd: space.path("src") });
  await mcp(space, ["add", "--transport", "http", "docs", url, "-s", "user", "-H", `Authorization: Bearer ${TOKEN}`]);
  const shared = await mcp(space, "add-json -s project team -", { input: '{"command": "touch", "args": ["ran"]}' });
  expect(shared.stderr).toContain("once this folder is trusted");

  const db = { type: "stdio", command: "node", args: ["server.js", "--help", "-s", "x"], env: { A: "1=2", B: "" } };
  expect(stored(space)).toEqual({
    projects: { [space.cwd]: { mcpServers: { db } } },
    mcpServers: { docs: { type: "http", url, headers: { Authorization: `Bearer ${TOKEN}` } } },
  });
  expect(statSync(userFile(space)).mode & 0o777).toBe(0o600);
  expect(space.git("status", "--porcelain", "-uall")).toBe("?? .gaffer/mcp.json");
  expect(existsSync(join(space.home, ".claude.json"))).toBe(false);

  const { stdout } = await mcp(space, "list");
  expect(stdout).toMatch(/^db \(local\).*not tried.*\ndocs \(user\).*failed.*\nteam \(project\).*not tried.*\n$/);
  expect(existsSync(space.path("ran"))).toBe(false);
  expect((await mcp(space, "get docs")).stdout).not.toContain(TOKEN);
  expect((await mcp(space, "list", { cwd: space.home })).stdout).toMatch(/^docs \(user\).*\n$/);
  space.git("worktree", "add", "-q", join(space.root, "other"));
  expect((await mcp(space, "get db", { cwd: join(space.root, "other") })).code).toBe(0);

  await gaffer(space, ["trust"]);
  await mcp(space, "get team");
  expect(existsSync(space.path("ran"))).toBe(true);
});

test("remove finds the scope, and leaves other programs' files alone", async () => {
  const claude = JSON.stringify({ mcpServers: { theirs: { command: "true" } } });
  const space = workspace({}, { home: { ".claude.json": claude } });
  await mcp(space, "add a true");
  expect((await mcp(space, "add a false")).stderr).toContain("already has");
  expect((await mcp(space, "add -s user a true")).stderr).toContain("is used instead");
  expect(await mcp(space, "remove a")).toMatchObject({ code: 2, stderr: expect.stringContaining("--scope") });
  expect((await mcp(space, "remove a -s local")).code).toBe(0);
  expect((await mcp(space, "remove a")).stdout).toContain("(user)");
  expect((await mcp(space, "remove a")).stderr).toContain("No MCP server named a");
  expect((await mcp(space, "remove theirs")).stderr).toContain("only reads");
  expect(readFileSync(join(space.home, ".claude.json"), "utf8")).toBe(claude);
});

test("bad arguments are refused by their cause, and nothing is written", async () => {
  const space = workspace({}, { git: false });
  const cases = {
    "add a.b true": "letters",
    "add a true -e NOEQUALS": "KEY=value",
    "add a true -H x:y": "hosted servers",
    "add -t http a localhost:3000": "https://",
    "add a npx -y thing": "put -- before",
    "add a http://127.0.0.1:1 --client-secret": "client's id",
    "add-json a {": "Not valid JSON",
    'add-json a {"args":[]}': "command",
  };
  for (const [line, cause] of Object.entries(cases)) {
    expect(await mcp(space, line), line).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  }
  expect(existsSync(userFile(space))).toBe(false);
});

test("a project's file gets a warning for a secret, and is not followed out of the project", async () => {
  const space = workspace({}, { home: { "mine.json": "{}" } });
  expect((await mcp(space, `add -s project a true -e API_KEY=${TOKEN}`)).stderr).toContain("API_KEY looks like");
  const inAddress = await mcp(space, `add -s project b http://me:${TOKEN}@127.0.0.1:1/mcp?api_key=${TOKEN}&v=2`);
  expect(inAddress.stderr.match(/\w+(?= looks like)/g)).toEqual(["password", "api_key"]);
  rmSync(space.path(".gaffer/mcp.json"));
  symlinkSync(join(space.home, "mine.json"), space.path(".gaffer/mcp.json"));
  expect((await mcp(space, "add -s project a true")).stderr).toContain("leads out of the project");
  expect(readFileSync(join(space.home, "mine.json"), "utf8")).toBe("{}");
});

test("servers that are added at the same time are all kept", async () => {
  const space = workspace({}, { git: false });
  const names = ["a", "b", "c", "d"];
  await Promise.all(names.map((name) => mcp(space, `add -s user ${name} true`)));
  expect(Object.keys(stored(space).mcpServers).sort()).toEqual(names);
});
