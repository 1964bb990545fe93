// The variables by which people set up Claude Code, with the built CLI.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HONOURED } from "../../src/sdk/doctor/variables.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";

const withVariables = (env) => workspace({}, { git: false, home: { ".claude/settings.json": { env } } });

test("the output limit, the effort, betas and the subagents' model reach the requests", async () => {
  const server = await mock([
    { calls: [{ name: "Agent", input: { description: "a", prompt: "b" } }] },
    "Seen.",
    "Done.",
  ]);
  const space = withVariables({
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: "5000",
    CLAUDE_CODE_EFFORT_LEVEL: "Low",
    CLAUDE_CODE_SUBAGENT_MODEL: "opus",
    ANTHROPIC_BETAS: "one, two",
  });
  expect((await gaffer(space, ["-p", "Go"], { env: server.env })).code).toBe(0);
  expect(server.requests.map(({ model }) => model.split("-")[1])).toEqual(["sonnet", "opus", "sonnet"]);
  for (const { body, headers } of server.requests) {
    expect([body.max_tokens, body.output_config.effort, headers["anthropic-beta"]]).toEqual([5000, "low", "one,two"]);
  }
});

test("doctor names each variable that has no effect, and shows no value", async () => {
  const space = withVariables({ MAX_THINKING_TOKENS: "31999", CLAUDE_CODE_EFFORT_LEVEL: "low", EDITOR: "vi" });
  const env = { CLAUDE_CODE_OF_NEXT_YEAR: "private-value", CLAUDE_CODE_USE_FOUNDRY: "1" };
  const { stdout, json } = await gaffer(space, ["doctor", "--json"], { env });
  expect(json().problems).toMatchObject([
    { path: "model", message: expect.stringContaining("ANTHROPIC_FOUNDRY_RESOURCE") },
    { path: "CLAUDE_CODE_OF_NEXT_YEAR" },
    { path: "MAX_THINKING_TOKENS" },
  ]);
  expect(stdout).not.toContain("private-value");
});

test("the manual lists each variable that doctor takes to have an effect", () => {
  const pages = ["claude-code", "clouds"].map((name) =>
    readFileSync(new URL(`../../docs/${name}.md`, import.meta.url)),
  );
  expect(HONOURED.filter((name) => !pages.join().includes(`\`${name}\``))).toEqual([]);
});
