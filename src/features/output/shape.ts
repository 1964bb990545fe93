import * as z from "zod";
import { UsageError, userErrorMessage } from "../../core/errors.ts";
import type { JsonSchema } from "../../core/model/model.ts";

/** What the final answer has to look like, as the input of a tool. */
export interface Shape {
  inputSchema: JsonSchema;
  /** The answer that an input holds. Throws with what is wrong. */
  read(input: Record<string, unknown>): Promise<unknown>;
}

interface Checker {
  json: JsonSchema;
  check(value: unknown): unknown;
}

export async function shapeOf(schema: z.ZodType | JsonSchema): Promise<Shape> {
  const { json, check } = await checkerOf(schema).catch((error) => {
    throw new UsageError(`The output schema (--json-schema) is not usable: ${userErrorMessage(error)}`);
  });
  const isPlainObject =
    json.type === "object" && !["anyOf", "oneOf", "allOf", "not", "enum"].some((key) => key in json);
  if (isPlainObject) return { inputSchema: json, read: async (input) => check(input) };
  return {
    inputSchema: wrapped(json),
    async read(input) {
      if (!("value" in input)) throw new Error('Put the answer in "value".');
      return check(input.value);
    },
  };
}

async function checkerOf(schema: z.ZodType | JsonSchema): Promise<Checker> {
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) throw new Error("It must be an object.");
  if (isZod(schema)) {
    return {
      json: z.toJSONSchema(schema, { io: "input" }),
      async check(value) {
        const parsed = await schema.safeParseAsync(value);
        if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
        return parsed.data;
      },
    };
  }
  const validate = (await import("./json-schema.ts")).compile(schema);
  return {
    json: schema,
    check(value) {
      const errors = validate(value);
      if (errors.length > 0) throw new Error(errors.join("\n"));
      return value;
    },
  };
}

/** The host's zod is another copy than the bundled one, so `instanceof` would fail. */
function isZod(schema: object): schema is z.ZodType {
  return "safeParseAsync" in schema;
}

/** A tool's input is always an object, so any other schema is nested under `value`, and its `$ref`s are adjusted. */
function wrapped(schema: JsonSchema): JsonSchema {
  const moved = JSON.stringify(schema, (key, value) =>
    key === "$ref" && typeof value === "string"
      ? value.replace(/^#(?=\/|$)(?!\/(\$defs|definitions)\/)/, "#/properties/value")
      : value,
  );
  const { $schema: _, $id: __, $defs, definitions, ...value } = JSON.parse(moved);
  return {
    type: "object",
    properties: { value },
    required: ["value"],
    ...($defs && { $defs }),
    ...(definitions && { definitions }),
  };
}
