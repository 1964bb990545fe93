import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { loadSkills } from "../../src/features/skills/load.ts";
import { findSkill } from "../../src/features/skills/skill.ts";
import { loadAgents } from "../../src/features/subagents/load-agents.ts";
import { folder, load, loadTrusted, markdown, said } from "./support.ts";

const agentsOf = async (space, options) => loadAgents(await loadTrusted(space), options);
const skillsOf = async (space, options) => loadSkills(await loadTrusted(space), options);

test.each([
  ["tools: Read, Agent(a, b)", { tools: ["Read", "Agent(a, b)"] }],
  ['tools: ["Read", "mcp__db__query"]', { tools: ["Read", "mcp__db__query"] }],
  ["tools: []", { tools: [] }],
  ["model: inherit", { tools: undefined, model: "inherit" }],
  ["maxTurns: 5\nskills: a, b\nbackground: yes", { maxTurns: 5, skills: ["a", "b"], background: true }],
  [
    "isolation: worktree\neffort: high\nomitClaudeMd: true",
    { isolation: "worktree", effort: "high", omitClaudeMd: true },
  ],
])("an agent with %j reads as its author meant", async (text, expected) => {
  const space = folder({ ".claude/agents/deep/file.md": markdown(`name: rev\ndescription: Use when: x\n${text}`) });
  const { agents, problems } = await agentsOf(space);
  expect(agents).toMatchObject([{ name: "rev", description: "Use when: x", prompt: "Body.", ...expected }]);
  expect(problems).toEqual([]);
});

test("a README is no agent, but under commands it is a command", async () => {
  const space = folder({ ".claude/agents/README.md": "# About", ".claude/commands/README.md": "# About" });
  expect(await agentsOf(space)).toEqual({ agents: [], problems: [], remarks: [] });
  expect((await skillsOf(space)).skills).toMatchObject([{ name: "README", description: "About" }]);
});

test("an agent whose tools cannot be read does not get them all", async () => {
  const { agents, problems } = await agentsOf(
    folder({ ".claude/agents/a.md": markdown("description: A\ntools:\n  read: true") }),
  );
  expect(agents).toEqual([]);
  expect(said(problems)).toContain("it would get every tool");
});

test("--agents beats the project's agent, which beats the user's", async () => {
  const files = (names) =>
    Object.fromEntries(names.map((name) => [`.claude/agents/${name}.md`, markdown("description: x")]));
  const space = folder(files(["a", "b"]), files(["a", "b", "c"]));
  const { agents } = await agentsOf(space, { agents: '{"a": {"description": "x", "prompt": "Given."}}' });
  expect(agents).toMatchObject([{ name: "a", prompt: "Given." }, { scope: "project" }, { scope: "user" }]);
});

test("the user's skill beats the project's, a skill beats a command, and all beat a built-in", async () => {
  const space = folder(
    {
      ".claude/skills/a/SKILL.md": "project",
      ".gaffer/skills/b/SKILL.md": "project",
      ".claude/commands/c.md": "command",
    },
    { ".claude/skills/a/SKILL.md": "user", ".claude/commands/b.md": "command" },
  );
  const builtinSkills = ["c", "d"].map((name) => ({ name, description: "", body: "built in" }));
  const { skills } = await skillsOf(space, { builtinSkills });
  expect(skills.map(({ body }) => body)).toEqual(["user", "project", "command", "built in"]);
});

test("a skill answers to its folder and its name, and a nested command to its path", async () => {
  const space = folder({
    ".claude/skills/pg/SKILL.md": markdown("name: Table Design\nallowed-tools: Read Bash(git log *)"),
    ".claude/commands/db/reset.md": markdown("allowed_tools:\n  - Edit\n  - Bash:*"),
    ".claude/commands/skill.md": "A command.",
    [`.claude/commands/${"배포".normalize("NFD")}.md`]: "Deploy.",
  });
  const { skills, problems } = await skillsOf(space);
  expect(skills.map(({ name }) => name)).toEqual(["pg", "db:reset", "skill", "배포"]);
  expect(findSkill(skills, "Table Design")).toBe(findSkill(skills, "pg"));
  expect(skills.slice(0, 2).map((skill) => skill.allowedTools)).toEqual([["Read", "Bash(git log *)"], ["Edit"]]);
  expect(said(problems)).toMatch(/reset.md.*"Bash:\*"/);
});

test("a link that loops and a file past the limit cost only themselves", async () => {
  const space = folder({ ".claude/commands/ok.md": "Fine.", ".claude/commands/huge.md": "x".repeat(2 ** 20 + 1) });
  symlinkSync(".", space.path(".claude/commands/loop"));
  const { skills, problems } = await skillsOf(space);
  expect(skills.map(({ name }) => name)).toEqual(["ok"]);
  expect(said(problems)).toMatch(/huge.md.*the limit is/);
});

test("a link to a file that is not the project's Markdown is followed only with trust", async () => {
  const space = folder({ ".claude/commands/ok.md": "Fine.", ".env": "KEY=1" }, { "shared/s/SKILL.md": "Shared." });
  symlinkSync(space.path(".env"), space.path(".claude/commands/env.md"));
  symlinkSync("ok.md", space.path(".claude/commands/alias.md"));
  symlinkSync(`${space.home}/shared`, space.path(".claude/skills"));
  const { skills, problems } = await loadSkills(await load(space));
  expect(skills.map(({ name }) => name)).toEqual(["alias", "ok"]);
  expect(problems).toHaveLength(2);
  expect((await skillsOf(space)).skills).toHaveLength(4);
});

test.each([
  ["a BOM and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
])("a skill saved with %s reads like a clean one", async (_, save) => {
  const space = folder({ ".claude/skills/a/SKILL.md": save(markdown("description: 표 설계", "One\ntwo")) });
  expect(await skillsOf(space)).toMatchObject({ skills: [{ description: "표 설계", body: "One\ntwo" }], problems: [] });
});
