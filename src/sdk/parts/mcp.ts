import type { Command } from "../../core/extension.ts";
import { type Part, sharedAs } from "../assembly.ts";

const NO_SERVERS: Command = {
  name: "mcp",
  description: "Show the MCP servers",
  instant: true,
  run: () => "No MCP server is configured. Add one to .mcp.json, or pass --mcp-config.",
};

export const mcpPart: Part = async (assembly) => {
  const { options, config, env, cwd, sharedWithChildren } = assembly;
  // A child uses its parent's connections.
  const servers = config.mcpServers.filter(({ name }) => !options.inherited?.servers.includes(name));
  if (servers.length === 0) return [() => ({ name: "mcp", commands: () => [NO_SERVERS] })];
  const { mcpExtension } = await import("../../features/mcp/extension.ts");
  const processes = assembly.processesFor("servers");
  return [
    sharedAs(sharedWithChildren.tools, mcpExtension(servers, { processes, env, cwd, projectDir: config.projectDir })),
  ];
};
