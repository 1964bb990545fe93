import type { McpServerSetting, Problem, Settings } from "./types.ts";

export interface ConfigOptions {
  /** Which scopes of files to read. None by default. */
  settingSources?: readonly ("user" | "project" | "local")[];
  /** The strongest layer: settings, their JSON text, or a file's path. In a list, later ones are stronger. */
  settings?: Settings | string | readonly (Settings | string)[];
  /** Trusts the project's files for this session. */
  trust?: boolean;
  /** MCP servers by name, their JSON text, or a file's path. */
  mcpConfig?: readonly (string | Record<string, McpServerSetting>)[];
  /** Uses no servers but those of `mcpConfig`. */
  strictMcpConfig?: boolean;
  pluginDirs?: readonly string[];
  /** Agent definitions by name, or their JSON text. */
  agents?: string | Record<string, unknown>;
  /**
   * What to do if the project's files need trust and the folder has none: throw a UsageError (the default),
   * or go on without those parts, which `config.withheld` then lists.
   */
  untrusted?: "refuse" | "restrict";
  /** @internal Called instead of throwing when a settings file cannot be read. Sessions never set it. */
  onUnreadable?(problem: Problem): void;
  /** @internal `cwd` is in a copy of this checkout's project files. It has that checkout's trust and local settings. */
  copyOf?: string;
}
