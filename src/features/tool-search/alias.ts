// Providers reject a whole request for one long tool name. The model gets an alias; rules and hooks never do.
import type { ExtensionFactory } from "../../core/extension.ts";
import { fold } from "../../core/log/log.ts";
import { type AssistantMessage, callsOf } from "../../core/model/message.ts";
import { hashOf } from "../../platform/state.ts";

const MAX_LENGTH = 64;
const HASH_LENGTH = 10;

/** The name that the model sees. It depends on nothing but the real name, so it survives a resume. */
export function aliasOf(name: string): string {
  if (name.length <= MAX_LENGTH && !/[^\w-]/.test(name)) return name;
  const safe = name.replace(/[^\w-]/g, "_");
  return `${safe.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hashOf(name).slice(-HASH_LENGTH)}`;
}

export const aliases: ExtensionFactory = (host) => {
  // Most histories have no odd name. Looking through them on every turn would make long sessions slow.
  const hasOddCall = fold(host.log, false, (found, entry) => {
    return found || (entry.type === "assistant" && callsOf(entry.message).some(({ name }) => aliasOf(name) !== name));
  });
  return {
    name: "tool aliases",
    async aroundModel(step, next) {
      const tools = step.tools.map((spec) => ({ ...spec, name: aliasOf(spec.name) }));
      const messages = hasOddCall()
        ? step.messages.map((one) => (one.role === "assistant" ? renameCalls(one, aliasOf) : one))
        : step.messages;
      const reply = await next({ ...step, tools, messages });
      return renameCalls(reply, (name) => host.tools().find((tool) => aliasOf(tool.name) === name)?.name ?? name);
    },
  };
};

/** The very same message if no name changes, since others know messages by their identity. */
function renameCalls(message: AssistantMessage, rename: (name: string) => string): AssistantMessage {
  if (!message.content.some((block) => block.type === "tool_use" && rename(block.name) !== block.name)) return message;
  const content = message.content.map((block) =>
    block.type === "tool_use" ? { ...block, name: rename(block.name) } : block,
  );
  return { ...message, content };
}
