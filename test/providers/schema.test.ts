import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { portableSchema } from "../../src/providers/schema.ts";
import { defineTool } from "../../src/sdk/index.ts";
import { talk, WIRES } from "./wires.ts";

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

test("a union at the root becomes one object that takes every choice", () => {
  const read = { const: "read" };
  const write = { const: "write" };
  const schema = { anyOf: [object({ kind: read }), object({ kind: write, text: { type: "string" } })] };
  const properties = { kind: { anyOf: [read, write] }, text: { type: "string" } };
  expect(portableSchema(schema)).toEqual({ type: "object", properties, required: ["kind"] });
});

test("the boolean keywords of older drafts are written as today's draft has them", () => {
  const old = {
    type: "number",
    minimum: 0,
    exclusiveMinimum: true,
    maximum: 9,
    exclusiveMaximum: false,
    required: true,
  };
  expect(portableSchema(object({ old }))).toEqual(object({ old: { type: "number", exclusiveMinimum: 0, maximum: 9 } }));
});

const { schema } = fc.letrec((tie) => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      {},
      { type: "array" },
      { type: ["array", "string", "null"] },
      { enum: [1, 2] },
      { const: "a" },
      { type: "number", minimum: 0, exclusiveMinimum: true, required: true },
      { $ref: "#" },
      { type: "string", format: "uri" },
    ),
    fc
      .dictionary(fc.constantFrom("a", "items", "type"), tie("schema"))
      .map((properties) => ({ ...object(properties), additionalProperties: false })),
    fc
      .tuple(fc.constantFrom("anyOf", "oneOf", "allOf"), fc.array(tie("schema"), { minLength: 1, maxLength: 3 }))
      .map(([union, list]) => ({ description: "d", [union]: list })),
    fc.oneof(tie("schema"), fc.array(tie("schema"), { maxLength: 2 })).map((items) => ({ type: "array", items })),
  ),
}));

test.each(WIRES)("%s accepts any tool's schema, and the original is left alone", async (wire) => {
  const schemas = fc.sample(schema, 60).flatMap((inner) => [inner, object({ inner })]);
  const before = JSON.stringify(schemas);
  const tools = schemas.map((jsonSchema, at) =>
    defineTool({ name: `t${at}`, description: "d", schema: z.any(), jsonSchema, run: () => "" }),
  );
  const { run, server } = await talk(wire, ["Hi"], { tools });
  await run();
  expect(server.rejected).toEqual([]);
  expect(server.requests[0].tools.filter(({ name }) => /^t\d/.test(name))).toHaveLength(120);
  expect(JSON.stringify(schemas)).toBe(before);
});
