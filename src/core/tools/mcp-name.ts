/**
 * The name by which rules, hooks and commands know an MCP server's tool or prompt, spelt as Claude Code spells it.
 * Without `name`, it is the rule for the whole server. With an empty one, it is how all of the server's names start.
 */
export function mcpName(server: string, name?: string): string {
  return ["mcp", server, ...(name === undefined ? [] : [name])].join("__").replace(/[^\w-]/g, "_");
}
