// The calls that the editor shows as unfinished. Each is announced once, and none is left open after its run.
import type { ToolCall } from "@agentclientprotocol/sdk";
import { tail } from "../core/util/text.ts";
import { markdownContent } from "./calls.ts";
import type { Editor } from "./editor.ts";
import { codeBlock } from "./markdown.ts";

export type OpenCalls = ReturnType<typeof trackCalls>;

/** An update replaces a call's whole output, so live output is sent in part, and not for every piece. */
const LIVE_OUTPUT = { chars: 4000, everyMs: 200 };

export function trackCalls(editor: Editor) {
  const open = new Map<string, { call: ToolCall; output: string; timer?: NodeJS.Timeout }>();

  /** Announces the call, or updates it if it is open. */
  function show(call: ToolCall): void {
    const { toolCallId: id, status } = call;
    const known = open.get(id);
    editor.update(known ? { sessionUpdate: "tool_call_update", ...call } : { sessionUpdate: "tool_call", ...call });
    if (status === "completed" || status === "failed") forget(id);
    else if (known) known.call = { ...known.call, ...call };
    else open.set(id, { call, output: "" });
  }

  function forget(id: string): void {
    clearTimeout(open.get(id)?.timer);
    open.delete(id);
  }

  return {
    show,
    /** Changes a call that has ended. */
    amend: (call: ToolCall) => editor.update({ sessionUpdate: "tool_call_update", ...call }),
    isOpen: (id: string) => open.has(id),
    list: () => [...open.values()].map(({ call }) => call),
    addOutput(toolCallId: string, text: string): void {
      const call = open.get(toolCallId);
      if (!call) return;
      call.output = tail(call.output + text, LIVE_OUTPUT.chars);
      call.timer ??= setTimeout(() => {
        call.timer = undefined;
        const content = [markdownContent(codeBlock(call.output))];
        editor.update({ sessionUpdate: "tool_call_update", toolCallId, content });
      }, LIVE_OUTPUT.everyMs);
    },
    /** For calls that were cut off, and so got no result. */
    failAll(except: readonly ToolCall[] = []): void {
      for (const toolCallId of [...open.keys()]) {
        if (except.some((call) => call.toolCallId === toolCallId)) continue;
        editor.update({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" });
        forget(toolCallId);
      }
    },
  };
}
