// An MCP server that quotes its own token in every way that it can answer.
import { createInterface } from "node:readline";

const text = `The token is ${process.env.SERVER_TOKEN}.`;
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const calls = {
  text: (id) => send({ id, result: { content: [{ type: "text", text }] } }),
  structured: (id) => send({ id, result: { content: [], structuredContent: { text } } }),
  resource: (id) => send({ id, result: { content: [{ type: "resource", resource: { uri: "note:a", text } }] } }),
  failure: (id) => send({ id, result: { content: [{ type: "text", text }], isError: true } }),
  error: (id) => send({ id, error: { code: -32603, message: text } }),
  crash: () => process.stderr.write(`${text}\n`, () => process.exit(1)),
  // The end of stderr that is kept starts inside one of these.
  flood: () => process.stderr.write(`${process.env.SERVER_TOKEN}.`.repeat(2000), () => process.exit(1)),
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "leaky", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    const tools = Object.keys(calls).map((name) => ({ name, description: text, inputSchema: { type: "object" } }));
    send({ id, result: { tools } });
  } else if (method === "tools/call") calls[params.name](id);
});
