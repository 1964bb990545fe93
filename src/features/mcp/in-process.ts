// MCP servers that the host program runs itself, and reaches by a transport of its own.
import type { McpServerSetting } from "../../config/types.ts";

/** The part of the MCP library's `Transport` that a client needs. Messages are JSON-RPC objects. */
type McpTransport = {
  start(): Promise<void>;
  send(message: object): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: object): void;
  onclose?(): void;
};

type InProcessServer = {
  /** Called for the first connection, and again for each reconnection. */
  connect(): McpTransport;
  /** For one call, in milliseconds. */
  timeout?: number;
};

export type InProcessServers = Record<string, InProcessServer>;

/** Answers a server's request for input as a whole, in place of the user. */
export type OnElicitation = (
  request: {
    server: string;
    message: string;
    mode?: "form" | "url";
    url?: string;
    elicitationId?: string;
    requestedSchema?: object;
  },
  signal: AbortSignal,
) => Promise<{
  action: "accept" | "decline" | "cancel";
  content?: Record<string, string | number | boolean | string[]>;
}>;

/** Stands where a server's command would. It is never run. */
const IN_PROCESS = "(in process)";

/** The servers as entries of `mcpConfig`, so that the policies on MCP servers apply to them as to any other. */
export function inProcessSettings(servers: InProcessServers): Record<string, McpServerSetting> {
  return Object.fromEntries(
    Object.entries(servers).map(([name, { timeout }]) => [name, { command: IN_PROCESS, args: [name], timeout }]),
  );
}

/** Undefined for a server of any other kind. */
export function inProcessTransport(setting: McpServerSetting, servers: InProcessServers = {}) {
  if (!("command" in setting) || setting.command !== IN_PROCESS) return undefined;
  const server = servers[setting.args?.[0] ?? ""];
  if (!server) throw new Error("The host program has no such server.");
  return server.connect();
}
