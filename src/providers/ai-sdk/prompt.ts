import type * as Api from "@ai-sdk/provider";
import { type AssistantBlock, callsOf, type Message, type UserMessage } from "../../core/model/message.ts";
import type { ModelRequest } from "../../core/model/model.ts";
import { resultText, splitResults } from "../parts.ts";
import { withSafeIds } from "../replay.ts";
import { portableSchema } from "../schema.ts";

type Reply = Extract<Api.LanguageModelV3Message, { role: "assistant" }>;

/** Each provider reads its own key and ignores the others. */
const BREAKPOINT = { anthropic: { cacheControl: { type: "ephemeral" } } };

export function callOptionsOf(modelId: string, { system, messages, tools, toolChoice, cacheKey }: ModelRequest) {
  // Behind a gateway, Claude can be given call ids that it then refuses. So even its own ids are made safe.
  const author = /anthropic|claude/.test(modelId) ? undefined : modelId;
  const history = withSafeIds(messages, author).flatMap((message, at, all): Api.LanguageModelV3Message[] => {
    if (message.role === "user") return fromUser(message, all[at - 1]);
    return [{ role: "assistant", content: message.content.flatMap(partOf) }];
  });
  const prompt: Api.LanguageModelV3Prompt = system ? [{ role: "system", content: system }, ...history] : history;
  const cache = /bedrock.*(claude|nova)/.test(modelId)
    ? { ...BREAKPOINT, bedrock: { cachePoint: { type: "default" } } }
    : BREAKPOINT;
  const openai = { store: false, promptCacheKey: cacheKey };
  const providerOptions: Api.SharedV3ProviderOptions = { openai, azure: openai };
  return {
    prompt: prompt.map((message, at) =>
      message.role === "system" || at === prompt.length - 1 ? { ...message, providerOptions: cache } : message,
    ),
    tools: tools.map(({ name, description, input_schema }): Api.LanguageModelV3FunctionTool => {
      return { type: "function", name, description, inputSchema: portableSchema(input_schema) };
    }),
    toolChoice: toolChoice && { type: toolChoice },
    providerOptions,
  };
}

function fromUser(message: UserMessage, previous: Message | undefined): Api.LanguageModelV3Message[] {
  const calls = previous?.role === "assistant" ? callsOf(previous) : [];
  const { results, rest } = splitResults(message);
  const answers = results.map((result, at): Api.LanguageModelV3ToolResultPart => {
    const output = { type: result.is_error ? "error-text" : "text", value: resultText(result) } as const;
    return { type: "tool-result", toolCallId: result.tool_use_id, toolName: calls[at]?.name ?? "", output };
  });
  const content = rest.map((block): Api.LanguageModelV3TextPart | Api.LanguageModelV3FilePart => {
    return block.type === "text"
      ? block
      : { type: "file", data: block.source.data, mediaType: block.source.media_type };
  });
  const both: Api.LanguageModelV3Message[] = [
    { role: "tool", content: answers },
    { role: "user", content },
  ];
  return both.filter((one) => one.content.length > 0);
}

/** A block's signature is the provider's metadata as JSON, which goes back as its options. */
function partOf(block: AssistantBlock): Reply["content"] {
  const providerOptions = block.signature ? JSON.parse(block.signature) : undefined;
  if (block.type === "thinking") return [{ type: "reasoning", text: block.thinking, providerOptions }];
  if (block.type === "text") return /\S/.test(block.text) ? [{ type: "text", text: block.text, providerOptions }] : [];
  return [{ type: "tool-call", toolCallId: block.id, toolName: block.name, input: block.input, providerOptions }];
}
