import { createAnthropic } from "@ai-sdk/anthropic";
import { onTestFinished } from "vitest";
import * as z from "zod";
import { textOf } from "../../src/core/model/message.ts";
import { fromAiSdk } from "../../src/providers/ai-sdk/index.ts";
import { createSession, defineTool, memoryStore } from "../../src/sdk/index.ts";
import { mock } from "../support/mock.ts";
import { run } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

export const MODELS = {
  anthropic: "anthropic/claude-sonnet-4-6",
  openai: "openai/gpt-5.2",
  "openai-chat": "openai-chat/gpt-4.1",
  google: "google/gemini-3-flash-preview",
};
export const WIRES = Object.keys(MODELS);
export const KEY = "sk-ant-dummy-0123456789abcdef";
export const IMAGE = { type: "image", source: { type: "base64", media_type: "image/png", data: "iVBORw0KGgo=" } };

export const note = (text, id?) => ({ name: "Note", input: { text }, id });
export const blocksOf = (request) => request.messages.flatMap((message) => message.content);
export const ofType = (items, type) => items.filter((item) => item.type === type);
export const repliesIn = (entries) => ofType(entries, "assistant").map((entry) => textOf(entry.message.content));

export const envAt = (url) => ({
  ANTHROPIC_API_KEY: KEY,
  OPENAI_API_KEY: KEY,
  GEMINI_API_KEY: KEY,
  ANTHROPIC_BASE_URL: url,
  OPENAI_BASE_URL: `${url}/v1`,
  GOOGLE_GEMINI_BASE_URL: url,
});

export function modelOn(wire, url) {
  if (wire !== "ai-sdk") return MODELS[wire] ?? wire;
  return fromAiSdk(createAnthropic({ apiKey: KEY, baseURL: `${url}/v1` })("claude-sonnet-4-6"));
}

/** A session on a wire or a named model, with a tool that records its calls. Passing `entries` again resumes it. */
export async function sessionAt(url, wire, { entries = [], env, retry, tools = [], space, ...options } = {}) {
  space ??= workspace({}, { git: false });
  const noted = [];
  const noteTool = defineTool({
    name: "Note",
    description: "Takes a note.",
    schema: z.object({ text: z.string() }),
    effect: "session",
    run({ text }) {
      noted.push(text);
      if (text === "failure") return { content: [{ type: "text", text: "It broke" }, IMAGE], isError: true };
      return text === "image" ? { content: [IMAGE] } : `noted ${text}`;
    },
  });
  const session = await createSession({
    model: await modelOn(wire, url),
    cwd: space.cwd,
    env: { ...space.env, ...envAt(url), ...env },
    store: memoryStore(entries),
    tools: [noteTool, ...tools],
    retry: { baseDelayMs: 1, ...retry },
    ...options,
  });
  onTestFinished(() => session.close());
  return { session, space, entries, noted, run: (prompt = "Go") => run(session, prompt) };
}

export async function talk(wire, script, options?) {
  const server = await mock(script);
  return { server, ...(await sessionAt(server.url, wire, options)) };
}
