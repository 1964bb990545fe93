// The changes to a request that answer a provider's complaints. Each is offered only while its cause is in the request.
import { inPlaceOf } from "../core/model/document.ts";
import { type AssistantBlock, type Content, flatBlocks, type Message, toContent } from "../core/model/message.ts";
import type { ModelError, ModelRequest } from "../core/model/model.ts";
import { noUsage } from "../core/model/spending.ts";
import { count } from "../core/util/text.ts";
import { documentsIn } from "./documents.ts";
import { mapContent, resultText, splitResults } from "./parts.ts";
import { unsigned, withNumberedIds } from "./replay.ts";
import { isFromMcp } from "./schema.ts";

export interface Remedy {
  apply(request: ModelRequest): ModelRequest;
  /** What the user is told, after the model's name. Absent if nothing is lost. */
  warning?: string;
}

type Finder = (request: ModelRequest, complaint: string) => Remedy | undefined;

const FINDERS: Finder[] = [
  forToolsWithReasoning,
  forSchema,
  forNamedDocuments,
  forImages,
  forCallIds,
  forRoleOrder,
  forSignatures,
  forThinking,
  forDocuments,
];

/** A server's error is most often temporary. It is taken for a complaint only if it says that something cannot be. */
const LASTING = /not support|unsupported|missing data required|invalid|must |should |unexpected role|at most|too many/i;

export function remedyFor(modelId: string, request: ModelRequest, error: ModelError): Remedy | undefined {
  // A model may well have "vision" or "thinking" in its name.
  const name = modelId.slice(modelId.indexOf("/") + 1);
  const complaint = error.message.replace(modelId, "").replaceAll(/[-/:]/.test(name) ? name : modelId, "");
  if (error.kind !== "invalid" && !(error.kind === "server" && LASTING.test(complaint))) return undefined;
  return FINDERS.map((find) => find(request, complaint)).find(Boolean);
}

const NO_REASONING: Remedy = {
  warning: "takes tools on this API only with its reasoning off, so that is off. The provider openai allows both.",
  apply: (request) => (request.tools.length > 0 ? { ...request, effort: undefined, withoutReasoning: true } : request),
};

/** From GPT-5.5 on, a model reasons unless it is told not to. */
function forToolsWithReasoning({ tools, withoutReasoning }: ModelRequest, complaint: string): Remedy | undefined {
  const isCause = tools.length > 0 && !withoutReasoning;
  return isCause && /tools with reasoning_effort are not supported/i.test(complaint) ? NO_REASONING : undefined;
}

function forSchema({ tools }: ModelRequest, complaint: string): Remedy | undefined {
  if (!/schema|parameters/i.test(complaint)) return undefined;
  // Gemini has all of its functions in its first tool.
  const at = /function_?declarations\[(\d+)/i.exec(complaint) ?? /\btools[.[](\d+)/.exec(complaint);
  const words = complaint.split(/[^\w-]+/);
  const tool = tools.find((one) => isFromMcp(one) && words.includes(one.name)) ?? (at && tools[Number(at[1])]);
  return tool && isFromMcp(tool) ? withoutTool(tool.name, "refused a tool's schema") : undefined;
}

export function withoutTool(name: string, why: string): Remedy {
  const note = `The tool ${name} cannot be used, because this model's provider refuses its schema.`;
  return {
    warning: `${why}, so ${name} is left out.`,
    apply(request) {
      const tools = request.tools.filter((tool) => tool.name !== name);
      return tools.length < request.tools.length
        ? { ...request, tools, system: `${request.system}\n\n${note}` }
        : request;
    },
  };
}

const TOO_MANY_IMAGES = /many.images?|(at most|maximum of|only include|up to|more than) \d+ image/i;
/** Anthropic's limit on an image's size is lower in a request with over 20. This leaves room for more to come. */
const FEW_IMAGES = 10;

function forImages({ messages }: ModelRequest, complaint: string): Remedy | undefined {
  if (!/image|multi-?modal|\bvision/i.test(complaint)) return undefined;
  const images: { data: string; callId?: string }[] = [];
  mapContent(messages, (block, callId) => {
    if (block.type === "image") images.push({ data: block.source.data, callId });
    return block;
  });
  if (images.length === 0) return undefined;
  const tooMany = TOO_MANY_IMAGES.test(complaint);
  const half = Math.floor(images.length / 2);
  const spared = tooMany ? Math.min(half, complaint.includes("many-image") ? FEW_IMAGES : half) : 0;
  const dropped = images.slice(0, images.length - spared);
  const why = tooMany ? "takes only so many" : "refused it";
  const note: Content = { type: "text", text: `[An image was left out here, because the model's provider ${why}.]` };
  // The same screenshot may be both among the oldest and among the newest, so its call tells them apart.
  const isDropped = (block: Content, callId?: string) =>
    block.type === "image" &&
    dropped.some((one) => (!tooMany || one.callId === callId) && one.data === block.source.data);
  return {
    warning: tooMany
      ? `refused so many images, so a note replaces the oldest ${count(dropped.length, "image")}.`
      : "refused an image, so the images so far are replaced by a note.",
    apply: (request) => ({
      ...request,
      messages: mapContent(request.messages, (block, callId) => (isDropped(block, callId) ? note : block)),
    }),
  };
}

/** Providers often refuse a PDF without saying so. If the request fails without its PDFs too, they are kept. */
function forDocuments({ messages }: ModelRequest): Remedy | undefined {
  const refused = new Set(documentsIn(messages).map(({ source }) => source.data));
  if (refused.size === 0) return undefined;
  const replaced = (block: Content) =>
    block.type === "document" && refused.has(block.source.data)
      ? inPlaceOf(block, "the model's provider refused it")
      : block;
  return {
    warning: "refused a request with a PDF, so the PDFs so far are replaced by a note and their text.",
    apply: (request) => ({ ...request, messages: mapContent(request.messages, replaced) }),
  };
}

function forNamedDocuments(request: ModelRequest, complaint: string): Remedy | undefined {
  return /pdf|document|input_file|file_data/i.test(complaint) ? forDocuments(request) : undefined;
}

function forCallIds({ messages }: ModelRequest, complaint: string): Remedy | undefined {
  if (!/(call|tool_?use)s?(\[\d+\])?[ _.]?ids?\b/i.test(complaint)) return undefined;
  if (withNumberedIds(messages).every((message, at) => message === messages[at])) return undefined;
  return { apply: (request) => ({ ...request, messages: withNumberedIds(request.messages) }) };
}

/** Mistral's models want a reply between tools' results and whatever the user says next. */
function forRoleOrder({ messages }: ModelRequest, complaint: string): Remedy | undefined {
  if (!/role 'user' after role 'tool'|roles must alternate/i.test(complaint)) return undefined;
  if (messages.flatMap(separated).length === messages.length) return undefined;
  return { apply: (request) => ({ ...request, messages: request.messages.flatMap(separated) }) };
}

function separated(message: Message): Message[] {
  if (message.role === "assistant") return [message];
  const { results, rest } = splitResults(message);
  if (results.length === 0 || rest.length === 0) return [message];
  const reply = [{ type: "text" as const, text: "I have the results." }];
  return [
    { role: "user", content: results.map((result) => ({ ...result, content: toContent(resultText(result)) })) },
    { role: "assistant", content: reply, model: "", usage: noUsage(), stop_reason: "end_turn" },
    { role: "user", content: rest },
  ];
}

function forSignatures({ messages }: ModelRequest, complaint: string): Remedy | undefined {
  if (!/signature|encrypted.content|thinking`? blocks?/i.test(complaint)) return undefined;
  const signatures = new Set(flatBlocks(messages).flatMap((block) => ("signature" in block && block.signature) || []));
  if (signatures.size === 0) return undefined;
  const kept = (block: AssistantBlock) => (signatures.has(block.signature ?? "") ? unsigned(block) : [block]);
  const cleaned = (message: Message): Message =>
    message.role === "assistant" ? { ...message, content: message.content.flatMap(kept) } : message;
  return {
    warning: "refused its earlier thinking, so that is left out.",
    apply: (request) => ({ ...request, messages: request.messages.map(cleaned) }),
  };
}

const HIDE_THINKING: Remedy = {
  warning: "refused to show its thinking, so that is no longer asked for.",
  apply: (request) => ({ ...request, hideThinking: true }),
};

function forThinking({ effort, hideThinking }: ModelRequest, complaint: string): Remedy | undefined {
  if (!hideThinking && /summar|\bdisplay\b|include_?thoughts/i.test(complaint)) return HIDE_THINKING;
  if (!effort) return !hideThinking && /\bthinking|['"`]reasoning\b/i.test(complaint) ? HIDE_THINKING : undefined;
  if (!/effort|thinking|reasoning/i.test(complaint)) return undefined;
  const lower = effort === "xhigh" || effort === "max" ? "high" : undefined;
  return {
    warning: `does not take the effort ${effort}, so ${lower ?? "its default"} is used.`,
    apply: (request) => (request.effort === effort ? { ...request, effort: lower } : request),
  };
}
