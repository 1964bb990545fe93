import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { flatBlocks } from "../../src/core/model/message.ts";
import { defineTool } from "../../src/sdk/index.ts";
import { blocksOf, IMAGE, note, ofType, talk } from "./wires.ts";

const imagesIn = ({ messages }) => ofType(flatBlocks(messages), "image");
const toolNamed = (name, run = () => "") =>
  defineTool({ name, description: "d", schema: z.object({}), effect: "session", run });

test.each([
  { status: 404, message: "No endpoints found that support image input" },
  { status: 500, message: "image input is not supported - hint: you may need to provide the mmproj" },
  { status: 422, message: "This is not a multimodal model" },
  { status: 400, message: "Could not process image", inStream: true },
  { status: 400, message: "Could not process image", inStream: true, text: "Lost" },
])("an image that is refused with %j becomes a note", async (refusal) => {
  for (const wire of ["openai-chat", "anthropic"]) {
    const { run, server } = await talk(wire, (request) => (imagesIn(request).length > 0 ? refusal : "Fine"));
    const { terminal, notices } = await run([IMAGE]);
    expect([terminal.text, notices]).toEqual(["Fine", [expect.stringContaining("refused an image")]]);
    expect([(await run()).terminal.text, server.requests.length]).toEqual(["Fine", 3]);
  }
});

test.each([
  { status: 404, message: "The model llama-vision does not exist" },
  { status: 500, message: "The image service timed out" },
])("%j costs no image", async (error) => {
  const { run, server } = await talk("openai-chat/llama-vision", [error, "Fine"]);
  await run([IMAGE]);
  expect(server.requests.map((request) => imagesIn(request).length)).not.toContain(0);
});

test("past the limit for many images the oldest go, even if the newest are the same picture", async () => {
  const png = Buffer.from("89504e470d0a1a0a0000000d49484452000009c4000000010802000000", "hex");
  const wide = { type: "image", source: { ...IMAGE.source, data: png.toString("base64") } };
  const calls = Array.from({ length: 21 }, () => ({ name: "Shot" }));
  const { run, server } = await talk("anthropic", [{ calls }, "Seen"], {
    tools: [toolNamed("Shot", () => ({ content: [wide] }))],
  });
  expect((await run()).notices).toEqual([expect.stringContaining("oldest 11 images")]);
  const shown = ofType(blocksOf(server.requests[1]), "tool_result").map(({ content }) => content[0].type);
  expect(shown).toEqual([...Array(11).fill("text"), ...Array(10).fill("image")]);
});

test("any history goes on with Mistral, whatever its ids and whatever follows its results", async () => {
  const call = fc.tuple(
    fc.constantFrom("a", "image", "failure"),
    fc.constantFrom(undefined, "same", "c00000002", "a|b"),
  );
  for (const batch of fc.sample(fc.array(call, { minLength: 1, maxLength: 3 }), 6)) {
    const calls = batch.map(([text, id]) => note(text, id));
    const { run, session, server } = await talk("openai-chat", [{ calls }, "One", { calls }, "Two", "Three"]);
    await run();
    await session.command("/model openai-chat/devstral-2512");
    expect((await run()).terminal.text).toBe("Two");
    const refused = server.rejected.length;
    expect([(await run()).terminal.text, server.rejected.length]).toEqual(["Three", refused]);
    expect(JSON.stringify(server.requests[4].body)).toContain(
      JSON.stringify(server.requests[3].body.messages).slice(0, -1),
    );
  }
});

test("an account that may not have summaries keeps its effort", async () => {
  const refusal = { status: 400, message: "Your organization must be verified to generate reasoning summaries." };
  const { run, server } = await talk("openai", ({ body }) => (body.reasoning.summary ? refusal : "Hi"), {
    effort: "high",
  });
  expect((await run()).notices).toEqual([expect.stringContaining("refused to show its thinking")]);
  expect(server.requests[1].body.reasoning).toEqual({ effort: "high" });
});

test("a gateway that knows nothing of thinking is no longer asked for it", async () => {
  const refusal = { status: 400, message: "thinking: Extra inputs are not permitted" };
  const { run } = await talk("sonnet", ({ body }) => (body.thinking ? refusal : "Hi"));
  expect((await run()).terminal.text).toBe("Hi");
});

test.each([
  ["anthropic", (at) => `tools.${at}.custom.input_schema: JSON schema is invalid`],
  ["openai", () => "Invalid schema for function 'mcp__db__odd': 'int' is not valid under any of the given schemas."],
  ["google", (at) => `* GenerateContentRequest.tools[0].function_declarations[${at}].parameters: schema too deep`],
])("a server's tool that %s refuses is left out by name, and the model is told", async (wire, complaint) => {
  const script = ({ tools }) => {
    const at = tools.findIndex(({ name }) => name === "mcp__db__odd");
    return at < 0 ? "Fine" : { status: 400, message: complaint(at) };
  };
  const { run, server } = await talk(wire, script, { tools: [toolNamed("mcp__db__odd"), toolNamed("mcp__db__odd_2")] });
  expect((await run()).notices).toEqual([expect.stringContaining("mcp__db__odd is left out")]);
  const [first, second] = server.requests;
  expect(second.tools).toHaveLength(first.tools.length - 1);
  expect(second.system).toContain("mcp__db__odd cannot be used");
});

test("a built-in tool is never left out", async () => {
  const { run, server } = await talk("anthropic", () => ({ status: 400, message: "tools.0.input_schema: invalid" }));
  expect([(await run()).terminal.reason, server.requests.length]).toEqual(["model_error", 1]);
});
