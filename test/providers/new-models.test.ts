import fc from "fast-check";
import { expect, test } from "vitest";
import { factsOf } from "../../src/providers/catalogue.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";
import { talk } from "./wires.ts";

const limitsIn = (server) => server.requests.map(({ maxTokens }) => maxTokens);
const CUT = { thinking: "On and on", stopReason: "max_tokens" };

test("the built CLI's aliases name today's models, which have a price and show their thinking", async () => {
  const server = await mock(() => ({ text: "Hi", usage: { input_tokens: 1000, output_tokens: 1000 } }));
  const args = ["-p", "Hi", "--model", "opus", "--max-budget-usd", "5", "--output-format", "json"];
  const { json } = await gaffer(workspace({}, { git: false }), args, { env: server.env });
  expect(json().total_cost_usd).toBeCloseTo(0.024);
  const thinking = { type: "adaptive", display: "summarized" };
  expect(server.requests[0].body).toMatchObject({ model: "claude-opus-5-6", max_tokens: 32_000, thinking });
});

test.each([
  ["claude-opus-7", { thinking: { type: "adaptive", display: "summarized" } }],
  ["claude-mythos-5-2", { thinking: { type: "adaptive", display: "summarized" } }],
  ["gpt-7.1-luna", { reasoning: { summary: "auto" } }],
  ["gemini-5-flash", { generationConfig: { thinkingConfig: { includeThoughts: true } } }],
])("%s takes its family's limits and thinking rules, says so once, and gets no price", async (model, control) => {
  const { run, server, session } = await talk(model, ["One", "Two"]);
  expect((await run()).notices).toEqual([expect.stringMatching(/not in the catalogue.*limits of/)]);
  expect((await run()).notices).toEqual([]);
  expect(server.requests[0]).toMatchObject({ maxTokens: 32_000, body: control });
  expect(await session.command("/model")).toMatch(/window of 1,0\d\d,\d+/);
  await expect(talk(model, [], { maxBudgetUsd: 1 })).rejects.toThrow(/price of .* is unknown/);
});

test.each(["claude-opus-4-7", "claude-haiku-4-5", "gpt-4.1", "gemini-2.0-flash", "anthropic/glm-5", "openai/qwen3"])(
  "%s is not asked for thinking unless an effort is set",
  async (model) => {
    const { run, server } = await talk(model, ["Hi"]);
    expect((await run()).notices).toEqual([]);
    expect(JSON.stringify(server.requests[0].body)).not.toMatch(/"(thinking|thinkingConfig|reasoning)":/);
  },
);

test("a model has the same limits however a cloud or a router writes its name, and not the vendor's price", async () => {
  const names = fc.constantFrom("claude-sonnet-4-5", "claude-opus-5", "claude-opus-5-6", "claude-haiku-8-1");
  const forms = fc.constantFrom(
    (name) => `us.anthropic.${name}-20250929-v1:0`,
    (name) => `global.anthropic.${name}-v1`,
    (name) => `arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.${name}`,
    (name) => `${name}@20250929`,
    (name) => `${name}@default`,
    (name) => `anthropic/${name.replace(/(\d)-(\d)/, "$1.$2")}:thinking`,
  );
  await fc.assert(
    fc.asyncProperty(names, forms, async (name, form) => {
      const atVendor = await factsOf("anthropic", name);
      expect(atVendor.window).toBeGreaterThanOrEqual(200_000);
      expect(await factsOf("cloud", form(name))).toEqual({ ...atVendor, price: undefined });
    }),
  );
});

test.each(["claude-instant-1", "gpt-4o-next", "gpt-7-realtime", "gpt-oss-400b", "qwen3-claude-5-opus-distill"])(
  "%s borrows no limits",
  async (name) => expect((await factsOf("lab", name)).window).toBeUndefined(),
);

test.each([
  ["opus", {}, [32_000, 64_000, 128_000, 128_000]],
  ["gpt-5.2", {}, [32_000, 64_000, 100_000, 100_000]],
  ["anthropic/glm-5", {}, [8192, 16_384, 32_000, 32_000]],
  ["opus", { maxBudgetUsd: 50 }, [32_000, 64_000, 128_000, 128_000]],
  ["opus", { effort: "max" }, [64_000, 128_000, 128_000, 128_000]],
  ["opus", { settings: { catalogue: { "claude-opus-5-6": { maxOutput: 900 } } } }, [900, 900, 900, 900]],
])("the output limit of %s with %j goes %j as replies are cut", async (model, options, limits) => {
  const { run, server } = await talk(model, [CUT, CUT, CUT, "Done"], options);
  expect((await run()).terminal.text).toBe("Done");
  expect(limitsIn(server)).toEqual(limits);
});

test("a raised limit never passes what the budget can pay for", async () => {
  const { run, server } = await talk("opus", [CUT, CUT, "Done"], { maxBudgetUsd: 1 });
  await run();
  expect(limitsIn(server)[2]).toBeGreaterThan(32_000);
  expect(limitsIn(server)[2] * (20 / 1e6)).toBeLessThan(1);
});

test("an output limit that the provider states replaces a borrowed one", async () => {
  const refusal = { status: 400, message: "max_tokens: 32000 > 16000, which is the maximum allowed" };
  const { run, server } = await talk("claude-haiku-7", [refusal, CUT, "Done"]);
  expect((await run()).notices.at(-1)).toContain("at most 16,000 tokens");
  expect(limitsIn(server)).toEqual([32_000, 16_000, 16_000]);
});
