import type { HookSource } from "../core/services.ts";
import type { Settings } from "./settings/schema.ts";

export type { CheckSetting, McpServerPattern, Settings } from "./settings/schema.ts";

export type Scope = "builtin" | "managed" | "user" | "project" | "local" | "plugin";

/** One settings file, or the flags, without the parts that need trust if the folder has none. */
export interface Layer {
  scope: Scope;
  path: string;
  /** What a permission rule's `/pattern` is relative to. */
  root: string;
  settings: Settings;
}

export type LayerSource = Omit<Layer, "settings">;

export interface Plugin {
  name: string;
  root: string;
  /** Made on first use. For a session with its own `store` it is temporary, and removed on `close`. */
  dataDir: string;
}

type DefinitionKind = "skills" | "commands" | "agents";

/** A folder of skills, commands or agents. A plugin may also name a single file. */
export interface DefinitionFolder {
  kind: DefinitionKind;
  scope: Scope;
  path: string;
  plugin?: Plugin;
  /** Set while the project is not trusted: links are followed only within these folders. */
  confinedTo?: readonly string[];
  /** Set once it has been read. */
  contents?: FolderContents;
  /** @internal Files to ignore: see `Project.removed`. A list, since a child gets the configuration as JSON. */
  removed?: readonly string[];
}

export interface FolderContents extends Diagnostics {
  /** `pathName` is the name that a file's path gives it: a skill's folder, or `db:reset` for `db/reset.md`. */
  files: { path: string; pathName: string; text: string }[];
}

/** A part of the project's files that is not in force, because the folder is not trusted. */
export interface Withheld {
  path: string;
  /** The key, such as `permissions.allow`. Never its value. */
  what: string;
}

/** Variables are already expanded. `timeout` is in milliseconds. */
export type McpServerSetting =
  | { type?: "stdio"; command: string; args?: string[]; env?: Record<string, string>; cwd?: string; timeout?: number }
  | {
      type: "http" | "sse";
      url: string;
      headers?: Record<string, string>;
      /** `scopes` are separated by spaces. */
      oauth?: { clientId?: string; callbackPort?: number; scopes?: string };
      timeout?: number;
    };

export interface McpServerSource {
  /** For a plugin's server, `plugin_<plugin>_<server>`. */
  name: string;
  scope: Scope;
  path: string;
  server: McpServerSetting;
}

export interface Problem {
  /** The file, with the line or key where one is known. */
  path: string;
  message: string;
  fix?: string;
  /** Set if a setting or a server was read without a restriction that it holds. */
  dropsGuard?: boolean;
}

/** Everything that the user's files say. Loading it runs nothing. */
export interface Config {
  /** The root of the project that holds the working folder. */
  projectDir: string;
  /**
   * Where the project's files are read from: `projectDir`, any folders with such files between it and
   * the root of the repository, that root, then the same in the main checkout of a linked worktree.
   */
  projectDirs: string[];
  /** Which scopes were asked for. Empty when the host wants no files read. */
  sources: ("user" | "project" | "local")[];
  trusted: boolean;
  /** Strongest first. */
  layers: Layer[];
  /** All layers merged. */
  settings: Settings;
  /** The administrator's layers alone, merged. They outrank flags and options too. */
  managed: Settings;
  /** Where the administrator's files are, if there are any. */
  managedFolder?: string;
  plugins: Plugin[];
  /** Those of the settings, weakest first, then the plugins'. */
  hooks: HookSource[];
  mcpServers: McpServerSource[];
  /** The administrator's, the user's, the project's, then the plugins'. */
  folders: DefinitionFolder[];
  /** The file that keeps parsed front matter between sessions. None without `sources`, or with a `store`. */
  yamlCache?: string;
  withheld: Withheld[];
  usersCloud: UsersCloud;
  problems: Problem[];
  /** Not worth a warning in every session, such as keys that only other tools use. For `gaffer doctor`. */
  remarks: Problem[];
}

/** Loaders add to these lists what they find wrong. */
export type Diagnostics = Pick<Config, "problems" | "remarks">;

/** How the user, as opposed to the project, has chosen a cloud: by which of Claude Code's variables, or by the model. */
export interface UsersCloud {
  variables: string[];
  byModel: boolean;
}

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
