// A variable that holds no number is named, by a session and by the doctor.
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";

test.each([
  ["MCP_TIMEOUT", "30s"],
  ["MCP_TOOL_TIMEOUT", "-1"],
  ["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "many"],
])("%s=%s is refused, with the cause", async (variable, value) => {
  const space = workspace({
    ".mcp.json": { mcpServers: { quiet: { command: "true", timeout: 5000 } } },
    ".claude/settings.json": { hooks: { Stop: [{ hooks: [{ type: "command", command: "true" }] }] } },
  });
  const server = await mock(["Done."]);
  const env = { ...server.env, [variable]: value };
  const cause = new RegExp(`${variable} must be a whole number[^"]*"${value}"`);
  const run = await gaffer(space, ["-p", "Go", "--trust"], { env });
  expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  expect(server.requests).toEqual([]);
  expect((await gaffer(space, ["doctor"], { env })).stdout).toMatch(cause);
});
