// What a history needs before it can go to a model other than the one that wrote it.
import type { AssistantBlock, Message } from "../core/model/message.ts";

/** Leaves out other models' thinking and signatures, which only their authors accept. */
export function historyFor(modelId: string, messages: readonly Message[]): Message[] {
  return messages.map((message) => {
    if (message.role === "user" || message.model === modelId) return message;
    return { ...message, content: message.content.flatMap(unsigned) };
  });
}

/** What remains of a block without thinking and signatures. */
export function unsigned({ signature: _, ...block }: AssistantBlock): AssistantBlock[] {
  if (block.type === "thinking") return [];
  if (block.type === "tool_use") return [block];
  return /\S/.test(block.text) ? [{ type: "text", text: block.text.toWellFormed() }] : [];
}

/** Google's placeholder for a call that no Gemini model signed. From Gemini 3 on, a reply's first call needs one. */
export const UNSIGNED_BY_GEMINI = "skip_thought_signature_validator";

const MAX_ID = 40;
const SAFE_ID = /^[\w-]{1,40}$/;

/**
 * Gives each call an id that is unique in the request and that every vendor takes. An id depends only on
 * what comes before it, so a longer history has the same prefix. `author` gets its own ids back untouched.
 */
export function withSafeIds(messages: readonly Message[], author?: string): Message[] {
  const used = new Set<string>();
  return withIds(messages, (id, model) => {
    const base = SAFE_ID.test(id) ? id : id.replace(/[^\w-]/g, "_").slice(0, MAX_ID) || "call";
    let safe = model === author && id ? id : base;
    for (let n = used.size; used.has(safe); n++) safe = `${base.slice(0, MAX_ID - 8)}_${n}`;
    used.add(safe);
    return safe;
  });
}

/** Numbers the calls, with ids of nine letters and digits. Mistral's models take no others. */
export function withNumberedIds(messages: readonly Message[]): Message[] {
  let calls = 0;
  return withIds(messages, () => `c${String(++calls).padStart(8, "0")}`);
}

/** Gives each call, and its result, the id that `assignId` chooses. */
function withIds(messages: readonly Message[], assignId: (id: string, model: string) => string): Message[] {
  let awaited: string[] = [];
  return messages.map((message) => {
    if (message.role === "user") {
      // In a valid history the results come first, in the order of their calls.
      return edited(message, (block, at) => {
        const id = awaited[at];
        return block.type === "tool_result" && id && id !== block.tool_use_id ? { ...block, tool_use_id: id } : block;
      });
    }
    awaited = [];
    return edited(message, (block) => {
      if (block.type !== "tool_use") return block;
      const id = assignId(block.id, message.model);
      awaited.push(id);
      return id === block.id ? block : { ...block, id };
    });
  });
}

/** Returns the same object if no block changes. */
function edited<Block, Whole>(message: Whole & { content: Block[] }, edit: (block: Block, at: number) => Block): Whole {
  const content = message.content.map(edit);
  return content.every((block, at) => block === message.content[at]) ? message : { ...message, content };
}
