import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

/** A server of revision 2026-07-28, which announces changes only to those who listen. */
async function modernServer() {
  const names = ["first"];
  const listeners = new Map();
  const notify = (response, method, id, params) => {
    const _meta = { "io.modelcontextprotocol/subscriptionId": id };
    response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", method, params: { ...params, _meta } })}\n\n`);
  };
  const results = {
    "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities: { tools: { listChanged: true } } }),
    "tools/list": () => ({ tools: names.map((name) => ({ name, inputSchema: { type: "object" } })) }),
  };
  const server = createServer(async (request, response) => {
    const { id, method, params } = await json(request);
    if (id === undefined) return void response.writeHead(202).end();
    if (method === "subscriptions/listen") {
      response.writeHead(200, { "content-type": "text/event-stream" });
      listeners.set(response, id);
      response.on("close", () => listeners.delete(response));
      return notify(response, "notifications/subscriptions/acknowledged", id, { notifications: params.notifications });
    }
    const result = { resultType: "complete", ttlMs: 60_000, cacheScope: "private", ...results[method]() };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const add = (name) => {
    names.push(name);
    for (const [response, id] of listeners) notify(response, "notifications/tools/list_changed", id);
  };
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, listeners, add };
}

test("new tools arrive from a server of the 2026 revision, also after its stream broke", async () => {
  const { url, listeners, add } = await modernServer();
  const mcpConfig = [{ modern: { type: "http", url } }];
  const { run, session } = await open(workspace({}, { git: false }), ["Hi"], { mcpConfig });
  const patiently = (read) => expect.poll(read, { timeout: 10_000 });
  await run();
  await patiently(() => listeners.size).toBe(1);
  add("second");
  await patiently(() => session.command("/mcp")).toContain("2 tools");

  for (const response of listeners.keys()) response.destroy();
  add("third");
  await patiently(() => session.command("/mcp")).toContain("3 tools");
  await session.close();
  await patiently(() => listeners.size).toBe(0);
});
