// The answers of Ollama and llama.cpp are shortened from real ones. test/interop/live-model.test.ts runs the servers.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { addToReply, emptyReply } from "../../src/core/model/reply.ts";
import { ollamaUrl } from "../../src/providers/local/ollama-host.ts";
import { mock } from "../support/mock.ts";
import { IMAGE, sessionAt } from "./wires.ts";

/** Answers each path with JSON, or with what a function returns or writes. */
async function serve(routes) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = request.url.split("?")[0];
    const body = JSON.parse((await text(request)) || "null");
    requests.push({ path, body });
    response.statusCode = path in routes ? 200 : 404;
    const answer = typeof routes[path] === "function" ? await routes[path](response, body) : routes[path];
    response.end(typeof answer === "string" ? answer : (JSON.stringify(answer) ?? "404 page not found"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const sent = (path) => requests.filter((request) => request.path === path).map(({ body }) => body);
  return { url: `http://127.0.0.1:${server.address().port}`, sent };
}

const lines = (...messages) =>
  [
    ...messages.map((message) => ({ message })),
    { done: true, done_reason: "stop", prompt_eval_count: 1900, eval_count: 5 },
  ]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join("");
const sse = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\ndata: [DONE]\n\n`;
const failing = (status, error) => (response) => {
  response.statusCode = status;
  return { error };
};

async function onOllama({ shown = {}, routes = {}, model = "ollama/m", env = {}, ...options } = {}) {
  const model_info = { "general.architecture": "llama", "llama.context_length": 131_072 };
  const server = await serve({
    "/v1/models": { data: [{ id: "m:latest", owned_by: "library" }] },
    "/api/show": { model_info, capabilities: ["completion", "tools"], ...shown },
    "/api/chat": lines({ content: "Hi" }),
    "/api/version": { version: "0.24.0" },
    ...routes,
  });
  return { server, ...(await sessionAt(server.url, model, { env: { OLLAMA_HOST: server.url, ...env }, ...options })) };
}

const warningsOf = ({ events }) => events.filter(({ level }) => level === "warning").map(({ text }) => text);

test.each([
  [{}, 32_768],
  [{ model: "openai-chat/m" }, 32_768],
  [{ model: "openai/m" }, 32_768],
  [{ model: "anthropic/m" }, 32_768],
  [{ model: "claude-3-5-sonnet", env: { ANTHROPIC_AUTH_TOKEN: "ollama" } }, 32_768],
  [{ env: { OLLAMA_CONTEXT_LENGTH: "16000" } }, 16_000],
  [{ shown: { parameters: 'stop "x"\nnum_ctx      9000' } }, 9_000],
  [{ shown: { parameters: "num_ctx 9000" }, contextWindow: 65_536 }, 65_536],
  [{ contextWindow: 200_000 }, 131_072],
  [{ shown: { remote_host: "https://ollama.example" } }, 131_072],
])("with %j, Ollama is told a window of %i, and never to cut", async (setUp, window) => {
  const { run, server, session } = await onOllama(setUp);
  expect((await run()).terminal).toMatchObject({ reason: "completed", text: "Hi", usage: { input_tokens: 1900 } });
  expect(server.sent("/api/chat")).toMatchObject([{ truncate: false, shift: false, options: { num_ctx: window } }]);
  expect(session.model.window).toBe(window);
});

test("on Ollama, thinking, calls and their results go back in its own form", async () => {
  const call = { id: "call_1", function: { name: "Note", arguments: { text: "a" } } };
  const replies = [lines({ thinking: "Hm" }, { tool_calls: [call] }), lines({ content: "<think>So</think>Done" })];
  const { run, server, noted } = await onOllama({ routes: { "/api/chat": () => replies.shift() } });
  expect((await run()).terminal.text).toBe("Done");
  expect(noted).toEqual(["a"]);
  expect(server.sent("/api/chat")[1].messages.slice(2)).toEqual([
    { role: "assistant", content: "", thinking: "Hm", tool_calls: [call] },
    { role: "tool", tool_call_id: "call_1", tool_name: "Note", content: "noted a" },
  ]);
});

test.each([
  [["tools", "vision"], [IMAGE.source.data], 0],
  [["tools"], [], 1],
])("a model that can do %j gets an image, or the user is told", async (capabilities, images, warnings) => {
  const { run, server } = await onOllama({ shown: { capabilities } });
  expect(warningsOf(await run([IMAGE]))).toHaveLength(warnings);
  expect(server.sent("/api/chat")[0].messages.at(-1).images).toEqual(images);
});

test.each([
  [{ routes: { "/api/show": failing(404, "model 'm' not found") } }, /ollama pull m/],
  [{ shown: { capabilities: ["completion"] } }, /cannot call tools.*ollama show/],
  [{ shown: { parameters: "num_ctx 1024" } }, /cannot fit.*tool definitions.*--context-window/],
])("with %j nothing is sent, and the error names the remedy", async (setUp, message) => {
  const { run, server } = await onOllama(setUp);
  expect((await run()).terminal.message).toMatch(message);
  expect(server.sent("/api/chat")).toEqual([]);
});

test("a reply from Ollama that breaks off or reports an error is asked for again", async () => {
  const replies = ['{"message":{"content":"Ha"}}\n', '{"error":"error parsing tool call"}\n', lines({ content: "Hi" })];
  const { run } = await onOllama({ routes: { "/api/chat": () => replies.shift() } });
  expect((await run()).terminal.text).toBe("Hi");
});

test("the user is told when Ollama holds back all that the model wrote", async () => {
  const replies = ['{"done":true,"done_reason":"stop","eval_count":38}\n', lines({ content: "Hi" })];
  const { run } = await onOllama({ routes: { "/api/chat": () => replies.shift() } });
  expect(warningsOf(await run())).toContainEqual(expect.stringContaining("wrote 38 tokens, and Ollama passed on none"));
});

test("while Ollama works in silence, it is asked whether it is there, and that counts as life", async () => {
  let release = () => {};
  const silent = () => new Promise((resolve) => (release = () => resolve(lines({ content: "Hi" }))));
  const { session, server } = await onOllama({ routes: { "/api/chat": silent } });
  const types = [];
  for await (const { type } of session.model.stream(
    { system: "", messages: [], tools: [] },
    new AbortController().signal,
  )) {
    types.push(type);
    release();
  }
  expect([types[0], types.at(-1)]).toEqual(["ping", "stop"]);
  expect(server.sent("/api/version")).not.toEqual([]);
});

test.each([
  ["Summary", [true]],
  ["", [true, false]],
])("where calls are forbidden and Ollama writes %j and a call, the reply is text", async (content, hadTools) => {
  const tool_calls = [{ function: { name: "Note", arguments: { text: "a" } } }];
  const chat = (_, { tools }) => lines(tools.length > 0 ? { content, tool_calls } : { content: "Summary" });
  const { session, server } = await onOllama({ routes: { "/api/chat": chat } });
  const tools = [{ name: "Note", description: "", input_schema: {} }];
  const reply = emptyReply();
  const request = { system: "", messages: [], tools, toolChoice: "none" };
  for await (const event of session.model.stream(request, new AbortController().signal)) addToReply(reply, event);
  expect(reply).toMatchObject({ content: [{ text: "Summary" }], stopReason: "end_turn" });
  expect(server.sent("/api/chat").map((body) => body.tools.length > 0)).toEqual(hadTools);
});

/** Stands for a tokenizer that takes a token for each digit, as Qwen's does. */
function strictAboutDigits(...replies) {
  return (response, { messages, options }) => {
    const tokens = 2_000 + JSON.stringify(messages).replace(/\D/g, "").length;
    if (tokens > options.num_ctx) return failing(400, "the input length exceeds the context length")(response);
    return lines(replies.shift() ?? { content: "Done" });
  };
}

test.each([8_192, 16_384])(
  "output that takes far more tokens than estimated is cut to fit %i",
  async (contextWindow) => {
    const call = { function: { name: "Bash", arguments: { command: `printf %0${contextWindow}d 1` } } };
    const routes = { "/api/chat": strictAboutDigits({ tool_calls: [call] }) };
    const { run, session, server } = await onOllama({ routes, contextWindow, permissionMode: "bypassPermissions" });
    expect((await run()).terminal).toMatchObject({ reason: "completed", text: "Done" });
    expect(server.sent("/api/chat").length).toBeGreaterThan(2);
    expect(await session.command("/context")).toContain(`of ${(contextWindow / 1000).toFixed(1)}k tokens`);
  },
);

test("a prompt that takes far more tokens than estimated fails in the server's words, and the session goes on", async () => {
  const { run } = await onOllama({ routes: { "/api/chat": strictAboutDigits() }, contextWindow: 8_192 });
  expect((await run("1".repeat(9_000))).terminal.message).toMatch(/input length exceeds.*--context-window/);
  expect((await run("Never mind")).terminal.text).toBe("Done");
});

const LLAMA_CPP = {
  "/v1/models": { data: [{ id: "some.gguf", owned_by: "llamacpp" }] },
  "/props": { default_generation_settings: { n_ctx: 9_000 } },
};
const VLLM = {
  "/v1/models": {
    data: [
      { id: "other", max_model_len: 1 },
      { id: "m", max_model_len: 9_000 },
    ],
  },
};
const LM_STUDIO = {
  "/v1/models": { data: [{ id: "m", owned_by: "organization_owner" }] },
  "/api/v0/models": { data: [{ id: "m", max_context_length: 32_768, loaded_context_length: 9_000 }] },
};

test.each([
  ["--ctx-size", LLAMA_CPP],
  ["--max-model-len", VLLM],
  ["LM Studio", LM_STUDIO],
])(
  "a server's window holds from the first request, also over a larger one that was given (%s)",
  async (remedy, routes) => {
    const server = await serve({ ...routes, "/v1/chat/completions": sse("Hi") });
    const { run, session } = await sessionAt(server.url, "openai-chat/m", { contextWindow: 64_000 });
    expect(warningsOf(await run())).toEqual([expect.stringMatching(`9,000 tokens, not 64,000.*${remedy}`)]);
    expect(server.sent("/v1/chat/completions")[0].max_tokens).toBeLessThanOrEqual(9_000 / 4);
    expect(session.model.window).toBe(9_000);
  },
);

test("a server that is restarted with a larger window is believed at the next prompt", async () => {
  const slot = { n_ctx: 512 };
  const server = await serve({
    ...LLAMA_CPP,
    "/props": { default_generation_settings: slot },
    "/v1/chat/completions": sse("Hi"),
  });
  const { run, session } = await sessionAt(server.url, "openai-chat/m");
  expect((await run()).terminal).toMatchObject({ reason: "overflow", message: expect.stringContaining("--ctx-size") });
  slot.n_ctx = 262_144;
  expect((await run()).terminal.text).toBe("Hi");
  expect(session.model.window).toBe(262_144);
  expect(server.sent("/v1/chat/completions")[0].return_progress).toBe(true);
});

test("a server that is still loading its model is asked again", async () => {
  let asked = 0;
  const loading = failing(503, { message: "Loading model", type: "unavailable_error", code: 503 });
  const models = (response) => (++asked < 5 ? loading(response) : LLAMA_CPP["/v1/models"]);
  const chat = (response) => (asked < 5 ? loading(response) : sse("Hi"));
  const server = await serve({ ...LLAMA_CPP, "/v1/models": models, "/v1/chat/completions": chat });
  const { run, session } = await sessionAt(server.url, "openai-chat/m");
  expect((await run()).terminal.text).toBe("Hi");
  expect(session.model.window).toBe(9_000);
});

test.each([
  ["openai-chat/m", 1],
  ["openai-chat/gpt-4.1", 0],
])("a server that tells nothing of %s is asked %i times", async (model, times) => {
  const server = await serve({ "/v1/chat/completions": sse("Hi") });
  const { run } = await sessionAt(server.url, model);
  for (const _ of [1, 2]) expect((await run()).terminal.text).toBe("Hi");
  expect(server.sent("/v1/models")).toHaveLength(times);
});

test("a server that fails to list its models is still used", async () => {
  const server = await serve({ "/v1/models": failing(500, "Broken"), "/v1/chat/completions": sse("Hi") });
  const { run } = await sessionAt(server.url, "openai-chat/m");
  expect((await run()).terminal.text).toBe("Hi");
});

test("the provider ollama works at an address that has only Chat Completions, with a warning", async () => {
  const server = await mock(["Hi"]);
  const { run } = await sessionAt(server.url, "ollama/m", { env: { OLLAMA_HOST: server.url } });
  const result = await run();
  expect(result.terminal.text).toBe("Hi");
  expect(warningsOf(result)).toEqual([expect.stringContaining("may cut long prompts")]);
});

test.each([
  ["0.0.0.0", "http://127.0.0.1:11434/v1"],
  [":8080", "http://127.0.0.1:8080/v1"],
  ["box", "http://box:11434/v1"],
  ['"box:1/"', "http://box:1/v1"],
  ["::", "http://[::1]:11434/v1"],
  ["[::1]:2", "http://[::1]:2/v1"],
  ["https://box/ollama", "https://box/ollama/v1"],
  ["http://box:11434/v1/", "http://box:11434/v1"],
])("OLLAMA_HOST=%s means %s", (value, url) => expect(ollamaUrl(value)).toBe(url));
