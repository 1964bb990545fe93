import type * as Api from "@google/genai";
import { type AssistantBlock, type Message, textOf, type UserMessage } from "../../core/model/message.ts";
import type { Effort, JsonSchema, ToolSpec } from "../../core/model/model.ts";
import { promptTokens } from "../../core/model/spending.ts";
import {
  type Answer,
  conversation,
  type Dialect,
  eachSchema,
  ensure,
  ensureItems,
  ensureObjectRoot,
  ensureToolName,
  fromModel,
  fromUser,
  mediaBlock,
  parseArguments,
  pieces,
  sign,
  textBlock,
} from "../dialect.ts";

interface Body {
  contents: Api.Content[];
  systemInstruction?: Api.Content;
  tools?: Api.Tool[];
  toolConfig?: Api.ToolConfig;
  generationConfig?: Api.GenerationConfig;
}

const PLACEHOLDER = "skip_thought_signature_validator";
const KEYWORDS =
  /^(anyOf|default|description|enum|example|format|items|(max|min)(Items|Length|Properties|imum)|nullable|pattern|properties|propertyOrdering|required|title|type)$/;
const FINISHES = { end_turn: "STOP", aborted: "STOP", tool_use: "STOP", max_tokens: "MAX_TOKENS", refusal: "SAFETY" };
const STATUSES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

export const gemini: Dialect = {
  read(raw, model) {
    const { contents, systemInstruction, tools = [], toolConfig, generationConfig } = raw as Body;
    const level = generationConfig?.thinkingConfig?.thinkingLevel;
    return {
      system: textOf((systemInstruction?.parts ?? []).map(({ text = "" }) => textBlock(text))),
      messages: conversation(contents.map((content, at) => messageOf(content, contents[at - 1], model))),
      tools: tools.flatMap((tool) => tool.functionDeclarations ?? []).map(toolOf),
      maxTokens: generationConfig?.maxOutputTokens,
      ...(toolConfig?.functionCallingConfig?.mode === "NONE" && { toolChoice: "none" }),
      ...(level && { effort: level.toLowerCase() as Effort }),
    };
  },
  events(answer) {
    const chunks = partsOf(answer).map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] }));
    return [...chunks, closing(answer, [{ text: "" }])];
  },
  closing: 1,
  whole: (answer) => closing(answer, partsOf(answer)),
  error: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? "INTERNAL" } }),
  overflow: (tokens, window) =>
    gemini.error(400, `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`),
};

function toolOf({ name = "", description = "", parameters, parametersJsonSchema }: Api.FunctionDeclaration): ToolSpec {
  ensureToolName(name, 64);
  const strict = parameters as JsonSchema | undefined;
  if (strict) {
    ensure(Object.keys(strict.properties ?? {}).length > 0, `${name}: properties should be non-empty for OBJECT type.`);
    ensureItems(name, strict);
    eachSchema(strict, (schema) => ensureSubset(name, schema));
  }
  ensure(!(strict && parametersJsonSchema), `${name}: parameters and parametersJsonSchema are mutually exclusive.`);
  const input_schema = strict ?? (parametersJsonSchema as JsonSchema) ?? { type: "object" };
  ensureObjectRoot(name, input_schema);
  return { name, description, input_schema };
}

function ensureSubset(name: string, schema: JsonSchema): void {
  const { type, anyOf, enum: values = [], required = [], properties = {} } = schema as Api.Schema;
  for (const key of Object.keys(properties))
    ensure(/^[a-z_]\w{0,63}$/i.test(key), `${name}: invalid parameter ${key}.`);
  for (const key of Object.keys(schema)) ensure(KEYWORDS.test(key), `Unknown name "${key}" in the schema of ${name}.`);
  ensure(anyOf ? Object.keys(schema).length === 1 : typeof type === "string", `${name}: needs a type, or anyOf alone.`);
  ensure(
    values.every((value) => typeof value === "string"),
    `${name}: only strings can be enumerated.`,
  );
  ensure(
    required.every((property) => Object.hasOwn(properties, property)),
    `${name}: a required property is not defined.`,
  );
}

function messageOf({ role, parts = [] }: Api.Content, previous: Api.Content | undefined, model: string): Message {
  ensure(parts.length > 0, "contents.parts must not be empty.");
  ensure(
    parts.every((part) => part.text !== "" || part.thoughtSignature),
    "Unable to submit an empty text part.",
  );
  if (role === "model") return fromModel(model, replyOf(parts, model));
  const calls = previous?.parts?.flatMap((part) => part.functionCall ?? []) ?? [];
  const answered = calls.every(({ name }, at) => parts[at]?.functionResponse?.name === name);
  ensure(
    calls.length === 0 || (answered && parts.length === calls.length),
    "The number of function response parts must equal the number of function call parts.",
  );
  return fromUser(parts.map(inputOf));
}

function inputOf({ text = "", inlineData, functionResponse }: Api.Part): UserMessage["content"][number] {
  if (inlineData) return mediaBlock(inlineData.mimeType ?? "", inlineData.data ?? "");
  if (!functionResponse) return textBlock(text);
  const { id, name = "", response = {} } = functionResponse;
  const content = [textBlock(String(response.output ?? response.error ?? JSON.stringify(response)))];
  return { type: "tool_result", tool_use_id: id ?? name, content, ...("error" in response && { is_error: true }) };
}

function replyOf(parts: Api.Part[], model: string): AssistantBlock[] {
  const first = parts.find((part) => part.functionCall);
  ensure(
    !first || first.thoughtSignature || /^gemini-[12]\./.test(model),
    "Function call is missing a thought_signature.",
  );
  return parts.map((part) => {
    const { text = "", thought, functionCall, thoughtSignature: signature } = part;
    const valid = [undefined, PLACEHOLDER, sign(model, functionCall?.name ?? "")];
    ensure(valid.includes(signature), "Corrupted thought signature.");
    if (!functionCall) return thought ? { type: "thinking", thinking: text } : textBlock(text);
    const { id, name = "", args = {} } = functionCall;
    return { type: "tool_use", id: id ?? name, name, input: args, ...(signature && { signature }) };
  });
}

/** Only the first of parallel calls is signed. */
function partsOf({ model, thinking, text, calls }: Answer): Api.Part[] {
  return [
    ...pieces(thinking).map((piece) => ({ text: piece, thought: true })),
    ...pieces(text).map((piece) => ({ text: piece })),
    ...calls.map(({ id, name, ...call }, at) => ({
      functionCall: { id, name, args: parseArguments(call.arguments) },
      ...(at === 0 && { thoughtSignature: sign(model, name) }),
    })),
  ];
}

function closing({ model, stopReason, usage }: Answer, parts: Api.Part[]) {
  return {
    candidates: [{ content: { role: "model", parts }, finishReason: FINISHES[stopReason] }],
    usageMetadata: {
      promptTokenCount: promptTokens(usage),
      cachedContentTokenCount: usage.cache_read_input_tokens,
      candidatesTokenCount: usage.output_tokens,
      totalTokenCount: promptTokens(usage) + usage.output_tokens,
    },
    modelVersion: model,
  };
}
