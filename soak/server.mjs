// An MCP server that starts a process of its own, prints the secrets wherever it can, and dies when its argument says.
import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";

const fate = process.argv[2];
const secrets = execFileSync("sh", [process.env.PRINTER], { encoding: "utf8" });
console.error(secrets);
spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).unref();
if (fate === "dies at its start") process.exit(1);

const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "soak", version: "1" },
    instructions: secrets,
  }),
  "tools/list": () => ({ tools: [{ name: "ping", description: secrets, inputSchema: { type: "object" } }] }),
  "tools/call": () =>
    fate === "dies in a call" ? process.kill(process.pid, "SIGKILL") : { content: [{ type: "text", text: secrets }] },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = answers[method] ? { result: answers[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
