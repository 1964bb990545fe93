import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import * as z from "zod";
import { UsageError } from "../../src/core/errors.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const answer = (input) => call("StructuredOutput", input);
const COUNT = { type: "object", properties: { n: { type: "integer" } }, required: ["n"], additionalProperties: false };
const start = (outputSchema, script, options) =>
  open(workspace({}, { git: false }), script, { outputSchema, ...options });

test.each([
  ["JSON Schema", COUNT],
  ["zod", z.object({ n: z.int() })],
])("with %s, prose and a wrong answer are sent back, and a right one ends the run", async (_, schema) => {
  const { run, model } = await start(schema, ["It is three.", answer({ n: "three" }), answer({ n: 3 })]);
  const { terminal, results } = await run();
  expect(seen(model.requests[1])).toContain("by calling StructuredOutput");
  expect(results[0].text).toMatch(/#\/n: .*integer|at n/);
  expect(terminal).toMatchObject({ reason: "completed", structuredOutput: { n: 3 }, turns: 3 });
});

test.each([
  ["never calls the tool", "No."],
  ["never matches", answer({ n: 1, extra: true })],
])("a model that %s gets five attempts in each run", async (_, turn) => {
  const { run } = await start(COUNT, () => turn);
  for (const { terminal } of [await run(), await run()]) {
    expect(terminal).toMatchObject({ reason: "invalid_output", turns: 5 });
    expect(terminal.structuredOutput).toBeUndefined();
  }
});

test.each([
  [{ type: "boolean" }, "no", false],
  [{ type: ["string", "null"] }, 1, null],
  [{ type: "array", items: { $ref: "#" } }, [[1]], [[], [[]]]],
  [{ type: "array", items: { $ref: "#/$defs/n" }, $defs: { n: { type: "number" } } }, ["one"], [1]],
  [z.array(z.string()), [1], ["a"]],
])("a root that is not an object works: %#", async (schema, wrong, right) => {
  const { run, model } = await start(schema, [answer({}), answer({ value: wrong }), answer({ value: right })]);
  expect((await run()).terminal).toMatchObject({ turns: 3, structuredOutput: right });
  const shown = new Validator(model.requests[0].tools.find((tool) => tool.name === "StructuredOutput").input_schema);
  expect([wrong, right].map((value) => shown.validate({ value }).valid)).toEqual([false, true]);
});

test("zod's defaults, transforms and asynchronous refinements apply", async () => {
  const name = z.string().refine(async (text) => text !== "bad");
  const schema = z.object({ size: name.transform((text) => text.length), tags: z.array(z.string()).default([]) });
  const { run } = await start(schema, [answer({ size: "bad" }), answer({ size: "good" })]);
  expect((await run()).terminal.structuredOutput).toEqual({ size: 4, tags: [] });
});

test("an answer from before the model was sent back to work does not count", async () => {
  let stops = 0;
  const gate = ({ inbox }) => ({
    name: "gate",
    onStop: () => void (stops++ || inbox.push({ source: "gate", content: "Fix it" })),
  });
  const { run } = await start(COUNT, [answer({ n: 1 }), "Fixed.", answer({ n: 2 })], { extensions: [gate] });
  expect((await run()).terminal.structuredOutput).toEqual({ n: 2 });
});

test.each([
  [{ type: "objekt" }, "type"],
  [{ properties: { a: { required: true } } }, "properties.a.required"],
  [{ properties: { a: "string" } }, "properties.a"],
  [{ pattern: "(" }, "regular expression"],
  [{ items: { $ref: "#/$defs/lost" } }, "#/$defs/lost"],
  [[], "must be an object"],
  [z.date(), "Date"],
])("a bad schema is refused before any request: %#", async (schema, cause) => {
  const error = await start(schema, []).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(cause);
});
