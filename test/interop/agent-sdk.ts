// Runs programs of the published Claude Agent SDK against the built CLI or the published Claude Code, on the mock.
import { createRequire } from "node:module";
import { onTestFinished } from "vitest";
import { installAgentSdk, preparePeer } from "../../bench/support/peers.mjs";
import { CLI } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";

const path = await installAgentSdk();
export const sdk = await import(path);
export const { z } = createRequire(path)("zod");

export const call = (name, input = {}) => ({ calls: [{ name, input }] });
export const said = (content, more = {}) => ({
  type: "user",
  message: { role: "user", content },
  parent_tool_use_id: null,
  ...more,
});
export const sent = (request) => JSON.stringify(request.body);
export const kindOf = ({ type, subtype }) => (subtype ? `${type}/${subtype}` : type);

/** `agent` is `gaffer` or `claude`. Nothing else differs between the two. */
export async function setUp(agent, script, files = {}) {
  const space = workspace(files);
  const server = await mock(script);
  const peer = await preparePeer("claude", { url: server.url, home: space.home });
  const common = {
    pathToClaudeCodeExecutable: agent === "claude" ? peer.program : CLI,
    cwd: space.cwd,
    env: { ...space.env, ...peer.env },
    model: "claude-sonnet-4-5",
  };
  const messages = [];

  function start(prompt, options = {}) {
    const query = sdk.query({ prompt, options: { ...common, ...options } });
    onTestFinished(() => query.close());
    return query;
  }

  /** Reads up to the next result, and returns that. */
  async function nextResult(query, onMessage = (_message) => {}) {
    for (let next = await query.next(); !next.done; next = await query.next()) {
      messages.push(next.value);
      await onMessage(next.value);
      if (next.value.type === "result") return next.value;
    }
    throw new Error("The query ended with no result.");
  }

  /** Reads a whole query, and returns its last result. */
  async function run(prompt, options = {}) {
    for await (const message of start(prompt, options)) messages.push(message);
    return messages.findLast(({ type }) => type === "result");
  }

  /** A query whose input stays open. */
  function converse(options = {}) {
    const { readable, writable } = new TransformStream();
    const writer = writable.getWriter();
    const query = start(readable, options);
    const say = (content, more = {}) => void writer.write(said(content, more)).catch(() => {});
    return { query, say, result: (onMessage = undefined) => nextResult(query, onMessage) };
  }

  return { space, common, requests: server.requests, messages, start, nextResult, run, converse };
}
