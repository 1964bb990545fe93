// Events as the lines of Claude Code's stream-json output.
import type { Event } from "../../core/event.ts";
import { newId } from "../../core/log/log.ts";
import type { MessageEntry } from "../../core/log/message-entry.ts";
import type { Session } from "../../core/session.ts";
import { type HookActivity, hookActivityTopic } from "../../features/hooks/index.ts";
import { type McpServerStatus, mcpStatusTopic } from "../../features/mcp/index.ts";
import { workerMessageTopic } from "../../features/subagents/index.ts";
import { version } from "../../platform/program.ts";

export type Line = Record<string, unknown>;

/** Returns a function that gives the lines for each event, in order. */
export function streamJson(session: Session, partialMessages: boolean): (event: Event) => Line[] {
  const partial = partialMessages ? partialEvents() : () => [];
  let servers: McpServerStatus[] = [];
  const linesFor = (event: Event): Line[] => {
    switch (event.type) {
      case "start":
        return [
          {
            type: "system",
            subtype: "init",
            cwd: session.cwd,
            tools: event.tools,
            model: event.model,
            permissionMode: session.mode,
            slash_commands: session.commands().map((command) => command.name),
            mcp_servers: servers,
            gaffer_version: version(),
          },
        ];
      case "message":
        return messageLines(event.entry);
      case "retry":
        return [
          {
            type: "system",
            subtype: "api_retry",
            attempt: event.attempt,
            max_retries: event.maxRetries,
            retry_delay_ms: event.delayMs,
            error: event.error,
            error_status: event.status,
          },
        ];
      case "notice":
        return [{ type: "system", subtype: "informational", level: event.level, content: event.text }];
      case "note": {
        if (workerMessageTopic.read(event)) return [];
        servers = mcpStatusTopic.read(event)?.servers ?? servers;
        const hook = hookActivityTopic.read(event);
        return [hook ? hookLine(hook) : { type: "system", subtype: "note", topic: event.topic, data: event.data }];
      }
      default:
        return [];
    }
  };
  return (event) => {
    const streamed = partial(event).map((inner) => ({ type: "stream_event", event: inner, parent_tool_use_id: null }));
    return [...streamed, ...linesFor(event)].map((line) => ({ ...line, session_id: session.id, uuid: newId() }));
  };
}

export function hookLine({ id, name, event, result }: HookActivity): Line {
  const common = { type: "system", hook_id: id, hook_name: name, hook_event: event };
  if (!result) return { ...common, subtype: "hook_started" };
  const { stdout, stderr, exitCode, outcome } = result;
  return { ...common, subtype: "hook_response", stdout, stderr, output: stdout + stderr, exit_code: exitCode, outcome };
}

/** One line for each block of a reply. The user's own prompt is not echoed. */
function messageLines(entry: MessageEntry): Line[] {
  const common = { type: entry.type, parent_tool_use_id: null, timestamp: entry.timestamp };
  if (entry.type === "assistant") {
    const message = { id: entry.uuid, type: "message", ...entry.message };
    return message.content.map((block) => ({ ...common, message: { ...message, content: [block] } }));
  }
  if (entry.source === "user") return [];
  return [{ ...common, message: entry.message, tool_use_result: entry.toolUseResult, isSynthetic: entry.isMeta }];
}

/** Text and thinking as Messages stream events, whatever the provider's own format. */
function partialEvents(): (event: Event) => Line[] {
  let open: "text" | "thinking" | undefined;
  let index = -1;
  return (event) => {
    const lines: Line[] = [];
    if (event.type === "text" || event.type === "thinking") {
      const { type, text } = event;
      if (open !== type) {
        if (open) lines.push({ type: "content_block_stop", index });
        else lines.push({ type: "message_start", message: { role: "assistant", content: [] } });
        index++;
        lines.push({ type: "content_block_start", index, content_block: { type, [type]: "" } });
        open = type;
      }
      lines.push({ type: "content_block_delta", index, delta: { type: `${type}_delta`, [type]: text } });
    } else if (open && (event.type === "message" || event.type === "retry" || event.type === "terminal")) {
      lines.push({ type: "content_block_stop", index }, { type: "message_stop" });
      open = undefined;
      index = -1;
    }
    return lines;
  };
}
