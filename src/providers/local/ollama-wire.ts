// Ollama's own chat API. On the routes that imitate other APIs, it cuts a long prompt and reports no error.
import {
  type AssistantMessage,
  callsOf,
  flatBlocks,
  type Message,
  textOf,
  type UserMessage,
} from "../../core/model/message.ts";
import { ModelError, type ModelEvent, type ModelRequest } from "../../core/model/model.ts";
import { waitAtMost } from "../../core/util/abort.ts";
import { flaggedText, splitResults, usageFrom } from "../parts.ts";
import { withSafeIds } from "../replay.ts";
import { portableSchema } from "../schema.ts";
import { asWritten, withTaggedThinking } from "../think-tags.ts";
import type { Target, Wire } from "../wire.ts";
import { askJson, askJsonLines, rootOf } from "./http.ts";

/** How long Ollama may be silent before it is asked whether it is there. The wait doubles, to keep its log short. */
const FIRST_WAIT_MS = 1_000;
const LONGEST_WAIT_MS = 30_000;

/** Even an empty reply has a few tokens, which mark its end. */
const EMPTY_REPLY_TOKENS = 8;

interface Chunk {
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: object | null } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

export function ollamaWire({ window, blind }: { window: number; blind: boolean }): Wire {
  return async function* (target, request, signal) {
    // Ollama would drop the image, and the model would answer as if it had seen one.
    if (blind && flatBlocks(request.messages).some((block) => block.type === "image")) {
      throw new ModelError("invalid", `${target.id} does not take images.`);
    }
    const send = (sent: ModelRequest) => exchange(target, bodyOf(target, sent, window), signal);
    yield* request.toolChoice === "none" ? withoutCalls(send, request) : send(request);
  };
}

async function* exchange(target: Target, body: object, signal: AbortSignal): AsyncGenerator<ModelEvent> {
  const chunks = askJsonLines<Chunk>(target, { url: `${rootOf(target)}/api/chat`, body }, signal);
  const events = withTaggedThinking(read(target, chunks));
  try {
    yield* withPings(target, events, signal);
  } finally {
    // Closes the connection, at which Ollama stops writing.
    void events.return(undefined).catch(() => {});
  }
}

/**
 * Ollama has no field that forbids calls, and without the tools it would read the whole prompt anew. So they are
 * left out only after a reply that was nothing but calls.
 */
async function* withoutCalls(send: (request: ModelRequest) => AsyncGenerator<ModelEvent>, request: ModelRequest) {
  let spoke = false;
  for await (const event of send(request)) {
    spoke ||= event.type === "text" && /\S/.test(event.text);
    if (event.type === "tool_call") continue;
    if (event.type !== "stop" || event.reason !== "tool_use") yield event;
    else if (spoke) yield { type: "stop", reason: "end_turn" } as const;
    else yield* send({ ...request, tools: [] });
  }
}

function bodyOf(target: Target, request: ModelRequest, window: number) {
  const { system, effort } = request;
  const tools = request.tools.map(({ name, description, input_schema }) => {
    return { type: "function", function: { name, description, parameters: portableSchema(input_schema) } };
  });
  const messages = withSafeIds(request.messages, target.id);
  const history = messages.flatMap((message, at): object[] =>
    message.role === "user" ? fromUser(message, messages[at - 1]) : [fromModel(message)],
  );
  return {
    model: target.name,
    messages: system ? [{ role: "system", content: system }, ...history] : history,
    tools,
    think: effort === "xhigh" || effort === "max" ? "high" : effort,
    // A prompt that is too long is refused, and a reply ends where the window does.
    truncate: false,
    shift: false,
    options: { num_ctx: window, num_predict: request.maxTokens ?? target.knownMaxOutput },
  };
}

function fromUser(message: UserMessage, before: Message | undefined): object[] {
  const { results, rest } = splitResults(message);
  const calls = before?.role === "assistant" ? callsOf(before) : [];
  const answers = results.map((result) => ({
    role: "tool",
    tool_call_id: result.tool_use_id,
    tool_name: calls.find(({ id }) => id === result.tool_use_id)?.name,
    content: flaggedText(result),
  }));
  const images = rest.flatMap((block) => (block.type === "image" ? block.source.data : []));
  return rest.length === 0 ? answers : [...answers, { role: "user", content: textOf(rest), images }];
}

function fromModel(message: AssistantMessage): object {
  const { text, thoughts } = asWritten(message);
  return {
    role: "assistant",
    content: text,
    thinking: thoughts.map((block) => block.thinking).join(""),
    tool_calls: callsOf(message).map(({ id, name, input }) => ({ id, function: { name, arguments: input } })),
  };
}

async function* read(target: Target, chunks: AsyncIterable<Chunk>): AsyncGenerator<ModelEvent> {
  let called = false;
  let wrote = false;
  for await (const { message, done, done_reason, prompt_eval_count: prompt, eval_count: output } of chunks) {
    wrote ||= Boolean(message?.thinking || message?.content);
    if (message?.thinking) yield { type: "thinking", text: message.thinking };
    if (message?.content) yield { type: "text", text: message.content };
    for (const { id, function: call } of message?.tool_calls ?? []) {
      called = true;
      yield { type: "tool_call", id, name: call.name || "unnamed", arguments: JSON.stringify(call.arguments ?? {}) };
    }
    if (!done) continue;
    if (!called && !wrote && done_reason !== "length" && output && output > EMPTY_REPLY_TOKENS) {
      const cause = "It drops a call that it cannot parse, or whose tool was not offered.";
      target.warn(`${target.id} wrote ${output} tokens, and Ollama passed on none. ${cause}`);
    }
    yield { type: "usage", usage: usageFrom({ prompt, output, cacheRead: 0 }) };
    if (done_reason === "length") yield { type: "stop", reason: "max_tokens" };
    else yield { type: "stop", reason: called ? "tool_use" : "end_turn" };
  }
}

/** Ollama sends nothing while it loads a model, reads a prompt or writes a call. On a CPU each can take minutes. */
async function* withPings(target: Target, events: AsyncGenerator<ModelEvent>, signal: AbortSignal) {
  const answers = () => waitAtMost(askJson(target, { url: `${rootOf(target)}/api/version` }, signal), LONGEST_WAIT_MS);
  for (;;) {
    const next = events.next();
    for (let wait = FIRST_WAIT_MS; !(await settlesWithin(next, wait)); wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      if (await Promise.race([answers(), next.then(() => false)])) yield { type: "ping" } as const;
    }
    const { done, value } = await next;
    if (done) return;
    yield value;
  }
}

function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return waitAtMost(Promise.allSettled([work]), ms);
}
