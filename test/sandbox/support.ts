import { hook } from "../workers/support.ts";

export const SECRET = "planted-0123456789-secret";

/** A stdio MCP server that runs a shell command as it starts, and offers no tool. */
const SERVER = `
require("node:child_process").spawnSync("sh", ["-c", process.argv[1]], { stdio: ["ignore", "ignore", "inherit"] });
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } };
  const result = { initialize: hello, "tools/list": { tools: [] } }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

export const serverRunning = (command, env = {}) => ({ command: process.execPath, args: ["-e", SERVER, command], env });

export const onStop = (...commands) => ({ hooks: { Stop: commands.flatMap((command) => hook(command)) } });
