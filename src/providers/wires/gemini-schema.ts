// Gemini takes a subset of OpenAPI's schemas, and refuses every keyword outside it.

import type { JsonSchema } from "../../core/model/model.ts";
import { flatten, objectsIn, referent, requiredOf } from "../../core/tools/json-schema.ts";
import { isObject } from "../../core/util/json.ts";
import { portableSchema } from "../schema.ts";

const KEPT = ["description", "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"];
const TYPES = ["string", "number", "integer", "boolean", "array", "object"];
/** References are written out in place, so a schema that uses them heavily has to end somewhere. */
const MAX_EXPANSIONS = 200;

interface Walk {
  root: JsonSchema;
  expansions: number;
}

/** Undefined for a tool that takes nothing, since an object without properties is refused at the root. */
export function geminiParameters(schema: JsonSchema): JsonSchema | undefined {
  const parameters = convert(portableSchema(schema), { root: schema, expansions: 0 }, []);
  return parameters.properties ? parameters : undefined;
}

function convert(given: unknown, walk: Walk, refs: unknown[]): JsonSchema {
  if (!isObject(given)) return { type: "string" };
  const { $ref, allOf, anyOf, oneOf, ...own } = given;
  if ($ref) {
    if (refs.includes($ref) || walk.expansions++ > MAX_EXPANSIONS) return { type: "object" };
    return convert({ ...referent(walk.root, $ref), ...own }, walk, [...refs, $ref]);
  }
  if (allOf) {
    const members = objectsIn(allOf).map((member) => convert(member, walk, refs));
    return convert({ ...members[0], ...flatten({ ...own, allOf: members }, walk.root, 0) }, walk, refs);
  }
  const { description, ...shared } = own;
  const types = Array.isArray(own.type) ? own.type.map((type) => ({ type })) : undefined;
  const options = objectsIn(anyOf ?? oneOf ?? types);
  if (options.length === 0) return single(own, (inner) => convert(inner, walk, refs));

  const real = options.filter((option) => option.type !== "null");
  const common = types || !Array.isArray(shared.type) ? shared : {};
  const converted = real.map((option) => convert({ ...common, ...option }, walk, refs));
  if (converted.length > 1) {
    // Nothing may stand beside anyOf, so the description moves inside.
    return { anyOf: converted.map((option) => (option.anyOf ? option : { description, ...option })) };
  }
  const [only = { type: "string" }] = converted;
  if (only.anyOf) return only;
  return { description, ...only, ...(real.length < options.length && { nullable: true }) };
}

function single(schema: JsonSchema, inner: (schema: unknown) => JsonSchema): JsonSchema {
  const values = ("const" in schema ? [schema.const] : [schema.enum ?? []].flat()).filter((value) => value !== null);
  const implied = schema.properties ? "object" : schema.items ? "array" : typeof values[0];
  const type = [schema.type, implied].find((name) => TYPES.includes(String(name))) ?? "string";
  const result: JsonSchema = {
    type,
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => KEPT.includes(key))),
  };
  if (values.length > 0 && type === "string") result.enum = values.map(String);
  // Only strings can be enumerated.
  else if (values.length > 0) result.description = `${schema.description ?? ""} One of: ${values.join(", ")}.`.trim();
  if (type === "array") result.items = inner(Array.isArray(schema.items) ? { anyOf: schema.items } : schema.items);
  const properties = Object.entries(type === "object" && isObject(schema.properties) ? schema.properties : {});
  if (properties.length > 0) {
    result.properties = Object.fromEntries(properties.map(([name, property]) => [name, inner(property)]));
    result.required = requiredOf(schema).filter((name) => properties.some(([defined]) => defined === name));
  }
  return result;
}
