// The built CLI against a mock server: what each way of running Gaffer makes of a model that stumbles.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { envAt } from "../providers/wires.ts";
import { cast, lastSeenBy, requestsOf } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const FREE = "--dangerously-skip-permissions";
const MISSING = call("Read", { file_path: "missing.txt" });
const AS_TEXT = "<tool_call><function=Bash><parameter=command>touch made</parameter></function></tool_call>";
const STUMBLES = [
  ["repeating", MISSING, 6, "kept repeating itself"],
  ["no_answer", "", 3, "was empty"],
  ["no_answer", AS_TEXT, 3, "tool call as text"],
];

test.each(STUMBLES)("-p ends as %s with exit code 1: %#", async (reason, turn, requests, words) => {
  const space = workspace();
  const server = await mock(() => turn);
  const args = ["-p", "Go", FREE, "--model", "openai-chat/local", "--output-format", "json"];
  const run = await gaffer(space, args, { env: envAt(server.url) });
  expect(run.json()).toMatchObject({
    is_error: true,
    subtype: "error_during_execution",
    terminal_reason: reason,
    result: expect.stringContaining(words),
  });
  expect([run.code, server.requests.length, existsSync(space.path("made"))]).toEqual([1, requests, false]);
});

test.each(STUMBLES)("%s uses up an attempt of unattended work: %#", async (_, turn, requests, words) => {
  const server = await mock(() => turn);
  const flags = ["--check", "true", "--sandbox", "off", "--attempts", "2", "--retry-delay", "0", "--json"];
  const run = await gaffer(workspace(), ["run", "Add a file", ...flags], { env: server.env });
  expect(run.json()).toMatchObject({ outcome: "error", attempts: 2, reason: expect.stringContaining(words) });
  expect([run.code, server.requests.length]).toEqual([1, 2 * requests]);
});

test.each([
  ["director's worker", "/vibe Go", call("vibe_spawn", { brief: "JOB" })],
  ["teammate", "Go", call("Agent", { prompt: "JOB", name: "ann" })],
])("a %s that repeats itself is stopped, and its parent may wait in silence", async (_, prompt, start) => {
  const waitForReport = (request) => (JSON.stringify(request.messages).includes("did not finish") ? "It failed." : "");
  const server = await mock(cast({ Go: [start, waitForReport], JOB: [MISSING] }));
  const run = await gaffer(workspace(), ["-p", prompt, FREE], { env: server.env });
  expect(run.stdout).toContain("It failed.");
  expect(lastSeenBy(server, "Go")).toContain("It did not finish (repeating).");
  expect(lastSeenBy(server, "Go")).not.toContain("had no text");
  expect(requestsOf(server, "JOB")).toHaveLength(6);
});

test.each(["anthropic/claude-sonnet-4-5", "openai/gpt-5", "openai-chat/local", "google/gemini-2.5-pro"])(
  "on %s, calls that nearly fit run, and the history stays valid",
  async (model) => {
    const space = workspace({ "a.txt": "a a\n" });
    const server = await mock([
      call("functions.Read", { file_path: "a.txt", offset: "1", limit: "", encoding: "" }),
      "",
      call("edit", { file_path: "a.txt", old_string: "a", new_string: "1", replace_all: "true" }),
      call("grep", { pattern: "1", path: "", glob: "", type: "", output_mode: "", "-n": "true" }),
      call("bash", { command: "touch made", timeout: "5000", description: null }),
      "Done.",
    ]);
    const run = await gaffer(space, ["-p", "Go", FREE, "--model", model], { env: envAt(server.url) });
    expect([run.code, space.read("a.txt"), existsSync(space.path("made"))]).toEqual([0, "1 1\n", true]);
    const results = server.requests.at(-1).messages.flatMap(({ content }) => content.filter((one) => one.tool_use_id));
    expect(results[2].content[0].text).toContain("a.txt");
  },
);

test("an MCP tool gets its input in the form of its JSON Schema", async () => {
  const script = new URL("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js", import.meta.url);
  const config = JSON.stringify({ mcpServers: { all: { command: process.execPath, args: [script.pathname] } } });
  const server = await mock([call("mcp__all__get_sum", { a: "2", b: "3" }), "Done."]);
  await gaffer(workspace(), ["-p", "Go", FREE, "--mcp-config", config], { env: server.env });
  expect(lastSeenBy(server, "Go")).toContain("is 5");
});

test("a skill's hook in block YAML refuses a call, also one under a repaired name", async () => {
  const hooks =
    "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: exit 2";
  const skill = `---\ndescription: Guards\nmetadata:\n  version: "1"\n${hooks}\n---\nGo on.\n`;
  const space = workspace({}, { home: { ".claude/skills/guard/SKILL.md": skill } });
  const server = await mock([...["Bash", "bash"].map((name) => call(name, { command: "touch made" })), "Done."]);
  const run = await gaffer(space, ["-p", "/guard", FREE, "--output-format", "json"], { env: server.env });
  expect(run.json().permission_denials.map(({ tool_name }) => tool_name)).toEqual(["Bash", "Bash"]);
  expect(run.stderr).not.toContain("cannot be read");
  expect(existsSync(space.path("made"))).toBe(false);
});
