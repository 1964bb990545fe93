// Someone who chose a cloud account for Claude Code is never sent to another provider.
import { expect, test } from "vitest";
import { createSession } from "../../src/sdk/index.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { ALL, folder, markdown } from "./support.ts";

const BEDROCK = { env: { CLAUDE_CODE_USE_BEDROCK: "1" } };

test.each([
  ["a prompt, by the shell's variable", ["-p", "Go"], { CLAUDE_CODE_USE_VERTEX: "true" }, {}],
  [
    "unattended work, by the user's settings",
    ["run", "Fix it", "--sandbox", "off"],
    {},
    { ".claude/settings.json": BEDROCK },
  ],
])("the built CLI exits 2 and sends nothing for %s", async (_, args, env, home) => {
  const server = await mock([]);
  const space = workspace({ "a.txt": "a" }, { home });
  const { code, stderr } = await gaffer(space, args, { env: { ...server.env, ...env } });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/CLAUDE_CODE_USE_\w+ chooses (Amazon|Google)/)]);
  expect([server.requests, server.rejected]).toEqual([[], []]);
});

test("no variable, key, model or lack of trust leads round the refusal", async () => {
  const server = await mock([]);
  const start = (space, env, options) => createSession({ cwd: space.cwd, env: { ...space.env, ...env }, ...options });
  const space = folder();
  for (const cloud of ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS"]) {
    for (const keys of [{}, server.env, server.envFor("openai")]) {
      for (const model of [undefined, "opus", "openai/gpt-5", "ollama/qwen"]) {
        const variable = `CLAUDE_CODE_USE_${cloud}`;
        await expect(start(space, { ...keys, [variable]: "1" }, { model })).rejects.toThrow(`${variable} chooses`);
      }
    }
  }
  const untrusted = folder({ ".claude/settings.json": BEDROCK });
  await expect(start(untrusted, server.env, { settingSources: ALL, untrusted: "restrict" })).rejects.toThrow("Bedrock");
  await (await start(space, { ...server.env, CLAUDE_CODE_USE_BEDROCK: "0" })).close();
});

test("a host's own model runs, and no skill's choice of model sends its work elsewhere", async () => {
  const server = await mock([]);
  const space = folder({}, { ".claude/settings.json": BEDROCK, ".claude/commands/a.md": markdown("model: haiku") });
  const { model, run } = await open(space, ["Done."], { settingSources: ALL, env: { ...space.env, ...server.env } });
  expect((await run("/a")).notices.join()).toContain("Amazon Bedrock");
  expect([model.requests.length, server.requests.length]).toEqual([1, 0]);
});
