import type { McpServerSource } from "../../config/types.ts";
import { type ExtensionFactory, emitWarning } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import type { Tool } from "../../core/tools/tool.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { clip } from "../../core/util/text.ts";
import { mcpSlashCommand } from "./command.ts";
import type { McpDependencies } from "./connection.ts";
import { elicitation } from "./elicitation.ts";
import { promptCommands } from "./prompts.ts";
import { createServer, type Server } from "./server.ts";
import { mcpStatusTopic } from "./status.ts";
import { resourceTools, toolsOf } from "./tools.ts";

const MAX_INSTRUCTION_CHARS = 2_048;
/** All servers' instructions together get one character for this many tokens of the window. */
const WINDOW_PER_INSTRUCTION_CHAR = 20;

export function mcpExtension(
  sources: readonly McpServerSource[],
  dependencies: McpDependencies,
  services: Services,
): ExtensionFactory {
  return (host) => {
    let starting: Promise<unknown> | undefined;
    let started = false;
    let instructions: string | undefined;
    let built: { window: number; tools: Tool[] } | undefined;
    const emitStatus = () => host.emit(mcpStatusTopic.note({ servers: servers.map((server) => server.status()) }));
    const onChange = () => {
      built = undefined;
      if (started) emitStatus();
    };
    const { env, hostEnv, processes } = dependencies;
    const elicit = elicitation(host, hostEnv, dependencies.onElicitation);
    const servers: Server[] = sources.map((source) => createServer(source, dependencies, { onChange, elicit }));
    const command = mcpSlashCommand(servers, host, { env, hostEnv, redactor: processes.redactor });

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
      commands: () => [command, ...servers.flatMap((server) => promptCommands(server, host, services))],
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
      async onPrompt() {
        // The user may have signed in from another terminal.
        await unlessAborted(Promise.all(servers.map((server) => server.restartIfSignedIn())), host.signal);
        return undefined;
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
