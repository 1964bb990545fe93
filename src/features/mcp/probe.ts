import type { McpServerSource } from "../../config/types.ts";
import type { McpDependencies } from "./connection.ts";
import { createServer } from "./server.ts";
import type { McpServerStatus } from "./status.ts";

/** Connects to a server outside any session, to see how it stands, and ends the connection. */
export async function probeServer(source: McpServerSource, dependencies: McpDependencies): Promise<McpServerStatus> {
  const server = createServer(source, dependencies, { onChange() {}, elicit: async () => ({ action: "decline" }) });
  await server.restart();
  const status = server.status();
  await server.close();
  return status;
}
