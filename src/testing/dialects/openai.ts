// What OpenAI's two APIs have in common.
import type { JsonSchema, ToolSpec } from "../../core/model/model.ts";
import { eachSchema, ensure, ensureItems, ensureObjectRoot, ensureToolName } from "../dialect.ts";

interface FunctionSpec {
  name: string;
  description?: string | null;
  parameters?: JsonSchema | null;
}

export function toolOf({ name, description, parameters }: FunctionSpec): ToolSpec {
  const input_schema = parameters ?? { type: "object" };
  ensureToolName(name, 64);
  ensureObjectRoot(name, input_schema);
  ensureItems(name, input_schema);
  eachSchema(input_schema, ({ exclusiveMinimum = 0, exclusiveMaximum = 0 }) => {
    const bounded = typeof exclusiveMinimum === "number" && typeof exclusiveMaximum === "number";
    ensure(bounded, `Invalid schema for function '${name}': True is not of type 'number'.`);
  });
  return { name, description: description ?? "", input_schema };
}

export function error(status: number, message: string, code: string | null = null) {
  const type = status === 429 ? "rate_limit_error" : status >= 500 ? "server_error" : "invalid_request_error";
  return { error: { message, type, param: null, code } };
}

export function overflow(tokens: number, window: number) {
  const message = `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`;
  return error(400, message, "context_length_exceeded");
}
