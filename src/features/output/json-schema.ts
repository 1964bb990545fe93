import { dereference, type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import * as z from "zod";
import { orUndefined } from "../../core/errors.ts";
import type { JsonSchema } from "../../core/model/model.ts";

const MAX_ERRORS = 10;

/** Returns a function that lists what is wrong with a value. Throws if the schema itself is wrong. */
export function compile(schema: JsonSchema): (value: unknown) => string[] {
  const shape = metaSchema().safeParse(schema);
  if (!shape.success) throw new Error(z.prettifyError(shape.error));
  // The library marks up the schema that it is given.
  const lookup = dereference(structuredClone(schema) as Schema);
  for (const part of Object.values(lookup)) {
    if (typeof part === "object" && part.__absolute_ref__ && lookup[part.__absolute_ref__] === undefined) {
      throw new Error(`The reference ${part.$ref} leads nowhere. Only references within the schema are followed.`);
    }
  }
  const validator = new Validator(structuredClone(schema) as Schema, draftOf(schema), false);
  return (value) => {
    const { errors } = validator.validate(value);
    // The errors of a parent only say that a child has one.
    const causes = errors.filter(({ keyword }) => !["properties", "items", "$ref", "false"].includes(keyword));
    const shown = (causes.length > 0 ? causes : errors).slice(0, MAX_ERRORS);
    return shown.map(({ instanceLocation, error }) => `${decodeURI(instanceLocation)}: ${error}`);
  };
}

function draftOf({ $schema }: JsonSchema): SchemaDraft {
  if (/draft-04/.test(String($schema))) return "4";
  return /draft-0[67]/.test(String($schema)) ? "7" : "2020-12";
}

/** Checks the schema itself. The validator accepts a malformed one, and would then accept or refuse every value. */
function metaSchema(): z.ZodType {
  const nested = z.preprocess(
    (schema) => (typeof schema === "boolean" ? {} : schema),
    z.lazy(() => schema),
  );
  const listOf = (item: z.ZodType) => z.preprocess((one) => (Array.isArray(one) ? one : [one]), z.array(item));
  const isPattern = (source: string) => orUndefined(() => new RegExp(source, "u")) !== undefined;
  const each = (keywords: string, type: z.ZodType) => keywords.split(" ").map((key) => [key, type.optional()]);
  const schema: z.ZodType = z.object(
    Object.fromEntries([
      ...each("type", listOf(z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]))),
      ...each("properties patternProperties $defs definitions dependentSchemas", z.record(z.string(), nested)),
      ...each("additionalProperties propertyNames contains not if then else", nested),
      ...each("anyOf oneOf allOf prefixItems", z.array(nested).min(1)),
      ...each("items", listOf(nested)),
      ...each("required", z.array(z.string())),
      ...each("enum", z.array(z.unknown()).min(1)),
      ...each("minimum maximum multipleOf", z.number()),
      ...each("minLength maxLength minItems maxItems minProperties maxProperties", z.int().min(0)),
      ...each("pattern", z.string().refine(isPattern, "Not a regular expression")),
      ...each("$ref $id", z.string()),
    ]),
  );
  return schema;
}
