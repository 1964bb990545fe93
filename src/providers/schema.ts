// Tool schemas come from anywhere, and one that a vendor does not support fails the whole request.

import type { JsonSchema } from "../core/model/model.ts";
import { objectSchema } from "../core/tools/json-schema.ts";
import { isObject } from "../core/util/json.ts";
import { memoize } from "../core/util/memoize.ts";

const UNIONS = ["anyOf", "oneOf", "allOf"];
const LISTS = [...UNIONS, "prefixItems"];
const MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SINGLES = ["items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"];

/** What all vendors take: a plain object at the root, and `items` on every array. */
export const portableSchema = memoize((schema: JsonSchema): JsonSchema => {
  const { $schema: _, ...root } = objectSchema(schema);
  return withItems(root);
});

function withItems(schema: JsonSchema): JsonSchema {
  const copy = { ...schema };
  const visit = (inner: unknown) => (isObject(inner) ? withItems(inner) : inner);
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
