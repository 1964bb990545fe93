// An editor for tests: the protocol's official client library, connected to the built CLI.
import { readFileSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import schema from "@agentclientprotocol/sdk/schema/v1/schema.json" with { type: "json" };
import { Validator } from "@cfworker/json-schema";
import { expect, onTestFinished } from "vitest";
import { startGaffer } from "./cli.ts";
import { mock } from "./mock.ts";

const validators = new Map();

/** The library repairs much of what it reads, so each message is also held against the published schema. */
function problemsOf(method, kind, value) {
  const [name] = Object.entries(schema.$defs).find(([key, one]) => one["x-method"] === method && kind.test(key));
  if (!validators.has(name)) {
    validators.set(name, new Validator({ $ref: `#/$defs/${name}`, $defs: schema.$defs }, "2020-12"));
  }
  return validators.get(name).validate(value).valid ? [] : [`${name}: ${JSON.stringify(value)}`];
}

function problemsOfOutput(stdout) {
  const messages = stdout.split("\n").slice(0, -1);
  return messages.flatMap((line) => {
    const { jsonrpc, method, params } = JSON.parse(line);
    if (jsonrpc !== "2.0") return [line];
    return method ? problemsOf(method, /(Request|Notification)$/, params) : [];
  });
}

/** The calls as an editor would show them now. Each must be announced once, and before any update. */
function callsOf(updates) {
  const calls = new Map();
  for (const { sessionUpdate, ...call } of updates) {
    if (!sessionUpdate.startsWith("tool_call")) continue;
    expect(calls.has(call.toolCallId), call.title).toBe(sessionUpdate === "tool_call_update");
    calls.set(call.toolCallId, { ...calls.get(call.toolCallId), ...call });
  }
  return [...calls.values()];
}

/**
 * `answer` gets each request for permission, and returns the kind of the option to choose, or nothing to dismiss it.
 * `buffers` maps paths to unsaved texts. With it the editor offers its files, and with `form` it offers forms.
 */
export async function openEditor(space, script, options = {}) {
  const { args = ["--trust"], env, extraEnv, answer = () => "allow_once", buffers, form } = options;
  const server = await mock(script);
  const started = startGaffer(space, ["acp", ...args], {
    env: env ?? { ...server.env, ...extraEnv },
    input: null,
    cwd: space.home,
  });
  const { child, output } = started;
  onTestFinished(() => expect(problemsOfOutput(output.stdout)).toEqual([]));
  const notifications = [];
  const questions = [];
  const fromAgent = new ReadableStream({
    start(controller) {
      child.stdout.on("data", (text) => controller.enqueue(Buffer.from(text)));
    },
  });

  const { agent } = client()
    .onNotification("session/update", ({ params }) => void notifications.push(params))
    .onRequest("session/request_permission", async ({ params }) => {
      questions.push(params);
      const kind = await answer(params.toolCall, params);
      if (!kind) return { outcome: { outcome: "cancelled" } };
      return { outcome: { outcome: "selected", optionId: params.options.find((one) => one.kind === kind).optionId } };
    })
    .onRequest("elicitation/create", ({ params }) => form(params))
    .onRequest("fs/read_text_file", ({ params: { path } }) => ({
      content: buffers.get(path) ?? readFileSync(path, "utf8").replaceAll("\r\n", "\n"),
    }))
    .onRequest("fs/write_text_file", ({ params: { path, content } }) => {
      writeFileSync(path, content);
      buffers.delete(path);
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), fromAgent));

  async function request(method, params) {
    const response = await agent.request(method, params);
    expect(problemsOf(method, /Response$/, response)).toEqual([]);
    return response;
  }

  function sessionOf(sessionId, response) {
    const updates = (kind) =>
      notifications
        .filter((one) => one.sessionId === sessionId && (!kind || one.update.sessionUpdate === kind))
        .map(({ update }) => update);
    return {
      ...response,
      sessionId,
      updates,
      calls: () => callsOf(updates()),
      text: (kind = "agent_message_chunk") =>
        updates(kind).reduce((all, { content }) => all + (content.text ?? ""), ""),
      request: (method, params) => request(method, { sessionId, ...params }),
      cancel: () => agent.notify("session/cancel", { sessionId }),
      async prompt(input) {
        const prompt = typeof input === "string" ? [{ type: "text", text: input }] : input;
        return (await request("session/prompt", { sessionId, prompt })).stopReason;
      },
    };
  }

  /** With a `sessionId`, `method` is one that opens a stored session. */
  async function open(params = {}, method = "session/new") {
    const response = await request(method, { cwd: space.cwd, mcpServers: [], ...params });
    return sessionOf(params.sessionId ?? response.sessionId, response);
  }

  const clientCapabilities = {
    ...(buffers && { fs: { readTextFile: true, writeTextFile: true } }),
    ...(form && { elicitation: { form: {} } }),
  };
  const introduction = await request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities });
  return { ...started, server, introduction, questions, request, open };
}
