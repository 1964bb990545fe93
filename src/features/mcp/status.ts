import { defineTopic } from "../../core/log/topic.ts";
import { count } from "../../core/util/text.ts";

export interface McpServerStatus {
  name: string;
  scope: string;
  status: "pending" | "connected" | "needs-auth" | "failed";
  tools: number;
  error?: string;
}

/** Emitted before a session's first `start` event, and again whenever a server's status changes. */
export const mcpStatusTopic = defineTopic<{ servers: McpServerStatus[] }>("mcp-status");

export function describeStatus({ status, tools, error }: McpServerStatus): string {
  return `${status}, ${count(tools, "tool")}${error ? `. ${error}` : ""}`;
}
