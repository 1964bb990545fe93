import { expect, test } from "vitest";
import { note, ofType, repliesIn, talk } from "./wires.ts";

/** An Anthropic stream with some text and a call, which ends as `delta` says. */
const endingWith = (delta) => ({
  events: [
    { type: "message_start", message: { id: "msg_1", usage: { input_tokens: 7 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Half" } },
    { type: "content_block_stop", index: 0 },
    { type: "content_block_start", index: 1, content_block: { type: "tool_use", ...note("never", "toolu_1") } },
    { type: "content_block_stop", index: 1 },
    { type: "message_delta", delta, usage: { output_tokens: 3 } },
    { type: "message_stop" },
  ],
});

const refusedItem = { type: "message", content: [{ type: "refusal", refusal: "I cannot help" }] };
const REFUSALS = [
  [
    "anthropic",
    endingWith({ stop_reason: "refusal", stop_details: { category: "cyber", explanation: "It looks like malware" } }),
    "The category is cyber. It looks like malware.",
  ],
  ["google", { events: [{ promptFeedback: { blockReason: "BLOCKLIST" } }] }, "The category is BLOCKLIST."],
  ["openai-chat", { text: "Half", stopReason: "refusal" }, "The category is content_filter."],
  ["openai-chat", { events: [{ choices: [{ delta: { refusal: "No" }, finish_reason: "stop" }] }] }, "No."],
  ["google", { text: "Half", stopReason: "refusal" }, "The category is SAFETY."],
  [
    "openai",
    {
      events: [
        { type: "response.output_item.done", item: refusedItem },
        { type: "response.completed", response: {} },
      ],
    },
    "I cannot help.",
  ],
];

test.each(REFUSALS)("a refusal on %s is logged with its reason, and without calls", async (wire, turn, refusal) => {
  const { run, entries } = await talk(wire, [turn]);
  expect((await run()).terminal).toMatchObject({ reason: "model_error", message: expect.stringContaining(refusal) });
  const [{ message }] = ofType(entries, "assistant");
  expect([message.refusal, ofType(message.content, "tool_use")]).toEqual([refusal, []]);
});

test.each([
  ...REFUSALS,
  ["openai", { status: 400, body: { error: { code: "bio_policy", message: "Not allowed" } } }, "Not allowed."],
  ["google", { status: 429, message: "Quota exceeded for metric: requests, limit: 0" }, "is unavailable."],
])("the fallback takes over from %s, and sees nothing of the refused reply", async (wire, turn, reason) => {
  const { run, entries, noted, server } = await talk(wire, [turn, "Done"], { fallbackModel: "claude-opus-4-8" });
  expect((await run()).notices).toEqual([expect.stringContaining(`${reason} anthropic/claude-opus-4-8 takes over`)]);
  expect([repliesIn(entries), noted, server.requests[1].messages.length]).toEqual([["Done"], [], 1]);
});

test.each([
  ["anthropic", "schema_enforcement_failed"],
  ["anthropic", "something_new"],
  ["ai-sdk", "something_new"],
])("on %s, a reply that ends with %s is no answer, and its calls do not run", async (wire, stop_reason) => {
  const { run, noted, server } = await talk(wire, () => endingWith({ stop_reason }));
  expect((await run()).terminal).toMatchObject({
    reason: "model_error",
    message: expect.stringContaining(stop_reason),
  });
  expect([noted, server.requests.length]).toEqual([[], 3]);
});

test("a chat reply that the server broke off is asked for again", async () => {
  const events = [{ choices: [{ delta: { content: "Half" }, finish_reason: "insufficient_system_resource" }] }];
  expect((await (await talk("openai-chat", [{ events }, "Whole"])).run()).terminal.text).toBe("Whole");
});

test("a paused turn goes on", async () => {
  const { run } = await talk("anthropic", [{ text: "So far", stopReason: "pause_turn" }, "Done"]);
  expect((await run()).terminal.text).toBe("Done");
});

test.each(["anthropic", "ai-sdk"])("on %s, a reply that fills the window causes a summary", async (wire) => {
  const full = endingWith({ stop_reason: "model_context_window_exceeded" });
  const { run, server } = await talk(wire, [{ calls: [note("x ".repeat(9000))] }, "One", full, "A summary.", "Two"]);
  await run();
  expect((await run()).terminal.text).toBe("Two");
  expect(server.requests[4].tokens).toBeLessThan(server.requests[2].tokens);
});

test.each([
  ...["eos", "eos_token", "function_call"].map((reason) => [reason, true]),
  ...["model_length", "abort", "max_tokens"].map((reason) => [reason, false]),
])("whether a chat reply that finishes with %s is an answer: %s", async (finish_reason, isAnswer) => {
  const events = [{ choices: [{ delta: { content: "So far" }, finish_reason }] }];
  const { run, server } = await talk("openai-chat", (_, index) => (index === 0 ? { events } : "Whole"));
  const { reason } = (await run()).terminal;
  expect(reason === "completed" && server.requests.length === 1).toBe(isAnswer);
});
