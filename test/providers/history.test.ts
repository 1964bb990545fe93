import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { textOf } from "../../src/core/model/message.ts";
import { OUTCOME_UNKNOWN } from "../../src/core/model/valid-history.ts";
import { defineTool } from "../../src/sdk/index.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";
import { blocksOf, IMAGE, MODELS, note, ofType, sessionAt, talk, WIRES } from "./wires.ts";

const thoughtful = { thinking: "Hm", calls: [note("a"), note("b")] };

test.each(["anthropic", "openai", "ai-sdk"])(
  "%s gets its own thinking back, and another model does not",
  async (wire) => {
    const { run, server, entries } = await talk(wire, [thoughtful, "Done", "Again"]);
    await run();
    await (await sessionAt(server.url, "claude-opus-4-6", { entries })).run();
    const thoughts = server.requests.map((request) => ofType(blocksOf(request), "thinking").length);
    expect([thoughts, server.rejected]).toEqual([[0, 1, 0], []]);
  },
);

test("Responses stores nothing on the server", async () => {
  const { run, server, session } = await talk("openai", ["Hi"]);
  await run();
  const asked = { store: false, include: ["reasoning.encrypted_content"], prompt_cache_key: session.id };
  expect(server.requests[0].body).toMatchObject(asked);
});

test("a signature that is refused is left out from then on", async () => {
  const { server, ...first } = await talk("anthropic", [thoughtful, "Done", "Again", "More"]);
  await first.run();
  const entries = structuredClone(first.entries);
  ofType(entries, "assistant")[0].message.content[0].signature = "stale";
  const { run } = await sessionAt(server.url, "anthropic", { entries });
  expect((await run()).notices).toEqual([expect.stringContaining("earlier thinking")]);
  expect((await run()).terminal.text).toBe("More");
  expect(server.rejected).toHaveLength(1);
});

test("thinking that is bound to its conversation goes back until that changes, and a resume keeps to that", async () => {
  const server = await mock([thoughtful, "One", thoughtful, "Two", "Three"]);
  const { run, entries, space } = await sessionAt(server.url, "claude-sonnet-5-5");
  await run();
  const tools = [defineTool({ name: "New", description: "New.", schema: z.object({}), run: () => "" })];
  for (const _ of ["a new tool", "the same tools"]) {
    await (await sessionAt(server.url, "claude-sonnet-5-5", { entries, space, tools })).run();
  }
  const thoughts = server.requests.map((request) => ofType(blocksOf(request), "thinking").length);
  expect([thoughts, server.rejected]).toEqual([[0, 1, 0, 1, 1], []]);
});

test.each([
  ["claude-sonnet-5-5", false],
  [MODELS.anthropic, true],
  [MODELS.google, true],
  [MODELS["openai-chat"], true],
])("after a compaction on %s, the last reply keeps what it was signed or thought with: %s", async (model, kept) => {
  const turn = (index) => ({ thinking: "Hm", calls: [note(`${index} ${"lorem ipsum ".repeat(300)}`)] });
  const script = ({ tools }, index) => (tools.length === 0 || index > 10 ? "Done" : turn(index));
  const { run, server } = await talk(model, script, { contextWindow: 16_000 });
  expect((await run()).notices).toEqual([]);
  const { body } = server.requests.find((request) => JSON.stringify(request.body).includes("Recall"));
  expect(/"(signature|reasoning_content)"|"thoughtSignature":"(?!skip)/.test(JSON.stringify(body))).toBe(kept);
  expect(server.rejected).toEqual([]);
});

test("Gemini behind Chat Completions gets the placeholder on foreign calls too", async () => {
  const { run, server, entries } = await talk("anthropic", [thoughtful, "Done", "Again"]);
  await run();
  await (await sessionAt(server.url, "openai-chat/gemini-3-flash-preview", { entries })).run();
  const { tool_calls } = server.requests[2].body.messages.find((message) => message.tool_calls);
  const signatures = tool_calls.map((call) => call.extra_content?.google.thought_signature);
  expect(signatures).toEqual(["skip_thought_signature_validator", undefined]);
});

test("thinking that was cut before its signature is never sent", async () => {
  const { run, server } = await talk("anthropic", [{ thinking: "Hmm", cut: 4 }, "Done"], { retry: { maxRetries: 0 } });
  expect((await run()).terminal.reason).toBe("model_error");
  await run();
  expect(server.requests[1].messages.map(({ role }) => role)).toEqual(["user"]);
});

test("Gemini's parallel calls stay together with the first one signed, and foreign calls get the placeholder", async () => {
  const { run, server, entries } = await talk("anthropic", [thoughtful, "Done", thoughtful, "Done", "Again"]);
  await run();
  for (const _ of ["switch", "resume"]) await (await sessionAt(server.url, "google", { entries })).run();
  const turns = server.requests.at(-1).body.contents.filter(({ parts }) => parts[0].functionCall);
  const own = ofType(ofType(entries, "assistant")[2].message.content, "tool_use")[0].signature;
  expect(turns.map(({ parts }) => parts.map((part) => part.thoughtSignature))).toEqual([
    ["skip_thought_signature_validator", undefined],
    [own, undefined],
  ]);
  expect(own).toBeTypeOf("string");
});

test("odd call ids are mapped for another vendor, and go back untouched to their author", async () => {
  const turn = { calls: [note("a", "functions.Note:0")] };
  const { run, server, entries } = await talk("openai-chat", [turn, turn, "Done", "Claude", "Kimi"]);
  await run();
  const idsOn = async (wire) => {
    await (await sessionAt(server.url, wire, { entries })).run();
    return ofType(blocksOf(server.requests.at(-1)), "tool_use").map(({ id }) => id);
  };
  expect(await idsOn("anthropic")).toEqual(["functions_Note_0", "functions_Note_0_1"]);
  expect((await idsOn("openai-chat"))[0]).toBe("functions.Note:0");
});

describe.each(WIRES)("on %s", (wire) => {
  test("a transcript with blank text, half an emoji and an open call resumes", async () => {
    const { run, server, entries } = await talk(wire, [thoughtful, "Done", "Again"]);
    await run();
    const damaged = structuredClone(entries.slice(0, entries.findIndex(({ type }) => type === "intent") + 1));
    ofType(damaged, "assistant")[0].message.content.splice(
      1,
      0,
      { type: "text", text: "" },
      { type: "text", text: " \n" },
    );
    ofType(damaged, "user")[0].message.content.push({ type: "text", text: "🙂".slice(0, 1) });
    const resumed = await sessionAt(server.url, wire, { entries: damaged });
    expect((await resumed.run()).terminal.text).toBe("Again");
    expect([resumed.noted, server.rejected]).toEqual([[], []]);
    expect(textOf(ofType(blocksOf(server.requests[2]), "tool_result")[0].content)).toContain(OUTCOME_UNKNOWN);
  });

  test("a refused image becomes a note, once and for all", async () => {
    const refusal = { status: 400, message: "image dimensions exceed max allowed size: 8000 pixels" };
    const { run, server } = await talk(wire, (request) =>
      ofType(blocksOf(request), "image").length ? refusal : "Fine",
    );
    expect((await run([IMAGE])).terminal.text).toBe("Fine");
    expect((await run()).terminal.text).toBe("Fine");
    expect(server.requests).toHaveLength(3);
  });

  test("each request extends the last byte for byte, across a change of mode and a resume", async () => {
    const { run, server, entries, session, space } = await talk(wire, [thoughtful, "One", "Two", thoughtful, "Three"]);
    await run();
    await session.command("/mode acceptEdits");
    await run();
    await (await sessionAt(server.url, wire, { entries, space })).run();
    const texts = server.requests.map(({ body: { messages, input, contents, ...rest } }) => {
      const text = JSON.stringify([rest, messages ?? input ?? contents], (key, value) =>
        key === "cache_control" ? undefined : value,
      );
      return text.slice(0, -2);
    });
    expect(texts).toHaveLength(5);
    for (const [at, text] of texts.slice(1).entries()) expect(text.slice(0, texts[at].length)).toBe(texts[at]);
  });
});

test("Anthropic's breakpoints are on the tools, the system prompt, and the ends of this request and the last", async () => {
  const { run, server } = await talk("anthropic", [thoughtful, thoughtful, "Done"]);
  await run();
  const { tools, system, messages } = server.requests[2].body;
  const marked = [tools, system, ...messages.map(({ content }) => content)].map(
    (list) => "cache_control" in list.at(-1),
  );
  expect(marked).toEqual([true, true, false, false, true, false, true]);
});

test.each(["anthropic", "openai", "openai-chat"])(
  "on %s, a call that was cut off never runs, and repeats are capped",
  async (wire) => {
    const calls = [{ name: "Note", arguments: '{"text":"half' }];
    const { run, noted, server } = await talk(wire, (_, index) => ({
      calls,
      stopReason: index ? "max_tokens" : "end_turn",
    }));
    const { terminal, results } = await run();
    expect(results[0].text).toContain("smaller pieces");
    expect([terminal.reason, terminal.turns, noted, server.rejected]).toEqual(["model_error", 4, [], []]);
  },
);

test("no mix of interrupts, cuts, resumes and switches makes a request that the strict server refuses", async () => {
  const text = fc.constantFrom("", " ", "Plain", "한글 🙂", "half \ud83d");
  const call = fc.record({
    name: fc.constantFrom("Note", "Guarded", "Missing"),
    input: fc.record({ text: fc.oneof(text, fc.constant("image")) }),
    id: fc.constantFrom(undefined, "", "same", "functions.Note:0"),
  });
  const turn = fc.record({
    text,
    thinking: fc.constantFrom("", "Hm"),
    calls: fc.array(call, { maxLength: 3 }),
    cut: fc.option(fc.nat(9), { nil: undefined, freq: 2 }),
    stopReason: fc.constantFrom(undefined, undefined, "max_tokens"),
  });
  const step = fc.record({
    wire: fc.constantFrom(...WIRES, "ai-sdk", "claude-sonnet-5-5"),
    turns: fc.array(turn, { minLength: 1, maxLength: 3 }),
    abortAt: fc.constantFrom("never", "thinking", "text", "question", "tool_start", "tool_end", "retry"),
    /** Resumes from a log that lacks so many entries, as after a kill. */
    lost: fc.option(fc.nat(5), { nil: undefined }),
  });
  let pending = [];
  const server = await mock(() => pending.shift() ?? "Done");
  const tools = [defineTool({ name: "Guarded", description: "Asks.", schema: z.object({}), run: () => "" })];
  const shared = { tools, approver: "events", effort: "low", space: workspace({}, { git: false }) };
  const endings = new Set();
  const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 6 }), async (steps) => {
    let entries = [];
    let session: Awaited<ReturnType<typeof sessionAt>>["session"] | undefined;
    for (const { wire, turns, abortAt, lost } of steps) {
      if (session && lost === undefined && wire in MODELS) await session.command(`/model ${MODELS[wire]}`);
      else {
        await session?.close();
        entries = JSON.parse(JSON.stringify(entries.slice(0, Math.max(1, entries.length - (lost ?? 0)))));
        ({ session } = await sessionAt(server.url, wire, { ...shared, entries }));
      }
      pending = [...turns];
      for await (const event of session.prompt("Go")) {
        if (event.type === abortAt) session.abort();
        else if (event.type === "question") session.answer(event.id, { allow: true });
        if (event.type === "terminal") endings.add(event.reason);
      }
    }
    await session.close();
    expect(server.rejected.splice(0)).toEqual([]);
  });
  await fc.assert(property, { numRuns: 40, endOnFailure: true });
  // A script can happen to be three empty replies.
  endings.delete("no_answer");
  expect([...endings].sort()).toEqual(["aborted", "completed"]);
  expect(new Set(server.requests.map(({ wire }) => wire)).size).toBe(4);
}, 120_000);
