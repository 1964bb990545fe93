import { onTestFinished } from "vitest";
import * as z from "zod";
import { textOf } from "../../src/core/model/message.ts";
import { openSession } from "../../src/core/session.ts";
import { compactionTopic, contextExtension } from "../../src/features/context/index.ts";
import { defineTool, memoryStore } from "../../src/sdk/index.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { call, run } from "../support/session.ts";

/** Prose of about this many tokens. */
export const filler = (tokens) => "lorem ipsum dolor sit amets ".repeat(tokens / 8);
/** A turn whose result has about this many tokens. */
export const emit = (tokens, text = "") => call("Emit", { tokens, text });
/** A turn that is itself long, so that clearing results cannot make room. */
export const ramble = (tokens) => ({ ...emit(8), text: filler(tokens) });
export const repeat = (times, turn) => Array.from({ length: times }, () => turn);

const emitTool = defineTool({
  name: "Emit",
  description: "Prints.",
  schema: z.object({ tokens: z.number(), text: z.string() }),
  effect: "session",
  maxChars: 1e6,
  run: ({ tokens, text }) => `${filler(tokens / 2)}${text.toUpperCase()}\n${filler(tokens / 2)}`,
});

/** The feature on the bare core, so that sizes do not move with other features' prompts. */
export async function openContext(turns, setup = {}) {
  const { strategy = "summary", compacts = true, window = 16_000, entries = [], extensions = [] } = setup;
  const { summarize = () => "The story so far.", onHook = () => {}, pinned = () => [] } = setup;
  const requests = [];
  const summaries = [];
  const hooks = [];
  const respond = (request) => {
    if (request.tools.length === 0) return summarize(request, summaries.push(request));
    const turn = turns[requests.push(request) - 1] ?? "Done.";
    return typeof turn === "function" ? turn(request) : turn;
  };
  const model = scriptedModel(respond, { window });
  const fireHook = async (event, fields, match) => {
    hooks.push({ event, match, ...fields });
    return { output: [], ...onHook(event, hosts[0]) };
  };
  const hosts = [];
  const tools = (host) => {
    hosts.push(host);
    return { name: "tools", tools: () => [emitTool] };
  };
  const context = await contextExtension({ strategy, compacts, services: { fireHook, pinned } });
  const session = openSession({
    sessionId: "s",
    cwd: "/",
    child: setup.child,
    store: memoryStore(entries),
    retry: { baseDelayMs: 1 },
    model: () => model,
    extensions: [tools, ...extensions, context],
  });
  onTestFinished(() => session.close());
  const go = async (prompt = "Go") => {
    const result = await run(session, prompt);
    const ended = result.events
      .flatMap((event) => compactionTopic.read(event) ?? [])
      .filter(({ phase }) => phase === "ended");
    return { ...result, ended, methods: ended.flatMap(({ method }) => method ?? []) };
  };
  return { session, model, host: hosts[0], requests, summaries, hooks, entries, run: go };
}

export const textIn = (request) => textOf(request.messages[0].content);

/** Ids of calls without a result and of results without a call, before the core would repair them. */
export function splitPairs(view) {
  const blocks = view.items.flatMap((item) => item.message.content);
  const calls = blocks.flatMap((block) => (block.type === "tool_use" ? block.id : []));
  const results = blocks.flatMap((block) => block.tool_use_id ?? []);
  return [...calls.filter((id) => !results.includes(id)), ...results.filter((id) => !calls.includes(id))];
}
