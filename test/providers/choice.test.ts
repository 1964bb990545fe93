import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import aliases from "../../src/providers/catalogue/aliases.json" with { type: "json" };
import { lookUp } from "../../src/providers/catalogue.ts";
import { modelChoice } from "../../src/providers/extension.ts";
import { chooseModels } from "../../src/sdk/models.ts";
import { mock } from "../support/mock.ts";
import { envAt, KEY, MODELS, note, sessionAt, talk } from "./wires.ts";

const KEYS = envAt("http://127.0.0.1:1");
const choose = async (options, settings = {}, env = KEYS) => (await chooseModels(options, { settings }, env)).models;

test.each([
  ["opus", `anthropic/${aliases.opus}`],
  ["sonnet[1m]", `anthropic/${aliases.sonnet}`],
  ["claude-next", "anthropic/claude-next"],
  ["o3", "openai/o3"],
  ["gemini-2.5-pro", "google/gemini-2.5-pro"],
  ["ollama/library/qwen3:8b", "ollama/library/qwen3:8b"],
])("the name %s means %s", async (model, id) => {
  expect((await choose({ model })).current().id).toBe(id);
});

test("an option wins over settings, and with neither the key decides", async () => {
  expect((await choose({ model: "o3" }, { model: "opus" })).current().id).toBe("openai/o3");
  expect((await choose({}, { model: "o3" })).current().id).toBe("openai/o3");
  expect((await choose({}, {}, { GEMINI_API_KEY: KEY })).current().id).toMatch(/^google\//);
});

test.each([
  [{}, {}, /ANTHROPIC_API_KEY.*--worker claude.*verify --hook/],
  [{ model: "o3" }, {}, /Set OPENAI_API_KEY/],
  [{ model: "llama3" }, KEYS, /provider\/id.*ollama/],
  [{ model: "constructor/x" }, KEYS, /no known provider/],
  [{ model: "o3" }, { OPENAI_BASE_URL: "localhost:8000" }, /Set OPENAI_BASE_URL to an http/],
  [{ model: "o3" }, { OPENAI_API_KEY: "a\nb" }, /OPENAI_API_KEY holds a line break/],
  [{ model: "ollama/x", maxBudgetUsd: 1 }, {}, /price of ollama\/x is unknown/],
  [{ fallbackModel: "ollama/x", maxBudgetUsd: 1 }, KEYS, /price of ollama\/x is unknown/],
  [{ effort: "huge" }, KEYS, /low, medium/],
])("%j is refused before anything is sent", async (options, env, message) => {
  await expect(choose(options, {}, env)).rejects.toMatchObject({
    name: "UsageError",
    message: expect.stringMatching(message),
  });
});

test("fast is the vendor's small model and good is the main one, unless they are set", async () => {
  const tiers = async (...args) => {
    const { resolve } = await choose(...args);
    return Promise.all(["fast", "good", "inherit"].map(async (name) => (await resolve(name)).id));
  };
  expect(await tiers({ model: "o3" })).toEqual([`openai/${aliases["gpt-small"]}`, "openai/o3", "openai/o3"]);
  expect(await tiers({ model: "openai-chat/qwen" })).toEqual(Array(3).fill("openai-chat/qwen"));
  const set = await tiers({ model: "o3", fastModel: "ollama/a" }, { models: { fast: "o1", good: "ollama/b" } });
  expect(set).toEqual(["ollama/a", "ollama/b", "openai/o3"]);
});

test("the catalogue is what its data packages say, and lists every alias", async () => {
  execFileSync(process.execPath, ["scripts/catalogue.mjs", "--check"]);
  for (const model of Object.values(aliases)) expect((await choose({ model })).current().cost).toBeDefined();
  const facts = {
    window: 200_000,
    maxOutput: 64_000,
    price: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 },
  };
  expect(await lookUp("anthropic", "claude-haiku-4-5-20251001")).toMatchObject(facts);
});

test("a named provider has its own wire, address, key, headers and window", async () => {
  const server = await mock(["Hi"]);
  const work = {
    wire: "anthropic",
    baseUrl: `${server.url}/`,
    apiKeyEnv: "WORK_KEY",
    headers: { "X-Team": "a" },
    window: 50_000,
  };
  const { run, session } = await sessionAt(server.url, "work/big", {
    settings: { providers: { work } },
    env: { WORK_KEY: "w" },
  });
  expect((await run()).terminal).toMatchObject({ text: "Hi", costUsd: null });
  expect(server.requests[0]).toMatchObject({ model: "big", headers: { "x-api-key": "w", "x-team": "a" } });
  expect(await session.command("/model")).toContain("50,000");
  expect(await session.command("/cost")).toContain("price unknown");
});

test("an auth token is sent as a bearer token", async () => {
  const { run, server } = await talk("anthropic", ["Hi"], { env: { ANTHROPIC_AUTH_TOKEN: "t" } });
  await run();
  expect(server.requests[0].headers.authorization).toBe("Bearer t");
  expect(server.requests[0].headers).not.toHaveProperty("x-api-key");
});

test("a choice by /model survives resume, unless a model is given", async () => {
  const { run, session, server, entries } = await talk("anthropic", () => "Hi");
  await expect(session.command("/model nonsense")).rejects.toThrow("no known provider");
  await session.command("/model o3");
  expect((await run()).events.map(modelChoice.read).filter(Boolean)).toEqual([{ model: "openai/o3" }]);
  for (const model of [undefined, MODELS.google, undefined])
    await (await sessionAt(server.url, model, { entries })).run();
  expect(server.requests.map(({ wire }) => wire)).toEqual(["openai", "openai", "google", "google"]);
});

test("the fallback takes over a run whose model stays overloaded, and only that run", async () => {
  const script = [...Array(3).fill({ status: 529 }), { calls: [note("a")] }, "Done", { status: 401 }];
  const { run, server } = await talk("anthropic", script, { fallbackModel: MODELS.google });
  expect((await run()).notices).toEqual([expect.stringContaining(`${MODELS.google} takes over`)]);
  expect((await run()).terminal.reason).toBe("model_error");
  expect(server.requests.map(({ wire }) => wire[0]).join("")).toBe("aaagga");
});

test.each([
  ["claude-opus-4-7", { thinking: { type: "adaptive", display: "summarized" }, output_config: { effort: "medium" } }],
  ["claude-sonnet-4-5", { thinking: { type: "enabled", budget_tokens: 8192 } }],
  ["gpt-5.2", { reasoning: { effort: "medium" } }],
  ["openai-chat/o3", { reasoning_effort: "medium" }],
  ["gemini-3-flash-preview", { generationConfig: { thinkingConfig: { thinkingLevel: "MEDIUM" } } }],
  ["gemini-2.5-pro", { generationConfig: { thinkingConfig: { thinkingBudget: 8192 } } }],
])("effort sets the control that %s has", async (model, control) => {
  const { run, server } = await talk(model, ["Hi"], { settings: { effortLevel: "medium" } });
  await run();
  expect(server.requests[0].body).toMatchObject(control);
});

test("an effort that the model refuses is lowered, with a warning", async () => {
  const script = ({ effort }) => (effort === "max" ? { status: 400, message: "Unsupported reasoning.effort" } : "Hi");
  const { run, server } = await talk("openai", script, { effort: "max" });
  expect([...(await run()).notices, ...(await run()).notices]).toEqual([expect.stringContaining("so high is used")]);
  expect(server.requests.map(({ effort }) => effort)).toEqual(["max", "high", "high"]);
});

test("a mistake in a tier's model is found before any work", async () => {
  await expect(choose({ model: "o3", fastModel: "nowhere/small" })).rejects.toThrow("names no known provider");
});
