// From Claude 5.1 on, thinking is bound to all that came before it: the system prompt, the tools and the messages.
// Once a compaction or a new tool has changed any of that, a request that still holds the thinking is refused.
import type { AssistantBlock, Message } from "../../core/model/message.ts";
import type { ModelRequest } from "../../core/model/model.ts";
import { generationOf } from "../family.ts";

export interface Binding {
  /** Without the thinking blocks whose preceding context has changed. */
  messages: readonly Message[];
  /** What to keep with the thinking of the reply to these messages. */
  replay(): { boundTo?: string };
}

export function bindingOf(modelName: string, request: ModelRequest): Binding {
  const { messages } = request;
  if (generationOf("claude", modelName) < 5.1) return { messages, replay: () => ({}) };
  // A conversation without thinking is never hashed.
  let checked = messages.some(thinks) ? check(request) : undefined;
  return { messages: checked?.messages ?? messages, replay: () => ({ boundTo: (checked ??= check(request)).digest }) };
}

function thinks({ content }: Message): boolean {
  return content.some(({ type }) => type === "thinking");
}

function check({ system, tools, messages }: ModelRequest): { messages: Message[]; digest: string } {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha1");
  const digest = () => hash.copy().digest("base64");
  const isValid = (block: AssistantBlock) => block.type !== "thinking" || block.replay?.boundTo === digest();
  hash.update(JSON.stringify([system, tools]));
  const valid = messages.map((message) => {
    const whole = message.role === "user" || message.content.every(isValid);
    const kept = whole ? message : { ...message, content: message.content.filter(isValid) };
    hash.update(JSON.stringify(kept.content));
    return kept;
  });
  return { messages: valid, digest: digest() };
}
