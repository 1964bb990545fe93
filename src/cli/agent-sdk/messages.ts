// A session's events as the SDK's messages. Gaffer's own notes are left out: programs expect Claude Code's sequence.
import { type CallResult, type Event, type Model, noUsage, type Session, textOf, topics } from "../../sdk/index.ts";
import { hookLine, type Line } from "../headless/stream-json.ts";
import { partialReply } from "./partial.ts";
import { assistantLine, type MessageEntry, modelName, system, usageOf, userLine } from "./shapes.ts";

export interface Wishes {
  partialMessages: boolean;
  hookEvents: boolean;
  /** Whether the program answers for the user, and so knows of those refusals already. */
  programApproves: boolean;
}

/** The senders whose messages are shown: results, and whatever sends the model back to work. */
const SHOWN_SOURCES = /^(tool|interrupt|gate|challenger|hook:Stop)(:|$)/;

export function createMessages(session: Session, wishes: Wishes) {
  let reply: { id: string; model: Model; partial?: ReturnType<typeof partialReply> } | undefined;

  /** Ends the reply that was under way, if any, and with `model` begins another. */
  function restart(model?: Model): Line[] {
    const ended = reply?.partial?.abandon() ?? [];
    reply = undefined;
    if (!model) return ended;
    const id = `msg_${crypto.randomUUID()}`;
    const empty = { content: [], stop_reason: null, stop_sequence: null, usage: usageOf(noUsage()) };
    const head = { id, type: "message", role: "assistant", model: modelName(model.id), ...empty };
    reply = { id, model, partial: wishes.partialMessages ? partialReply(head) : undefined };
    return ended;
  }

  function messageLines(entry: MessageEntry): Line[] {
    if (entry.type === "user") {
      return SHOWN_SOURCES.test(entry.source) ? [...(entry.source === "tool" ? [] : restart()), userLine(entry)] : [];
    }
    const { id, partial } = reply ?? {};
    reply = undefined;
    const lineOf = (block: (typeof entry.message.content)[number]) => assistantLine(entry, block, id);
    return partial ? partial.finish(entry.message, lineOf) : entry.message.content.map(lineOf);
  }

  function denialLines({ stage, name, id, content }: CallResult): Line[] {
    const programWasAsked = wishes.programApproves && session.mode !== "dontAsk";
    if (stage !== "rules" && (stage !== "approval" || programWasAsked)) return [];
    return [system("permission_denied", { tool_name: name, tool_use_id: id, message: textOf(content) })];
  }

  function noteLines(event: Event): Line[] {
    const hook = topics.hook.read(event);
    if (hook) {
      const isCallback = hook.type === "function";
      return !isCallback && (wishes.hookEvents || ["SessionStart", "Setup"].includes(hook.event))
        ? [hookLine(hook)]
        : [];
    }
    const permissionMode = topics.mode.read(event);
    if (permissionMode) return [system("status", { status: null, permissionMode })];
    const compaction = topics.compaction.read(event);
    if (!compaction) return [];
    if (compaction.phase === "started") return [system("status", { status: "compacting" })];
    const { method, trigger, tokensBefore: pre_tokens, tokensAfter: post_tokens } = compaction;
    const compact_metadata = { trigger: trigger === "manual" ? "manual" : "auto", pre_tokens, post_tokens };
    const ended = system("status", { status: null, compact_result: method ? "success" : "failed" });
    return method ? [ended, system("compact_boundary", { compact_metadata })] : [ended];
  }

  return {
    /** A request is about to go to this model. */
    requesting: (model: Model): Line[] => [
      ...restart(model),
      ...(wishes.partialMessages ? [system("status", { status: "requesting" })] : []),
    ],
    linesFor(event: Event): Line[] {
      switch (event.type) {
        case "text":
        case "thinking":
          return reply?.partial?.piece(event.type, event.text) ?? [];
        case "message":
          return messageLines(event.entry);
        case "tool_end":
          return denialLines(event.result);
        case "retry": {
          const { attempt, maxRetries: max_retries, delayMs: retry_delay_ms, status } = event;
          const fields = {
            attempt,
            max_retries,
            retry_delay_ms,
            error_status: status ?? null,
            error: errorKind(status),
          };
          return [...restart(reply?.model), system("api_retry", fields)];
        }
        case "notice":
          return event.isInResult ? [] : [system("informational", { level: event.level, content: event.text })];
        case "note":
          return noteLines(event);
        case "terminal":
          return restart();
        default:
          return [];
      }
    },
  };
}

function errorKind(status = 0): string {
  if (status === 429) return "rate_limit";
  if (status === 529) return "overloaded";
  return status >= 500 ? "server_error" : "unknown";
}
