// Someone who chose a cloud account for Claude Code is never sent to another provider.
import { expect, test } from "vitest";
import { createSession } from "../../src/sdk/index.ts";
import { chooseModels } from "../../src/sdk/models.ts";
import { resolveOptions } from "../../src/sdk/resolve-options.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { ALL, folder, markdown } from "./support.ts";

const BEDROCK = { env: { CLAUDE_CODE_USE_BEDROCK: "1" } };

test.each([
  ["a prompt, by the shell's variable", ["-p", "Go", "--model", "anthropic/x"], { CLAUDE_CODE_USE_VERTEX: "true" }, {}],
  [
    "unattended work, by the user's settings",
    ["run", "Fix it", "--sandbox", "off", "--model", "anthropic/x"],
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

test("no key, model or lack of trust leads to another provider", async () => {
  const server = await mock([]);
  const start = (space, env, options) => createSession({ cwd: space.cwd, env: { ...space.env, ...env }, ...options });
  const space = folder();
  for (const cloud of ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"]) {
    const ofClaude = /BEDROCK|VERTEX|FOUNDRY/.test(cloud) ? [] : [undefined, "opus"];
    for (const keys of [{}, server.env, server.envFor("openai")]) {
      for (const model of [...ofClaude, "anthropic/claude-opus-4-5", "gpt-5", "openai/gpt-5", "ollama/qwen"]) {
        const variable = `CLAUDE_CODE_USE_${cloud}`;
        await expect(start(space, { ...keys, [variable]: "1" }, { model })).rejects.toThrow(`${variable} chooses`);
      }
    }
  }
  const untrusted = folder({ ".claude/settings.json": BEDROCK });
  await expect(start(untrusted, server.env, { settingSources: ALL, untrusted: "restrict" })).rejects.toThrow("Bedrock");
  await (await start(space, { ...server.env, CLAUDE_CODE_USE_BEDROCK: "0" })).close();
});

test.each([
  ["into a cloud", {}, undefined, { model: "bedrock/sonnet" }],
  ["into a cloud for side work", {}, undefined, { models: { fast: "vertex/haiku" } }],
  ["out of the cloud that the flag chose", {}, "bedrock/sonnet", { fallbackModel: "openai/gpt-5" }],
  ["to another account", BEDROCK.env, undefined, { model: "arn:aws:bedrock:us-east-1:1:inference-profile/a" }],
  ["to another address", BEDROCK.env, undefined, { env: { ANTHROPIC_BEDROCK_BASE_URL: "http://127.0.0.1:1" } }],
])("an untrusted project cannot move work %s", async (_, env, model, settings) => {
  const space = folder({ ".claude/settings.json": settings });
  const starting = createSession({ cwd: space.cwd, env: { ...space.env, ...env }, model, settingSources: ALL });
  await expect(starting).rejects.toThrow(`settings.json: ${Object.keys(settings)[0]}`);
});

test("an untrusted project may repeat the user's cloud and name an alias, but its agent may not name a cloud", async () => {
  const agent = markdown("description: Helps\nmodel: vertex/opus");
  const space = folder({ ".claude/settings.json": { ...BEDROCK, model: "opus" }, ".claude/agents/a.md": agent });
  const options = { cwd: space.cwd, env: { ...space.env, ...BEDROCK.env }, settingSources: ALL, untrusted: "restrict" };
  const { config, agents, env } = await resolveOptions(options);
  expect((await chooseModels({}, config, env)).models.current().id).toMatch(/^bedrock\/.*opus/);
  expect(config.withheld.map(({ what }) => what)).toEqual(["env", "model"]);
  expect(agents.find(({ name }) => name === "a").model).toBeUndefined();
});

test("a host's own model runs, and no skill's choice of model sends its work elsewhere", async () => {
  const server = await mock([]);
  const space = folder({}, { ".claude/settings.json": BEDROCK, ".claude/commands/a.md": markdown("model: haiku") });
  const { model, run } = await open(space, ["Done."], { settingSources: ALL, env: { ...space.env, ...server.env } });
  expect((await run("/a")).notices.join()).toContain("another provider");
  expect([model.requests.length, server.requests.length]).toEqual([1, 0]);
});
