import * as z from "zod";
import { messageOf, UsageError, userErrorMessage } from "../../core/errors.ts";
import type { ExtensionFactory } from "../../core/extension.ts";
import { textOf } from "../../core/model/message.ts";
import type { JsonSchema } from "../../core/model/model.ts";
import { defineTool } from "../../core/tools/tool.ts";

const NAME = "StructuredOutput";
const MAX_ATTEMPTS = 5;

export function structuredOutput(shape: Shape): ExtensionFactory {
  return (host) => {
    let answer: { value: unknown } | undefined;
    let failures = 0;

    /** Counts a failed attempt, and returns whether the model gets another. */
    function recordFailure(why: string): boolean {
      if (++failures < MAX_ATTEMPTS) return true;
      host.halt("invalid_output", `No answer matched the output schema in ${MAX_ATTEMPTS} attempts. ${why}`);
      return false;
    }

    const tool = defineTool({
      name: NAME,
      description: "Give your final answer. Call it once, after all other work: nothing else reaches the caller.",
      schema: z.looseObject({}),
      jsonSchema: shape.inputSchema,
      effect: "session",
      neverWrites: true,
      servesHarness: true,
      alwaysOffered: true,
      async run(input) {
        try {
          answer = { value: await shape.read(input) };
          return { content: "Accepted.", final: true };
        } catch (error) {
          return { content: `The answer does not match the schema:\n${messageOf(error)}`, isError: true };
        }
      },
    });

    return {
      name: "structured output",
      tools: () => [tool],
      aroundModel(step, next) {
        // A model that was sent back to work has to answer anew.
        answer = undefined;
        return next(step);
      },
      afterBatch(results) {
        const failed = results.findLast((result) => result.name === NAME && result.isError);
        if (answer) failures = 0;
        else if (failed) recordFailure(textOf(failed.content));
      },
      onStop() {
        if (answer || !recordFailure(`The model did not call ${NAME}.`)) return;
        host.inbox.push({ source: "output", content: `Give your final answer by calling ${NAME}.` });
      },
      onEnd() {
        const findings = answer && { structuredOutput: answer.value };
        answer = undefined;
        failures = 0;
        return findings;
      },
    };
  };
}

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
