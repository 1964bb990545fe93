import * as z from "zod";
import { orUndefined } from "../errors.ts";
import { isObject, type JsonObject } from "../util/json.ts";
import { listOf } from "../util/text.ts";
import { specOf, type Tool } from "./tool.ts";

const MAX_FIELDS = 30;

/** How an input differs from its tool's schema. zod drops unknown fields without a word, but one is often the mistake. */
export function differencesOf(tool: Tool, input: JsonObject, error: z.ZodError): string {
  const properties = orUndefined(() => specOf(tool).input_schema.properties);
  const fields = isObject(properties) ? Object.keys(properties) : [];
  const unknown = Object.keys(input).filter((name) => !fields.includes(name));
  if (fields.length === 0 || unknown.length === 0) return z.prettifyError(error);
  return `${z.prettifyError(error)}\nIt has no field ${listOf(unknown)}. Its fields are ${listOf(fields, MAX_FIELDS)}.`;
}
