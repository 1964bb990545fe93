import type { Effort } from "../core/model/model.ts";
import type { HookSource } from "../core/services.ts";
import type { PermissionMode } from "../core/tools/permission-mode.ts";

export type Scope = "builtin" | "managed" | "user" | "project" | "local" | "plugin";

export interface CheckSetting {
  command: string;
  name?: string;
  /** Globs. The check is not run again while none of these files changes. */
  inputs?: string[];
  /** Seconds. */
  timeout?: number;
  /** A JUnit XML file that the command writes. */
  junit?: string;
}

/** US dollars per million tokens. */
export interface PriceSetting {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface ProviderSetting {
  wire?: "anthropic" | "openai" | "openai-chat" | "google";
  baseUrl?: string;
  /** The name of the environment variable that holds the key. */
  apiKeyEnv?: string;
  headers?: Record<string, string>;
  window?: number;
  /** Sent as the reasoning of a message that has none, for servers that insist on some. */
  reasoningFiller?: string;
}

export interface LanguageServerSetting {
  command: string;
  args?: string[];
  /** From file extension, such as `.ts`, to language id. */
  extensionToLanguage: Record<string, string>;
  env?: Record<string, string>;
  initializationOptions?: unknown;
}

/** Picks MCP servers by one of these: the name, the whole command line, or an address in which `*` is any text. */
export interface McpServerPattern {
  serverName?: string;
  serverCommand?: string[];
  serverUrl?: string;
}

/** One schema for every scope. Times are in seconds. */
export interface Settings {
  model?: string;
  fallbackModel?: string;
  effortLevel?: Effort;
  agent?: string;
  models?: { fast?: string; good?: string; bigContext?: string };
  providers?: Record<string, ProviderSetting>;
  /** Overrides for the model catalogue, by `provider/id` or bare id. */
  catalogue?: Record<string, { window?: number; maxOutput?: number; price?: PriceSetting }>;
  requests?: { maxRetries?: number; stallTimeout?: number };
  env?: Record<string, string>;
  permissions?: {
    allow?: string[];
    ask?: string[];
    deny?: string[];
    defaultMode?: PermissionMode;
    additionalDirectories?: string[];
    disableBypassPermissionsMode?: "disable";
  };
  /** Counts only in managed settings. No allow rule from anywhere else is used. */
  allowManagedPermissionRulesOnly?: boolean;
  hooks?: Record<string, unknown>;
  disableAllHooks?: boolean;
  /** Counts only in managed settings. */
  allowManagedHooksOnly?: boolean;
  /** `budget` is in characters. `dedupe: false` repeats identical injections in full. */
  hookContext?: { budget?: number; dedupe?: boolean };
  verify?: {
    checks?: (string | CheckSetting)[];
    rounds?: number;
    allowTestChanges?: boolean;
    ignore?: string[];
    /** Further globs of files that are tests or define a check. */
    testFiles?: string[];
  };
  processes?: { keep?: string[] };
  context?: { strategy?: "summary" | "archive"; window?: number };
  autoMemoryEnabled?: boolean;
  statusLine?: { type?: "command"; command: string };
  lspServers?: Record<string, LanguageServerSetting>;
  enabledPlugins?: Record<string, boolean>;
  extraKnownMarketplaces?: Record<string, unknown>;
  enableAllProjectMcpServers?: boolean;
  enabledMcpjsonServers?: string[];
  disabledMcpjsonServers?: string[];
  allowedMcpServers?: McpServerPattern[];
  deniedMcpServers?: McpServerPattern[];
  /** Aliases, ids, or the starts of ids. No other model is used. */
  availableModels?: string[];
  disableSkillShellExecution?: boolean;
  /** This and the next three count only in managed settings. */
  allowManagedMcpServersOnly?: boolean;
  /** All, or some of `skills`, `agents`, `hooks` and `mcp`, may come only from plugins and the administrator. */
  strictPluginOnlyCustomization?: boolean | string[];
  disableSideloadFlags?: boolean;
  /** Instructions for every session. */
  claudeMd?: string;
  sandbox?: {
    mode?: "auto" | "on" | "off";
    network?: boolean;
    writable?: string[];
    readOnly?: string[];
    readable?: string[];
    /** Counts only in managed settings. `readable` from anywhere else is not used. */
    allowManagedReadPathsOnly?: boolean;
    /** Variables that commands in the sandbox do not get. */
    unsetEnv?: string[];
    unreadable?: string[];
  };
  dispatch?: {
    tracker?: { board?: string; github?: string; gitea?: string; project?: string; column?: string };
    label?: string;
    concurrency?: number;
    attempts?: number;
    retryDelay?: number;
    contract?: string | string[];
    worker?: string;
    /** Secret-like variables that workers, checks, hooks and MCP servers keep in unattended work. */
    workerEnv?: string[];
    setup?: string;
    engine?: "local" | "temporal";
    /** On Temporal, a machine that is silent for this long is lost. */
    lostAfter?: number;
    base?: string;
    pollInterval?: number;
    timeLimit?: number;
    silenceLimit?: number;
    /** US dollars for one attempt. 0 means no limit. */
    costLimit?: number;
    dailyBudgetUsd?: number;
    protectedPaths?: string[];
  };
}

/** One settings file, or the flags, less whatever needs a trust that was not given. */
export interface Layer {
  scope: Scope;
  path: string;
  /** What a permission rule's `/pattern` is relative to. */
  root: string;
  settings: Settings;
}

export interface Plugin {
  name: string;
  root: string;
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
  /** @internal Files that are passed over. A list, since a child gets the configuration as JSON. */
  removed?: readonly string[];
}

export interface FolderContents extends Report {
  /** `pathName` is what its place calls a file: a skill's folder, or `db:reset` for `db/reset.md`. */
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
  | { type: "http" | "sse"; url: string; headers?: Record<string, string>; timeout?: number };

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
  /** The file that keeps parsed front matter between sessions. None for a host that asks for no files. */
  yamlCache?: string;
  withheld: Withheld[];
  problems: Problem[];
  /** Not worth a warning in every session, such as keys that only other tools use. For `gaffer doctor`. */
  remarks: Problem[];
}

/** Where loaders put what they find wrong. */
export type Report = Pick<Config, "problems" | "remarks">;
