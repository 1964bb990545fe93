import { describe, expect, test } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { mock } from "../support/mock.ts";
import { blocksOf, IMAGE, KEY, note, ofType, repliesIn, sessionAt, talk, WIRES } from "./wires.ts";

describe.each([...WIRES, "ai-sdk"])("on %s", (wire) => {
  test("text and thinking stream in pieces and are logged whole", async () => {
    const { run, entries } = await talk(wire, [{ thinking: "Let me see", text: "안녕 🙂 there" }]);
    const { events, terminal } = await run();
    expect(terminal).toMatchObject({ reason: "completed", text: "안녕 🙂 there" });
    expect(ofType(events, "text")).toHaveLength(2);
    expect(ofType(entries, "assistant")[0].message.content[0].thinking).toBe("Let me see");
  });

  test("parallel calls run once each, and their results go back in order", async () => {
    const { run, noted, server } = await talk(wire, [{ thinking: "Two", calls: [note("a"), note("b")] }, "Done"]);
    await run();
    expect(noted).toEqual(["a", "b"]);
    const results = ofType(blocksOf(server.requests[1]), "tool_result");
    expect(results.map((result) => textOf(result.content))).toEqual(["noted a", "noted b"]);
    expect(server.rejected).toEqual([]);
  });

  test("images of the user and of a tool reach the model", async () => {
    const { run, server } = await talk(wire, [{ calls: [note("image")] }, "Seen"]);
    await run([{ type: "text", text: "Look" }, IMAGE]);
    const blocks = blocksOf(server.requests[1]).flatMap((block) => block.content ?? block);
    expect(ofType(blocks, "image")).toEqual([IMAGE, IMAGE]);
  });

  test("a call that fails and returns an image does not spoil the conversation", async () => {
    const { run, server } = await talk(wire, [{ calls: [note("failure")] }, "Seen"]);
    expect([(await run()).terminal.text, server.rejected]).toEqual(["Seen", []]);
  });

  test("usage counts cached tokens apart from the rest", async () => {
    const usage = {
      input_tokens: 9000,
      output_tokens: 70,
      cache_read_input_tokens: 500,
      cache_creation_input_tokens: 0,
    };
    const { terminal } = await (await talk(wire, [{ text: "Hi", usage }])).run();
    expect(terminal.usage).toEqual(usage);
    expect(terminal.costUsd).toBeGreaterThan(0);
  });

  test("each passing error is retried, after the wait that the server asks for", async () => {
    const failures = [408, 409, 429, 500, 503, 529].map((status) => ({ status, headers: { "retry-after-ms": "7" } }));
    const { events, terminal } = await (await talk(wire, [...failures, "Fine"])).run();
    expect(terminal.text).toBe("Fine");
    expect(ofType(events, "retry")).toMatchObject(failures.map(({ status }) => ({ status, delayMs: 7 })));
  });

  test("a final error ends the run at once, in one line without the key", async () => {
    const kinds = { 400: "invalid", 401: "auth", 402: "billing", 403: "auth", 404: "invalid" };
    const script = Object.keys(kinds).map((status) => ({ status: Number(status), message: `No:\n${KEY}` }));
    const { run, entries } = await talk(wire, script);
    for (const kind of Object.values(kinds)) {
      const { terminal, events } = await run();
      expect(terminal).toMatchObject({ reason: "model_error", modelError: { kind } });
      expect(terminal.message).toMatch(/^[^\n]+No: \[redacted(:\w+)?\][^\n]+$/);
      expect(JSON.stringify([events, entries])).not.toContain(KEY);
    }
  });

  test("an overflow has its own reason", async () => {
    const server = await mock(["Never"], { window: 50 });
    const { terminal } = await (await sessionAt(server.url, wire)).run();
    expect(terminal.reason).toBe("overflow");
  });

  test.each([
    ["ends early", { cut: true }],
    ["loses its connection", { cut: true, reset: true }],
    ["falls silent", { delayMs: 60_000 }],
    ["reports an overload inside it", { status: 529, inStream: true, message: "Overloaded" }],
  ])("a stream that %s is retried, and nothing of it runs or is kept", async (_, fault) => {
    const script = [{ text: "Lost", calls: [note("never")], ...fault }, "Kept", "Kept"];
    const { run, noted, entries } = await talk(wire, script, { retry: fault.delayMs && { stallMs: 300 } });
    expect((await run()).terminal.reason).toBe("completed");
    expect(noted).toEqual([]);
    expect(repliesIn(entries)).toEqual(["Kept"]);
  });

  test("an abort ends a stalled stream, and the next request is valid", async () => {
    const { session, run, server } = await talk(wire, [{ thinking: "So", text: "Half", stall: true }, "Again"]);
    let last = {};
    for await (last of session.prompt("Go")) if (last.type === "text") session.abort();
    expect(last.reason).toBe("aborted");
    expect((await run()).terminal.text).toBe("Again");
    expect(server.rejected).toEqual([]);
  });

  test("the last turn forbids calls", async () => {
    const { run, server } = await talk(wire, [{ calls: [note("a")] }, "Summary"], { maxTurns: 1 });
    await run();
    const [first, last] = server.requests;
    expect(first.tools).not.toEqual([]);
    expect(last.toolChoice === "none" || last.tools.length === 0).toBe(true);
  });
});
