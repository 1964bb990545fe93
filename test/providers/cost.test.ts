import fc from "fast-check";
import { expect, test } from "vitest";
import { noUsage, spendingOf } from "../../src/core/model/spending.ts";
import { costAt, lookUp } from "../../src/providers/catalogue.ts";
import { note, sessionAt, talk } from "./wires.ts";

const priced = (price) => ({ catalogue: { "claude-sonnet-4-6": { price } } });
const ask = { messages: [{ role: "user", content: [{ type: "text", text: "Aside" }] }] };
const onStart = (work) => [(host) => ({ name: "test", onStart: () => work(host) })];

test("the cost counts side calls and cached tokens, and survives resume", async () => {
  const usage = {
    input_tokens: 1000,
    output_tokens: 100,
    cache_read_input_tokens: 8000,
    cache_creation_input_tokens: 1000,
  };
  const settings = priced({ input: 10, output: 100, cacheRead: 1, cacheWrite: 20 });
  const extensions = onStart((host) => host.complete("aside", ask));
  const { run, server, entries } = await talk("anthropic", () => ({ text: "Hi", usage }), { settings, extensions });
  expect((await run()).terminal.costUsd).toBeCloseTo(0.096, 10);
  const { session } = await sessionAt(server.url, "anthropic", { entries });
  expect(await session.command("/cost")).toMatch(/^Total: \$0.0960, 20,000 tokens in, 200 out, cache hit rate 80%/);
});

test("a long prompt is charged at its own rates", async () => {
  const { price } = await lookUp("google", "gemini-2.5-pro");
  const cost = (input_tokens) => costAt(price, { ...noUsage(), input_tokens });
  expect([cost(200_000), cost(400_000)]).toEqual([0.25, 1]);
});

test("a model that writes all it may never passes the budget, in turns or in side calls made together", async () => {
  const greedy = ({ maxTokens }, turn) => ({ calls: [note(`${turn}`)], usage: { output_tokens: maxTokens } });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 200 }), fc.nat(3), async (cents, asides) => {
    const extensions = onStart((host) =>
      Promise.allSettled(Array.from({ length: asides }, () => host.complete("aside", ask))),
    );
    const { run } = await talk("anthropic", greedy, { maxBudgetUsd: cents / 100, extensions });
    const { terminal } = await run();
    expect(terminal.reason).toBe("budget_exhausted");
    expect(terminal.costUsd).toBeLessThanOrEqual(cents / 100);
    expect(terminal.costUsd).toBeGreaterThan(cents / 100 - 0.05);
  });
  await fc.assert(property, { numRuns: 10 });
});

test.each([5, null])("a child's cost of %s leaves no budget", async (costUsd) => {
  const extensions = onStart(
    ({ log }) => void log.append({ type: "usage", model: "a/b", purpose: "child", usage: noUsage(), costUsd }),
  );
  const { run, server } = await talk("anthropic", ["Hi"], { maxBudgetUsd: 5, extensions });
  expect([(await run()).terminal.reason, server.requests]).toEqual(["budget_exhausted", []]);
});

test("attempts that break off without their counts use up the budget too", async () => {
  const { run, server } = await talk("openai-chat", () => ({ text: "x".repeat(20_000), cut: true }), {
    maxBudgetUsd: 0.1,
  });
  expect((await run()).terminal.reason).toBe("budget_exhausted");
  expect(server.requests.length).toBeLessThan(4);
});

test("a resumed session's budget starts afresh", async () => {
  const { run, server, entries } = await talk("anthropic", [
    { text: "Dear", usage: { output_tokens: 90_000 } },
    "Cheap",
  ]);
  await run();
  expect(spendingOf(entries).costUsd).toBeGreaterThan(1);
  const resumed = await sessionAt(server.url, "anthropic", { entries, maxBudgetUsd: 1 });
  expect((await resumed.run()).terminal.text).toBe("Cheap");
});
