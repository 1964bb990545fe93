// Which model and address a name leads to. No test here logs in or sends anything.
import fc from "fast-check";
import { expect, test } from "vitest";
import aliases from "../../src/providers/catalogue/aliases.json" with { type: "json" };
import { bedrockEvents } from "../../src/providers/clouds/event-stream.ts";
import { chooseModels } from "../../src/sdk/models.ts";
import { chunk } from "./support.ts";

const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "us-east-1" };
const VERTEX = { CLAUDE_CODE_USE_VERTEX: "true" };
const FOUNDRY = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "acme" };
const KEYS = { ANTHROPIC_API_KEY: "dummy", OPENAI_API_KEY: "dummy", GOOGLE_API_KEY: "dummy" };
const ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";

async function modelsFor(env, model, settings = {}) {
  return (await chooseModels({ model }, { settings }, { HOME: process.env.HOME, ...env })).models;
}

test.each([
  [BEDROCK, undefined, `bedrock/us.anthropic.${aliases.sonnet}`],
  [BEDROCK, "best", `bedrock/us.anthropic.${aliases.opus}`],
  [BEDROCK, "claude-opus-4-6[1m]", "bedrock/us.anthropic.claude-opus-4-6-v1"],
  [BEDROCK, "global.anthropic.claude-opus-4-7", "bedrock/global.anthropic.claude-opus-4-7"],
  [BEDROCK, ARN, `bedrock/${ARN}`],
  [{ ...BEDROCK, AWS_REGION: "eu-west-1" }, "sonnet", "bedrock/eu.anthropic.claude-sonnet-4-5-20250929-v1:0"],
  [{ ...BEDROCK, AWS_REGION: "ca-central-1" }, "opus", `bedrock/global.anthropic.${aliases.opus}`],
  [{ ...BEDROCK, ANTHROPIC_DEFAULT_SONNET_MODEL: `${ARN}[1m]` }, undefined, `bedrock/${ARN}`],
  [{ ...BEDROCK, CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1" }, "claude-sonnet-4-5", "bedrock/claude-sonnet-4-5"],
  [VERTEX, "claude-sonnet-4-5-20250929", "vertex/claude-sonnet-4-5@20250929"],
  [{ ...VERTEX, ANTHROPIC_MODEL: "claude-opus-4-1@20250805" }, undefined, "vertex/claude-opus-4-1@20250805"],
  [FOUNDRY, "haiku", "foundry/claude-haiku-4-5"],
  [FOUNDRY, "team-deployment", "foundry/team-deployment"],
  [KEYS, "Best", `anthropic/${aliases.opus}`],
  [{ GOOGLE_API_KEY: "dummy" }, undefined, `google/${aliases["gemini-pro"]}`],
])("with %j, %s is %s", async (env, name, id) => {
  expect((await modelsFor(env, name)).current().id).toBe(id);
});

test.each([
  [{ ...BEDROCK, AWS_REGION: "example.test/" }, "AWS_REGION must be a name"],
  [{ ...BEDROCK, ...VERTEX }, "are both set"],
  [{ CLAUDE_CODE_USE_FOUNDRY: "1" }, "Set ANTHROPIC_FOUNDRY_RESOURCE"],
  [{ ...KEYS, ANTHROPIC_CUSTOM_HEADERS: "A: b\nsecret" }, /^Line 2 of ANTHROPIC_CUSTOM_HEADERS(?!.*secret)/],
  [{ ...KEYS, CLAUDE_CODE_MAX_OUTPUT_TOKENS: "32k" }, "CLAUDE_CODE_MAX_OUTPUT_TOKENS must be a whole number"],
  [{ ...KEYS, CLAUDE_CODE_EFFORT_LEVEL: "huge" }, "CLAUDE_CODE_EFFORT_LEVEL must be"],
])("%j is refused with its cause", async (env, cause) => {
  await expect(modelsFor(env)).rejects.toThrow(cause);
});

test("while a variable chooses a cloud, every name leads to that cloud or is refused", async () => {
  const prefix = fc.constantFrom("", " ", "anthropic/", "openai/", "ollama/", "bedrock/", "vertex/", "azure/", "lab/");
  const name = fc.oneof(fc.constantFrom("default", "fast", "good", "opus", "gpt-5", "gemini-3", ARN), fc.string());
  const settings = { providers: { lab: { baseUrl: "http://127.0.0.1:1" } }, models: { good: "openai/gpt-5" } };
  for (const env of [BEDROCK, VERTEX, FOUNDRY]) {
    const models = await modelsFor({ ...KEYS, ...env }, undefined, settings);
    const [cloud] = models.current().id.split("/");
    const property = fc.asyncProperty(prefix, name, async (...parts) => {
      const model = await models.resolve(parts.join("")).catch((error) => error);
      expect(model.id?.split("/")[0] ?? model.name).toBeOneOf([cloud, "UsageError"]);
    });
    await fc.assert(property);
  }
});

test("in a cloud, the fast model is the session's unless a variable names one", async () => {
  const fast = async (env) => (await (await modelsFor({ ...KEYS, ...env }, "vertex/opus")).resolve("fast")).id;
  expect(await fast({})).toBe(`vertex/${aliases.opus}`);
  expect(await fast({ ANTHROPIC_DEFAULT_HAIKU_MODEL: "claude-haiku-4-5" })).toBe("vertex/claude-haiku-4-5@20251001");
  expect(await fast({ ANTHROPIC_SMALL_FAST_MODEL: "sonnet" })).toBe(`vertex/${aliases.sonnet}`);
});

test("a cloud's model has its vendor's limits and price, and an ARN those of the model that it stands for", async () => {
  const usage = { input_tokens: 1e5, output_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };
  const facts = async (...given) => {
    const { window, cost } = (await modelsFor(...given)).current();
    return [window, cost?.(usage).toFixed(2)];
  };
  expect(await facts(BEDROCK, "global.anthropic.claude-opus-5-5")).toEqual([1_000_000, "0.40"]);
  expect(await facts(BEDROCK, "claude-opus-5-5")).toEqual([1_000_000, "0.44"]);
  expect(await facts(BEDROCK, ARN)).toEqual([200_000, undefined]);
  const settings = { modelOverrides: { "claude-opus-5-5": ARN }, availableModels: ["opus"] };
  expect((await modelsFor(BEDROCK, "claude-opus-5-5", settings)).current().id).toBe(`bedrock/${ARN}`);
  expect(await facts(BEDROCK, "claude-opus-5-5", settings)).toEqual([1_000_000, "0.44"]);
  await expect(modelsFor(BEDROCK, "sonnet", settings)).rejects.toThrow("does not allow");
  await expect(modelsFor(KEYS, "vertex/opus", settings)).rejects.toThrow("does not allow");
});

test("a server of the user's own that is called azure stays that server", async () => {
  const settings = { providers: { azure: { baseUrl: "http://127.0.0.1:1/v1" } } };
  expect((await modelsFor({}, "azure/x", settings)).current().id).toBe("azure/x");
});

test("Bedrock's events arrive whole, wherever the stream is split", async () => {
  const texts = fc.array(fc.string({ unit: "grapheme" }), { maxLength: 5 });
  const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 200 }), async (sent, size) => {
    const bytes = Buffer.concat(sent.map(chunk));
    async function* parts() {
      for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
    }
    const received = [];
    for await (const event of bedrockEvents(parts())) received.push(event);
    expect(received).toEqual(sent);
  });
  await fc.assert(property);
});
