// Tool schemas come from anywhere, and one that a vendor does not support fails the whole request.

import type { JsonSchema, ToolSpec } from "../core/model/model.ts";
import { objectSchema } from "../core/tools/json-schema.ts";
import { isObject } from "../core/util/json.ts";
import { memoize } from "../core/util/memoize.ts";

const UNIONS = ["anyOf", "oneOf", "allOf"];
const LISTS = [...UNIONS, "prefixItems"];
const MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SINGLES = ["items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"];

/** What all vendors take: a plain object at the root, today's keywords, and `items` on every array. */
export const portableSchema = memoize((schema: JsonSchema): JsonSchema => {
  const { $schema: _, ...root } = objectSchema(schema);
  return portable(root);
});

/** Whether Anthropic takes the names of a tool's parameters. */
export function hasPlainKeys(schema: JsonSchema): boolean {
  return Object.keys(portableSchema(schema).properties ?? {}).every((key) => /^[\w.-]{1,64}$/.test(key));
}

/** A session can do without a server's tool. It cannot do without its own, so a fault in those stays an error. */
export function isFromMcp({ name }: ToolSpec): boolean {
  return name.startsWith("mcp__");
}

function portable(schema: JsonSchema): JsonSchema {
  const copy = withoutOldFlags(schema);
  const visit = (inner: unknown) => (isObject(inner) ? portable(inner) : inner);
  // A list under `items` is the tuple of older drafts.
  if (Array.isArray(copy.items)) copy.items = copy.items.length > 0 ? { anyOf: copy.items } : {};
  if (!copy.items && [copy.type].flat().includes("array")) copy.items = {};
  for (const [key, value] of Object.entries(copy)) {
    if (SINGLES.includes(key)) copy[key] = visit(value);
    else if (LISTS.includes(key) && Array.isArray(value)) copy[key] = value.map(visit);
    else if (MAPS.includes(key) && isObject(value)) {
      copy[key] = Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, visit(inner)]));
    }
  }
  return copy;
}

const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };

/** Drafts 3 and 4, and OpenAPI 3.0, have booleans where today's draft has a number or a list. */
function withoutOldFlags(schema: JsonSchema): JsonSchema {
  const copy = { ...schema };
  for (const [exclusive, inclusive] of Object.entries(BOUNDS)) {
    if (copy[exclusive] === true && inclusive in copy) {
      copy[exclusive] = copy[inclusive];
      delete copy[inclusive];
    } else if (typeof copy[exclusive] === "boolean") delete copy[exclusive];
  }
  if (!Array.isArray(copy.required)) delete copy.required;
  return copy;
}
