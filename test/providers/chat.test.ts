import { expect, test } from "vitest";
import { blocksOf, note, ofType, sessionAt, talk } from "./wires.ts";

const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });
const fragment = (fields, args, name?) => chunk({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });
const reply = (...events) => ({ events: [...events, chunk({}, "stop"), "[DONE]"] });
const lastReply = (server) => server.requests.at(-1).body.messages.findLast(({ role }) => role === "assistant");

test("a call that never gets an id is given one, and runs although the reply finishes with stop", async () => {
  const turn = reply(fragment({ index: 0 }, '{"text":', "Note"), fragment({ index: 0 }, '"a"}'));
  const { run, noted, server } = await talk("openai-chat", [turn, turn, "Done"]);
  await run();
  expect(noted).toEqual(["a", "a"]);
  const ids = ofType(blocksOf(server.requests[2]), "tool_use").map(({ id }) => id);
  expect(new Set(ids).size).toBe(2);
  expect(ofType(blocksOf(server.requests[2]), "tool_result").map((result) => result.tool_use_id)).toEqual(ids);
});

test.each([{}, { index: 0 }])("a new id opens a call, and a bare fragment extends the latest (%o)", async (place) => {
  const first = fragment({ id: "x", ...place }, '{"text":"a"}', "Note");
  const second = [fragment({ id: "y", ...place }, '{"text":', "Note"), fragment(place, '"b"}')];
  const { run, noted } = await talk("openai-chat", [reply(first, ...second), "Done"]);
  await run();
  expect(noted).toEqual(["a", "b"]);
});

test("a reply that finishes with tool_calls but has none ends the turn", async () => {
  const { run } = await talk("openai-chat", [{ text: "Nothing to do", stopReason: "tool_use" }]);
  expect((await run()).terminal).toMatchObject({ reason: "completed", turns: 1 });
});

test.each(["reasoning_content", "reasoning"])("%s goes back under its own name, also after resume", async (field) => {
  const turn = reply(chunk({ [field]: "Hm" }), fragment({ id: "x" }, '{"text":"a"}', "Note"));
  const { run, server, entries } = await talk("openai-chat", [turn, "Done", "Again"]);
  await run();
  await (await sessionAt(server.url, "openai-chat", { entries })).run();
  for (const { body } of server.requests.slice(1)) {
    const { tool_calls: _, ...rest } = body.messages.find((message) => message.tool_calls);
    expect(rest).toEqual({ role: "assistant", content: null, [field]: "Hm" });
  }
  expect(server.requests).toHaveLength(3);
});

test("reasoning goes back in a subagent too", async () => {
  const start = { calls: [{ name: "Agent", input: { prompt: "Look around." } }] };
  const look = { thinking: "Hm", calls: [{ name: "Glob", input: { pattern: "*" } }] };
  const { run, server } = await talk("openai-chat", [start, look, "Nothing here.", "Done"]);
  expect((await run()).terminal.text).toBe("Done");
  const { tool_calls, reasoning_content } = server.requests[2].body.messages.find((message) => message.tool_calls);
  expect([tool_calls[0].function.name, reasoning_content]).toEqual(["Glob", "Hm"]);
});

test("a provider that insists on reasoning gets its filler", async () => {
  const settings = { providers: { "openai-chat": { reasoningFiller: " " } } };
  const { run, server } = await talk("openai-chat", [{ calls: [note("a")] }, "Done"], { settings });
  await run();
  expect(lastReply(server).reasoning_content).toBe(" ");
});

test("signed reasoning details go back joined", async () => {
  const detail = (fields) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  const turn = reply(
    detail({ text: "a" }),
    detail({ text: "b" }),
    detail({ signature: "S" }),
    chunk({ content: "Hi" }),
  );
  const { run, server } = await talk("openai-chat", [turn, "Done"]);
  await run();
  await run();
  expect(lastReply(server).reasoning_details).toEqual([
    { type: "reasoning.text", index: 0, text: "ab", signature: "S" },
  ]);
});

test("reasoning that is counted only in the total is output", async () => {
  const usage = { prompt_tokens: 9000, completion_tokens: 10, total_tokens: 9050 };
  const { run } = await talk("openai-chat", [reply(chunk({ content: "Hi" }), { choices: [], usage })]);
  expect((await run()).terminal.usage).toMatchObject({ input_tokens: 9000, output_tokens: 50 });
});

test("a count far below the prompt's size is warned of once", async () => {
  const turn = { text: "Hi", usage: { input_tokens: 2048 } };
  const { run } = await talk("openai-chat", [turn, turn]);
  const notices = [...(await run("word ".repeat(8000))).notices, ...(await run()).notices];
  expect(notices).toEqual([expect.stringContaining("truncat")]);
});

const TOOLS_REFUSED = {
  status: 400,
  message:
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function " +
    "tools, use /v1/responses or set reasoning_effort to 'none'.",
};

test.each([undefined, "high"])(
  "a model that takes tools only without reasoning gets none (effort %s)",
  async (effort) => {
    const replies = [{ calls: [note("a")] }, "Done"];
    const script = ({ body }) => (body.reasoning_effort === "none" ? replies.shift() : TOOLS_REFUSED);
    const { run, server } = await talk("openai-chat/gpt-5.6", script, { effort });
    expect((await run()).terminal.text).toBe("Done");
    expect(server.requests.map(({ body }) => body.reasoning_effort)).toEqual([effort, "none", "none"]);
  },
);

test("a model that takes no tools at all on this API is pointed to the other", async () => {
  const { run } = await talk("openai-chat/gpt-5.6", () => TOOLS_REFUSED);
  expect((await run()).terminal.message).toContain("--model openai/gpt-5.6");
});

test("that reasoning is off is said once", async () => {
  const script = ({ body }) => (body.reasoning_effort === "none" ? "Done" : TOOLS_REFUSED);
  const { run } = await talk("openai-chat/gpt-5.6", script);
  const notices = [...(await run()).notices, ...(await run()).notices];
  expect(notices.filter((text) => text.includes("reasoning off"))).toHaveLength(1);
});
