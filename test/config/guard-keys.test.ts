// A key that holds something back either counts, or its file is not used.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { folderTracker } from "../../src/dispatch/trackers/folder.ts";
import { parseIssueFile } from "../../src/dispatch/trackers/issue-file.ts";
import { loadInstructions } from "../../src/features/instructions/load.ts";
import { loadSkills } from "../../src/features/skills/load.ts";
import { loadAgents } from "../../src/features/subagents/load-agents.ts";
import { folder, load, markdown, said } from "./support.ts";

const issue = (frontMatter) => parseIssueFile(markdown(frontMatter));

test.each([
  ["blocked_by: 007", ["007"]],
  ["blocked_by: 1.10, 1e3", ["1.10", "1e3"]],
  ["blocked_by: #3", ["3"]],
  ["blocked_by: #3 #4", ["3", "4"]],
  ["blocked_by: [#3, #4] # later", ["3", "4"]],
  ["Blocked by:\n  - #3\n\n  - #setup", ["3", "setup"]],
  ["title: a: b\nblockd_by:#3", ["3"]],
  ["description: Use when: x\ndepends-on: [[a]]", ["a"]],
  ["blocked_by:", []],
])("the blockers of %j are %j", async (frontMatter, ids) => {
  expect((await issue(frontMatter)).blockedBy).toEqual(ids);
});

test.each(["status = draft", "status draft", "status: wip", "status: draft\nStatus: open", "status: [draft"])(
  "an issue with %j is refused",
  (line) => expect(issue(`title: A\n${line}`)).rejects.toThrow(/status|Line 3/i),
);

test("however a draft is written, it is never open", async () => {
  const text = fc
    .record({
      above: fc.constantFrom("", "\n", "<!-- a -->\n", "<!--\n---\n-->\n\n", "# Title\n"),
      before: fc.constantFrom("", "title: A\n", "title: a: b\n", "description: a\n", "description: a: b\n", "x: [\n"),
      key: fc.constantFrom("status", "Status", "STATUS", "staus", "statsu", "state", '"status"'),
      colon: fc.constantFrom(": ", ":", " : ", ":\t", ":\u00a0", " = ", "：", ":\n  "),
      value: fc.constantFrom("draft", "Draft", '"draft"', "draft # for now", "[draft]", "draft ", "drafts"),
    })
    .map(({ above, before, key, colon, value }) => above + markdown(before + key + colon + value));
  const property = fc.asyncProperty(text, async (file) => {
    const result = await parseIssueFile(file).catch((error) => error.name);
    expect(result.state ?? result).toMatch(/^(draft|Error)$/);
  });
  await fc.assert(property, { numRuns: 500 });
});

test("an agent's tools are limited by any spelling, and an unreadable limit costs the agent", async () => {
  const files = {
    "allowed-tools": "allowed-tools: [Read, Agent(a, b)]",
    cased: "Tools: Read, Agent(a, b)",
    singular: "tool: Read Agent(a, b)",
    tight: "tools:Read, Agent(a, b)",
    denying: "disalowedTools:\n  - Bash(echo a: b)",
    both: "tools: Read, Bash\nallowed-tools: Read",
    broken: "disallowedTools: [Bash",
    nested: "disallowedTools:\n  Bash: true",
    twice: "disallowedTools: Bash\ndisallowed_tools: Edit",
  };
  const home = Object.entries(files).map(([name, line]) => [
    `.claude/agents/${name}.md`,
    markdown(`description: Use when: needed\n${line}`),
  ]);
  const { agents, problems } = await loadAgents(await load(folder({}, Object.fromEntries(home))));
  const limited = ["Read", "Agent(a, b)"];
  expect(Object.fromEntries(agents.map((agent) => [agent.name, agent.tools ?? agent.disallowedTools]))).toEqual({
    "allowed-tools": limited,
    cased: limited,
    singular: limited,
    tight: limited,
    denying: ["Bash(echo a: b)"],
  });
  for (const name of ["both", "broken", "nested", "twice"])
    expect(said(problems)).toMatch(RegExp(`${name}.md: .*skipped`, "i"));
});

test("a skill that may be the user's alone is never the model's", async () => {
  const lines = [
    "disable-model-invocation:true",
    "Disable Model Invocation: yes",
    "disable-model-invokation: true",
    "disable-model-invocation: ture",
    "disable-model-invocation = true",
    "hooks:\n  PreToolUse: [",
  ];
  const home = lines.map((line, index) => [`.claude/commands/${index}.md`, markdown(`description: A\n${line}`)]);
  home.push([".claude/commands/unclosed.md", "---\ndisable-model-invocation: true\nBody."]);
  const { skills } = await loadSkills(await load(folder({}, Object.fromEntries(home))));
  expect(skills.map(({ name, modelInvocable }) => [name, modelInvocable])).toEqual(
    [0, 1, 2, 3].map((n) => [`${n}`, false]),
  );
});

test.each(["<!-- --- -->\n---\nhooks: {Stop: []}\n---\n", '---\n"\\x68ooks": {Stop: []}\n---\n'])(
  "the hooks of %j need trust",
  (text) => expect(load(folder({ ".claude/commands/a.md": text }))).rejects.toThrow(/a\.md: hooks/),
);

test("a bug of ours while a file is read is never reported as the file's fault", async () => {
  const loaders = {
    ".claude/settings.json": (space) => load(space),
    ".claude/skills/a/SKILL.md": async (space) => loadSkills(await load(space)),
    "CLAUDE.md": async (space) => loadInstructions(await load(space), space.cwd, space.env),
    "issue.md": (space) => folderTracker(space.cwd, () => {}).ready(),
  };
  vi.spyOn(TextDecoder.prototype, "decode").mockImplementation(() => {
    throw new TypeError("e is not a function");
  });
  try {
    for (const [name, read] of Object.entries(loaders)) {
      await expect(read(folder({ [name]: "{}" })), name).rejects.toThrow(
        /^This is a bug in Gaffer.*e is not a function$/,
      );
    }
  } finally {
    vi.restoreAllMocks();
  }
});

test.each(["title: A", 'title: "A"', "description: a\n  goes on", "priority: 1", "labels: [a]"])(
  "a guard that is indented below %j counts",
  async (above) => expect((await issue(`${above}\n  status: draft`)).state).toBe("draft"),
);

test.each(["metadata:", "metadata: # notes", "description: |"])(
  "a key that is nested in %j is no guard",
  async (above) => {
    expect((await issue(`title: a: b\n${above}\n  status: draft`)).state).toBe("open");
  },
);
