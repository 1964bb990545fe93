import type { McpServerSource } from "../../config/types.ts";
import { type Command, type ExtensionFactory, emitWarning } from "../../core/extension.ts";
import type { Tool } from "../../core/tools/tool.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { clip, count } from "../../core/util/text.ts";
import type { McpDependencies } from "./connection.ts";
import { promptCommands } from "./prompts.ts";
import { createServer, type Server } from "./server.ts";
import { mcpStatusTopic } from "./status.ts";
import { resourceTools, toolsOf } from "./tools.ts";

const MAX_INSTRUCTION_CHARS = 2_048;
/** All servers' instructions together get one character for this many tokens of the window. */
const WINDOW_PER_INSTRUCTION_CHAR = 20;

export function mcpExtension(sources: readonly McpServerSource[], dependencies: McpDependencies): ExtensionFactory {
  return (host) => {
    let starting: Promise<unknown> | undefined;
    let started = false;
    let instructions: string | undefined;
    let built: { window: number; tools: Tool[] } | undefined;
    const emitStatus = () => host.emit(mcpStatusTopic.note({ servers: servers.map((server) => server.status()) }));
    const servers: Server[] = sources.map((source) =>
      createServer(source, dependencies, () => {
        built = undefined;
        if (started) emitStatus();
      }),
    );

    function tools(): Tool[] {
      const { window } = host.model();
      if (built?.window !== window) {
        const withResources = servers.filter((server) => server.catalog().hasResources);
        built = { window, tools: [...toolsOf(servers, window), ...resourceTools(withResources)] };
      }
      return built.tools;
    }

    return {
      name: "mcp",
      system: () => instructions,
      tools,
      commands: () => [statusCommand(servers), ...servers.flatMap((server) => promptCommands(server, host))],
      async onStart() {
        starting ??= Promise.all(servers.map((server) => server.restart()));
        await unlessAborted(starting, host.signal);
        started = true;
        instructions = instructionsOf(servers, host.model().window);
        emitStatus();
        for (const server of servers) {
          const { name, error } = server.status();
          const text = `${server.source.path}: The MCP server ${name} is not available. ${error}`;
          if (error) emitWarning(host, text);
        }
      },
      close: async () => void (await Promise.all(servers.map((server) => server.close()))),
    };
  };
}

function instructionsOf(servers: readonly Server[], window: number): string {
  const withInstructions = servers.filter((server) => server.catalog().instructions?.trim());
  const each = Math.min(MAX_INSTRUCTION_CHARS, window / WINDOW_PER_INSTRUCTION_CHAR / withInstructions.length);
  const parts = withInstructions.map(({ source, catalog }) => {
    return `The MCP server ${source.name} says of its own tools:\n${clip(catalog().instructions?.trim() ?? "", each)}`;
  });
  return parts.join("\n\n");
}

function statusCommand(servers: readonly Server[]): Command {
  return {
    name: "mcp",
    description: "Show the MCP servers, or reconnect one",
    argumentHint: "[reconnect <server>]",
    instant: true,
    async run(args) {
      if (args) {
        const server = servers.find(({ source }) => source.name === /^reconnect\s+(.+)/.exec(args)?.[1]);
        if (!server) return `Usage: /mcp [reconnect ${servers.map(({ source }) => source.name).join("|")}]`;
        await server.restart();
      }
      const lines = servers.map((server) => {
        const { name, scope, status, tools, error } = server.status();
        return `${name} (${scope}): ${status}, ${count(tools, "tool")}${error ? `. ${error}` : ""}`;
      });
      return lines.join("\n");
    },
  };
}
