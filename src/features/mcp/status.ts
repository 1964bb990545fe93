import { defineTopic } from "../../core/log/topic.ts";

export interface McpServerStatus {
  name: string;
  scope: string;
  status: "pending" | "connected" | "failed";
  tools: number;
  error?: string;
}

/** Emitted before a session's first `start` event, and again whenever a server's status changes. */
export const mcpStatusTopic = defineTopic<{ servers: McpServerStatus[] }>("mcp-status");
