// A reply's bytes, from the socket to the assembled message.
import { once } from "node:events";
import { createServer } from "node:http";
import { setImmediate as nextTick } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { callsOf, textOf, toContent } from "../../src/core/model/message.ts";
import { ModelError } from "../../src/core/model/model.ts";
import { DEFAULT_RETRY, request } from "../../src/core/model/request.ts";
import { validHistory } from "../../src/core/model/valid-history.ts";
import { connect } from "../../src/providers/connect.ts";
import { anthropic } from "../../src/testing/dialects/anthropic.ts";
import { chat } from "../../src/testing/dialects/chat.ts";
import { gemini } from "../../src/testing/dialects/gemini.ts";
import { responses } from "../../src/testing/dialects/responses.ts";
import { completeReply } from "../../src/testing/script.ts";
import { envAt, MODELS } from "../providers/wires.ts";

const DIALECTS = { anthropic, openai: responses, "openai-chat": chat, google: gemini };

const words = fc.string({ unit: fc.constantFrom(...'a 한🙂"\\\n\r\u2028}', "data: ", "[DONE]"), maxLength: 8 });
const replies = fc.record({
  text: words.map((text) => `x${text}`),
  thinking: words,
  calls: fc.array(fc.record({ name: fc.constantFrom("Read", "Edit"), input: fc.record({ text: words }) }), {
    maxLength: 3,
  }),
});

function eventsOf(wire, reply) {
  const whole = completeReply(reply, () => 10);
  const calls = whole.calls.map((call, at) => ({ ...call, id: `call_${at}` }));
  return DIALECTS[wire].events({
    ...whole,
    calls,
    serial: "1",
    model: "m",
    request: { system: "", tools: [], messages: [] },
  });
}

const dataOf = (event) => (typeof event === "string" ? event : JSON.stringify(event));
const bytesOf = (events, end = "\n") =>
  Buffer.from(events.map((event) => `data: ${dataOf(event)}${end}${end}`).join(""));
const saidIn = (message) => ({
  text: textOf(message.content),
  calls: callsOf(message).map(({ name, input }) => ({ name, input })),
});

/** Gives a function that sends these chunks as the reply to one request, and returns the message or the error. */
async function listener(wire) {
  let chunks = [];
  const server = createServer({ noDelay: true }, async (incoming, response) => {
    incoming.resume();
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const chunk of chunks) await nextTick(response.write(chunk));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const env = envAt(`http://127.0.0.1:${server.address().port}`);
  const model = await connect(MODELS[wire], { env, providers: {}, overrides: {}, warn() {} });
  const step = { model, system: "", tools: [], messages: [{ role: "user", content: toContent("Go") }] };
  const context = { signal: new AbortController().signal, emit() {}, onDiscard() {} };
  return (given) => {
    chunks = given;
    return request(step, { ...context, retry: { ...DEFAULT_RETRY, maxRetries: 0 } }).catch((error) => error);
  };
}

/** Every object or list inside a value, with each of its keys. */
const slotsIn = (value) =>
  typeof value === "object" && value ? Object.keys(value).flatMap((key) => [[value, key], ...slotsIn(value[key])]) : [];

describe.each(Object.keys(DIALECTS))("on %s", (wire) => {
  test("a reply is the same wherever its bytes are split, and however its lines end", async () => {
    const hear = await listener(wire);
    const cuts = fc.array(fc.nat(), { maxLength: 12 });
    const property = fc.asyncProperty(replies, cuts, fc.constantFrom("\n", "\r\n", "\r"), async (reply, cuts, end) => {
      const bytes = bytesOf(eventsOf(wire, reply), end);
      const inCharacter = Math.max(0, bytes.indexOf("한") + 1);
      const places = [0, inCharacter, ...cuts.map((cut) => cut % bytes.length)].sort((a, b) => a - b);
      const message = await hear(places.map((from, at) => bytes.subarray(from, places[at + 1])));
      expect(saidIn(message)).toEqual({ text: reply.text, calls: reply.calls });
    });
    await fc.assert(property, { numRuns: 25 });
  });

  test("a stream that ends at any byte is the whole reply, or an error that is retried", async () => {
    const hear = await listener(wire);
    const property = fc.asyncProperty(replies, fc.nat(), async (reply, lost) => {
      const bytes = bytesOf(eventsOf(wire, reply));
      const heard = await hear([bytes.subarray(0, bytes.length - (lost % (bytes.length + 1)))]);
      if (heard instanceof Error) expect([heard.message, heard.retryable]).toEqual([heard.message, true]);
      else expect(saidIn(heard)).toEqual({ text: reply.text, calls: reply.calls });
    });
    await fc.assert(property, { numRuns: 50 });
  });

  test("a field of the wrong type gives an error that names the model, or a message that can be sent again", async () => {
    const hear = await listener(wire);
    const junk = fc.constantFrom(null, undefined, 7, "x", true, [], {}, [null]);
    const property = fc.asyncProperty(replies, fc.noBias(fc.nat()), junk, async (reply, which, value) => {
      const events = JSON.parse(JSON.stringify(eventsOf(wire, reply)));
      const slots = events.flatMap(slotsIn);
      const [holder, key] = slots[which % slots.length];
      holder[key] = value;
      const heard = await hear([bytesOf(events)]);
      if (heard instanceof ModelError) return void expect(heard.message).toContain(MODELS[wire]);
      for (const block of validHistory([heard]).flatMap(({ content }) => content)) {
        for (const field of ["text", "thinking", "id", "name", "signature"])
          if (block[field] !== undefined) expect(block[field], field).toBeTypeOf("string");
      }
      expect(Object.values(heard.usage).filter((count) => !Number.isFinite(count))).toEqual([]);
    });
    await fc.assert(property, { numRuns: 100 });
  });
});
