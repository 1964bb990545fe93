// What the program is told about a session: in the answer to `initialize`, and in each run's `init` message.
import { type Event, type Session, type SessionOptions, version } from "../../sdk/index.ts";
import { modelName, system } from "./shapes.ts";

export type Loaded = Parameters<NonNullable<SessionOptions["onLoaded"]>>[0];

/** The release of Claude Code whose protocol this is. */
const PROTOCOL_VERSION = "2.1.358";
const CLAUDE_ALIASES = ["sonnet", "opus", "haiku"];

function apiKeySource({ model }: Session, { settings }: Loaded) {
  const key = settings.env?.ANTHROPIC_API_KEY ?? process.env.ANTHROPIC_API_KEY;
  return key && model.id.startsWith("anthropic/") ? "ANTHROPIC_API_KEY" : "none";
}

export function initializeResponse(session: Session, loaded: Loaded) {
  const { id } = session.model;
  const others = loaded.settings.availableModels ?? (id.startsWith("anthropic/") ? CLAUDE_ALIASES : []);
  return {
    commands: session.commands().map(({ name, description, argumentHint = "", aliases }) => {
      return { name, description, argumentHint, aliases };
    }),
    agents: loaded.agents,
    models: [...new Set([modelName(id), ...others])].map((value) => ({ value, displayName: value, description: "" })),
    account: { apiKeySource: apiKeySource(session, loaded) },
    output_style: "default",
    available_output_styles: ["default"],
    claude_code_version: PROTOCOL_VERSION,
    gaffer_version: version(),
    // The SDK ends the query unless each of these that it sent is confirmed.
    hooks_applied: true,
    hook_on_failure_supported: true,
    plugins_applied: true,
    settings_applied: true,
    managed_settings_applied: true,
    mcp_servers_applied: true,
    disallowed_tools_applied: true,
    additional_directories_applied: true,
  };
}

export function initLine(session: Session, loaded: Loaded, start: Event & { type: "start" }, servers: object[]) {
  const commands = session.commands();
  return system("init", {
    cwd: session.cwd,
    tools: start.tools,
    mcp_servers: servers,
    model: modelName(start.model),
    permissionMode: session.mode,
    slash_commands: commands.map(({ name }) => name),
    skills: commands.filter(({ scope }) => scope).map(({ name }) => name),
    agents: loaded.agents.map(({ name }) => name),
    plugins: loaded.plugins,
    apiKeySource: apiKeySource(session, loaded),
    output_style: "default",
    claude_code_version: PROTOCOL_VERSION,
    gaffer_version: version(),
  });
}
