// Turns a session's events, and the entries of a stored one, into updates for the editor.
import type { ContentBlock, PlanEntry, ToolCall } from "@agentclientprotocol/sdk";
import { seconds, withCommas } from "../core/util/format.ts";
import { oneLine } from "../core/util/text.ts";
import {
  type AssistantMessage,
  type Content,
  type Entry,
  type Event,
  type Session,
  type Task,
  type Terminal,
  topics,
  withoutWithdrawn,
} from "../sdk/index.ts";
import { type DescribedCall, outcomeOf, toolCallOf } from "./calls.ts";
import type { Editor } from "./editor.ts";
import { showEvidence, verdictMessage } from "./evidence.ts";
import { codeBlock, prose, proseWithAddresses } from "./markdown.ts";
import type { OpenCalls } from "./open-calls.ts";

export type Feed = ReturnType<typeof createFeed>;
type Chunk = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

const MAX_MAIL_CHARS = 300;

export function createFeed(editor: Editor, calls: OpenCalls, session: Session) {
  const onEvidence = showEvidence(calls);
  const tasks = new Map<string, Task>();
  for (const task of session.entries.flatMap((entry) => topics.tasks.read(entry)?.changed ?? []))
    tasks.set(task.id, task);
  let messageId: string = crypto.randomUUID();
  let hasStreamed = false;

  const chunk = (sessionUpdate: Chunk, content: ContentBlock) => editor.update({ sessionUpdate, messageId, content });

  function beginMessage(): void {
    messageId = crypto.randomUUID();
    hasStreamed = false;
  }

  function announceCalls({ content }: AssistantMessage): DescribedCall[] {
    const requested = content.filter((block) => block.type === "tool_use");
    const described = requested.map((call) => ({ ...call, ...session.describeCall(call) }));
    for (const call of described) calls.show({ ...toolCallOf(editor, call), status: "pending" });
    return described;
  }

  function showPlan(): void {
    const entries = [...tasks.values()].flatMap(({ subject, status }): PlanEntry[] =>
      status === "deleted" ? [] : [{ content: subject, status, priority: "medium" }],
    );
    editor.update({ sessionUpdate: "plan", entries });
  }

  function onNote(note: Event): void {
    onEvidence(note);
    const changed = topics.tasks.read(note)?.changed;
    for (const task of changed ?? []) tasks.set(task.id, task);
    if (changed) showPlan();

    const usage = topics.contextUsage.read(note);
    if (usage) {
      const amount = session.spending.costUsd;
      const cost = amount === null ? undefined : { amount, currency: "USD" };
      editor.update({ sessionUpdate: "usage_update", used: Math.round(usage.tokens), size: usage.window, cost });
    }
    const compaction = topics.compaction.read(note);
    if (compaction?.phase === "ended" && compaction.method && compaction.trigger !== "manual") {
      const { tokensBefore, tokensAfter } = compaction;
      editor.say(`Compacted the conversation from ${withCommas(tokensBefore)} to ${withCommas(tokensAfter)} tokens.`);
    }
    const mail = topics.mail.read(note);
    if (mail && !mail.idle) editor.say(prose(`${mail.from} → ${mail.to}: ${oneLine(mail.text, MAX_MAIL_CHARS)}`));
  }

  function onEnd({ reason, message, text, turns, verification }: Terminal): void {
    calls.failAll();
    beginMessage();
    const shown = verification?.verdict === "unchanged" ? undefined : verification;
    // With no turn, the text is what a command printed.
    if (turns === 0 && text && !shown) editor.say(commandOutput(text));
    if (reason !== "completed" && reason !== "unverified" && reason !== "aborted") {
      editor.say(`Stopped: ${prose(message ?? reason.replace("_", " "))}`);
    }
    if (shown) editor.say(verdictMessage(shown));
  }

  function onEvent(event: Event): void {
    switch (event.type) {
      case "text":
      case "thinking":
        hasStreamed ||= event.type === "text";
        chunk(event.type === "text" ? "agent_message_chunk" : "agent_thought_chunk", {
          type: "text",
          text: event.text,
        });
        break;
      case "retry": {
        const { error, attempt, maxRetries, delayMs } = event;
        const again = hasStreamed ? " The reply above is void, and starts again." : "";
        editor.say(prose(`${error} Retry ${attempt} of ${maxRetries} in ${seconds(delayMs)}.${again}`));
        beginMessage();
        break;
      }
      case "message":
        if (event.entry.type === "assistant") announceCalls(event.entry.message);
        beginMessage();
        break;
      case "tool_start":
        calls.show({ ...toolCallOf(editor, event), status: "in_progress" });
        break;
      case "tool_progress":
        calls.addOutput(event.id, event.text);
        break;
      case "tool_end":
        calls.show({ ...toolCallOf(editor, event.result), ...outcomeOf(editor, event.result) });
        break;
      case "notice":
        editor.say(`${event.level === "warning" ? "**Warning:** " : ""}${proseWithAddresses(event.text)}`);
        break;
      case "note":
        onNote(event);
        break;
      case "terminal":
        onEnd(event);
    }
  }

  /** Sends the stored conversation, and then the calls that are still running. */
  function replay(running: readonly ToolCall[] = []): void {
    const requested = new Map<string, DescribedCall>();
    function replayUser({ source, message, toolUseResult: data }: Extract<Entry, { type: "user" }>): void {
      for (const block of message.content) {
        if (block.type !== "tool_result") {
          if (source === "user") chunk("user_message_chunk", blockOf(block));
          continue;
        }
        const call = requested.get(block.tool_use_id);
        if (!call) continue;
        const result = { ...call, content: block.content, isError: block.is_error === true, data };
        calls.show({ ...toolCallOf(editor, call), ...outcomeOf(editor, result) });
      }
    }
    function replayReply(message: AssistantMessage): void {
      for (const block of message.content) {
        if (block.type === "text") chunk("agent_message_chunk", blockOf(block));
        if (block.type === "thinking") chunk("agent_thought_chunk", { type: "text", text: block.thinking });
      }
      for (const call of announceCalls(message)) requested.set(call.id, call);
    }

    for (const entry of withoutWithdrawn(session.entries)) {
      beginMessage();
      if (entry.type === "user") replayUser(entry);
      else if (entry.type === "assistant") replayReply(entry.message);
      else if (entry.type === "terminal") onEnd(entry);
      else onEvidence(entry);
    }
    for (const call of running) calls.show(call);
    calls.failAll(running);
    beginMessage();
    if (tasks.size > 0) showPlan();
  }

  return { onEvent, replay };
}

export function commandOutput(text: string): string {
  return codeBlock(text, text.startsWith("diff --git ") ? "diff" : "text");
}

function blockOf(content: Content): ContentBlock {
  if (content.type === "text") return { type: "text", text: content.text };
  return { type: "image", mimeType: content.source.media_type, data: content.source.data };
}
