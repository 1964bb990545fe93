// The editor, as one session sees it.
import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import type { AgentContext, ClientCapabilities, SessionUpdate } from "@agentclientprotocol/sdk";
import { orUndefined } from "../core/errors.ts";
import { createMutex } from "../core/util/mutex.ts";

export type Editor = ReturnType<typeof createEditor>;

/** The options of a request that is taken back when the signal fires, whether or not the editor ever answers. */
export const until = (signal: AbortSignal) => ({ cancellationSignal: signal, stopWaitingOnCancel: true });

/** `cwd` is the session's folder as the editor names it. */
export function createEditor(client: AgentContext, capabilities: ClientCapabilities, sessionId: string, cwd: string) {
  const realCwd = orUndefined(() => realpathSync.native(cwd)) ?? cwd;

  function update(update: SessionUpdate): void {
    // This fails only when the connection is gone, which closes every session.
    client.notify("session/update", { sessionId, update }).catch(() => {});
  }

  return {
    client,
    capabilities,
    sessionId,
    update,
    /** Some editors can show only one question at a time. */
    oneQuestionAtATime: createMutex(),
    /** A message of the harness. The blank lines keep it apart in an editor that joins neighbouring messages. */
    say(markdown: string): void {
      const content = { type: "text" as const, text: `\n\n${markdown}\n\n` };
      update({ sessionUpdate: "agent_message_chunk", messageId: crypto.randomUUID(), content });
    },
    /** Gaffer's paths are real ones. An editor that opened the folder through a link knows its files only by that. */
    pathOf(path: string): string {
      return path.startsWith(`${realCwd}/`) ? join(cwd, relative(realCwd, path)) : path;
    },
  };
}
