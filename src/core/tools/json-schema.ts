// Reading a JSON Schema that comes from outside. No function here changes its argument.

import type { JsonSchema } from "../model/model.ts";
import { isObject } from "../util/json.ts";

const MAX_DEPTH = 8;

/** Providers want a plain object at the root, so alternatives are merged into one. */
export function objectSchema(schema: JsonSchema): JsonSchema {
  const { enum: _enum, not: _not, ...root } = flatten(schema, schema, 0);
  return { ...root, type: "object", properties: isObject(root.properties) ? root.properties : {} };
}

/** What a `$ref` inside the same schema points to. */
export function referent(root: JsonSchema, ref: unknown): JsonSchema {
  if (typeof ref !== "string" || !ref.startsWith("#")) return {};
  const steps = ref.split("/").slice(1);
  const found = steps.reduce<unknown>(
    (node, step) => (typeof node === "object" && node ? Reflect.get(node, step.replace(/~1/g, "/")) : undefined),
    root,
  );
  return isObject(found) ? found : {};
}

/** Merges a union of objects into one object that accepts them all. The tool still checks its real schema. */
function flatten(schema: JsonSchema, root: JsonSchema, depth: number): JsonSchema {
  const { anyOf, oneOf, allOf, $ref, ...own } = schema;
  if (!(anyOf || oneOf || allOf || $ref) || depth > MAX_DEPTH) return own;
  const members = (list: unknown) => objectsIn(list).map((member) => flatten(member, root, depth + 1));
  const choices = [...members(anyOf), ...members(oneOf)];
  const mandatory = [own, ...members(allOf), ...members($ref ? [referent(root, $ref)] : [])];
  const variants = new Map<string, Map<string, unknown>>();
  for (const { properties } of [...mandatory, ...choices]) {
    for (const [name, property] of Object.entries(isObject(properties) ? properties : {})) {
      variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(property), property));
    }
  }
  const properties = [...variants].map(([name, kinds]) => {
    return [name, kinds.size > 1 ? { anyOf: [...kinds.values()] } : [...kinds.values()][0]];
  });
  const always = requiredOf(choices[0] ?? {}).filter((name) => choices.every((one) => requiredOf(one).includes(name)));
  const required = [...new Set([...mandatory.flatMap(requiredOf), ...always])];
  return { ...own, properties: Object.fromEntries(properties), ...(required.length > 0 && { required }) };
}

export function requiredOf({ required }: JsonSchema): string[] {
  return Array.isArray(required) ? required.map(String) : [];
}

export function objectsIn(list: unknown): JsonSchema[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}
