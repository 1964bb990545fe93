import { expect, test } from "vitest";
import * as z from "zod";
import { estimateTokens } from "../../src/core/model/tokens.ts";
import { defineTool, ModelError } from "../../src/sdk/index.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { emit, filler, openContext, ramble, repeat } from "./support.ts";

const overflow = (window) => new ModelError("overflow", "Too long.", { status: 400, window });
function refusalsIn({ terminal, ended }) {
  expect(terminal.reason).toBe("completed");
  return ended.filter(({ trigger }) => trigger === "overflow").length;
}
const tokensIn = (request) => estimateTokens(JSON.stringify(request));

test("Korean and Chinese cost over a token a character, and hashes more than prose", () => {
  expect(estimateTokens("가나다라".repeat(25))).toBe(125);
  expect(estimateTokens("上下文窗".repeat(25))).toBe(125);
  expect(estimateTokens("9f3a07c1".repeat(35))).toBeGreaterThan(2 * estimateTokens("the cat ".repeat(35)));
});

test("an overflow causes one compaction and one retry, and a rate limit causes none", async () => {
  const limited = new ModelError("rate_limit", "Too many tokens per minute.", { status: 429 });
  const { run, requests, summaries } = await openContext([emit(400), limited, emit(400), overflow()]);
  const { terminal, ended } = await run();
  expect(terminal.reason).toBe("completed");
  expect(ended).toMatchObject([{ trigger: "overflow", method: "summary" }]);
  expect([requests.length, summaries.length]).toEqual([5, 1]);
});

test("a refusal that states no window still teaches where the limit is", async () => {
  const strict = (request) => (tokensIn(request) > 20_000 ? overflow() : ramble(1000));
  const { run } = await openContext(repeat(80, strict), { window: 200_000 });
  expect(refusalsIn(await run())).toBe(1);
});

test("a summary request that overflows is halved", async () => {
  const summarize = (request) => (tokensIn(request) > 7_000 ? overflow() : "Short.");
  const { run, summaries } = await openContext(repeat(14, ramble(1000)), { summarize });
  expect([(await run()).methods, summaries.length]).toEqual([["summary"], 2]);
});

test("a server that refuses everything ends the run, and the next prompt works", async () => {
  const { run, requests } = await openContext([emit(400), ...repeat(4, overflow())]);
  expect((await run()).terminal.reason).toBe("overflow");
  expect(requests).toHaveLength(5);
  expect((await run()).terminal.reason).toBe("completed");
});

test("the provider's count is believed over the estimate", async () => {
  const { run } = await openContext([ramble(400), ramble(400), { ...emit(8), usage: { input_tokens: 12_500 } }]);
  expect((await run()).ended).toMatchObject([{ trigger: "auto", tokensBefore: expect.closeTo(12_600, -3) }]);
});

test("a count far below the estimate is warned about once, and not believed", async () => {
  const truncated = { ...ramble(1000), usage: { input_tokens: 2_048 } };
  const { run } = await openContext([emit(8000), ...repeat(6, truncated)]);
  const { notices, ended } = await run();
  expect(notices).toEqual([expect.stringMatching(/counted 2k tokens.*may be truncating/)]);
  expect(ended[0].tokensBefore).toBeGreaterThan(11_000);
});

test("the allowance for the reply shrinks to fit, and one that was set is never raised", async () => {
  const roomy = await openContext([emit(8000)]);
  await roomy.run();
  expect(roomy.requests.map((request) => request.maxTokens)).toEqual([undefined, 4_000]);
  const cap = () => ({ name: "cap", aroundModel: (step, next) => next({ ...step, maxTokens: 300 }) });
  const capped = await openContext([emit(8000)], { extensions: [cap] });
  await capped.run();
  expect(capped.requests.map((request) => request.maxTokens)).toEqual([300, 300]);
});

test("when the fixed part cannot fit, the run stops before any request and names the largest parts", async () => {
  const tool = defineTool({ name: "mcp__jira__find", description: filler(9000), schema: z.object({}), run: () => "" });
  const extensions = [() => ({ name: "skills", system: () => filler(6000), tools: () => [tool] })];
  const { run, model } = await openContext([], { extensions });
  const { terminal } = await run();
  expect(terminal.reason).toBe("overflow");
  expect(terminal.message).toMatch(/window of 16k.*tools of MCP server jira 9k, system prompt \(skills\) 6k/);
  expect(model.requests).toEqual([]);
});

test("a headless run whose system prompt cannot fit exits 1, and says so", async () => {
  const { env, requests } = await mock([]);
  const args = ["-p", "Go", "--context-window", "16000", "--append-system-prompt", filler(15_000)];
  const { code, stderr } = await gaffer(workspace({}, { git: false }), args, { env });
  expect([code, requests]).toEqual([1, []]);
  expect(stderr).toMatch(/cannot fit.*The largest parts: system prompt/);
});

test("a large fixed part that does fit causes no compaction after every step", async () => {
  const extensions = [() => ({ name: "instructions", system: () => filler(11_000) })];
  const { run } = await openContext(repeat(30, emit(80)), { extensions });
  const { terminal, methods } = await run();
  expect(terminal.reason).toBe("completed");
  expect(methods.length).toBeLessThan(6);
});

test("a hook's context that cannot fit is named, and does not spoil the next prompt", async () => {
  const { run, host, requests } = await openContext([]);
  host.inbox.push({ source: "hook:SessionStart:./dump.sh", content: filler(20_000), passive: true });
  expect((await run()).terminal.message).toContain("The largest parts: hook:SessionStart:./dump.sh 20k");
  expect((await run("Try again.")).terminal.reason).toBe("completed");
  expect(seen(requests[0])).toContain("Try again.");
});

test("three compactions whose room a hook takes straight back end the run, naming the hook", async () => {
  const onHook = (event, host) => {
    if (event === "SessionStart")
      host.inbox.push({ source: "hook:SessionStart:./load.sh", content: filler(11_000), passive: true });
  };
  const { run } = await openContext(repeat(60, ramble(1000)), { onHook });
  const { terminal, methods } = await run();
  expect(terminal).toMatchObject({
    reason: "overflow",
    message: expect.stringMatching(/^3 compactions.*load\.sh 11k/),
  });
  expect(methods).toHaveLength(3);
});

test.each([
  ["that is foreseen", repeat(20, emit(1000))],
  ["from the server", [emit(1000), overflow()]],
])("with compaction off, an overflow %s ends the run and nothing leaves the view", async (_, turns) => {
  const { run, summaries } = await openContext(turns, { compacts: false });
  const { terminal, ended } = await run();
  expect([terminal.reason, ended, summaries]).toEqual(["overflow", [], []]);
});

test("what a hook puts back after a compaction is in the very next request", async () => {
  const onHook = (event, host) => {
    if (event === "SessionStart") host.inbox.push({ source: "hook:load.sh", content: "Use tabs.", passive: true });
  };
  const { run, requests } = await openContext(repeat(8, ramble(2000)), { onHook });
  await run();
  const first = requests.map((request) => JSON.stringify(request)).find((text) => text.includes("The story so far."));
  expect(first).toContain("Use tabs.");
});
