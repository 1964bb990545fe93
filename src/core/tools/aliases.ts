// Providers reject a whole request for one long tool name. So the model sees an alias. Rules and hooks see the real name.
import type { ExtensionFactory } from "../extension.ts";
import { fold } from "../log/log.ts";
import { type AssistantMessage, callsOf } from "../model/message.ts";
import { hashOf } from "../util/hash.ts";

const MAX_LENGTH = 64;
const HASH_LENGTH = 10;

/** The name that the model sees. It depends only on the real name, so it is the same after a resume. */
export function aliasOf(name: string): string {
  if (name.length <= MAX_LENGTH && !/[^\w-]/.test(name)) return name;
  const safe = name.replace(/[^\w-]/g, "_");
  return `${safe.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hashOf(name).slice(-HASH_LENGTH)}`;
}

export const toolAliases: ExtensionFactory = (host) => {
  // Most histories need no renaming, and scanning them on every turn would make long sessions slow.
  const hasAliasedCall = fold(host.log, false, (found, entry) => {
    return found || (entry.type === "assistant" && callsOf(entry.message).some(({ name }) => aliasOf(name) !== name));
  });
  return {
    name: "tool aliases",
    async aroundModel(step, next) {
      const tools = step.tools.map((spec) => ({ ...spec, name: aliasOf(spec.name) }));
      const messages = hasAliasedCall()
        ? step.messages.map((one) => (one.role === "assistant" ? renameCalls(one, aliasOf) : one))
        : step.messages;
      const reply = await next({ ...step, tools, messages });
      return renameCalls(reply, (name) => host.tools().find((tool) => aliasOf(tool.name) === name)?.name ?? name);
    },
  };
};

/** Returns the same object if no name changes, since caches are keyed by message identity. */
function renameCalls(message: AssistantMessage, rename: (name: string) => string): AssistantMessage {
  if (!message.content.some((block) => block.type === "tool_use" && rename(block.name) !== block.name)) return message;
  const content = message.content.map((block) =>
    block.type === "tool_use" ? { ...block, name: rename(block.name) } : block,
  );
  return { ...message, content };
}
