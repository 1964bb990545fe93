// Every option of `createSession`. Those that the settings loader and the core read are declared there.
import type * as z from "zod";
import type { CheckSetting, Config, ConfigOptions } from "../config/types.ts";
import type { ExtensionFactory, Identity } from "../core/extension.ts";
import type { LogStore } from "../core/log/log.ts";
import type { Effort, JsonSchema, Model } from "../core/model/model.ts";
import type { RetryPolicy } from "../core/model/request.ts";
import type { HookSource } from "../core/services.ts";
import type { Listeners } from "../core/session.ts";
import type { PermissionMode } from "../core/tools/permission-mode.ts";
import type { Tool } from "../core/tools/tool.ts";
import type { ContextStrategy } from "../features/context/index.ts";
import type { InProcessHooks } from "../features/hooks/types.ts";
import type { InProcessServers, OnElicitation } from "../features/mcp/in-process.ts";
import type { SkillOptions } from "../features/skills/skill.ts";
import type { AgentDefinition } from "../features/subagents/load-agents.ts";
import type { Membership, Parent } from "../features/subagents/types.ts";
import type { Environment } from "../platform/process/spawn.ts";
import type { Secret } from "../platform/secrets/index.ts";
import type { Loaded } from "./loaded.ts";

export interface SessionOptions extends Listeners, ConfigOptions, SkillOptions {
  /** The workspace. By default, the process's working folder. */
  cwd?: string;
  /** Used in place of `process.env`, for keys, for GAFFER_HOME and for every command. */
  env?: Environment;
  /** Called once the settings are read, before anything is started or stored. If it throws, so does `createSession`. */
  onLoaded?(loaded: Loaded): void;

  /** `provider/id`, a bare id whose vendor is plain, an alias, or a Model of your own. */
  model?: string | Model;
  /** Takes over a run when the model refuses, has no quota left, or keeps failing. */
  fallbackModel?: string | Model;
  fastModel?: string | Model;
  goodModel?: string | Model;
  effort?: Effort;
  retry?: Partial<RetryPolicy>;

  /** Turns of each run. After them the model gets one more, without tools, to wrap up. */
  maxTurns?: number;
  timeLimitMs?: number;
  /** A ceiling on what the session spends from now on, side calls and children included. */
  maxBudgetUsd?: number;

  /** Runs the session as this agent definition. */
  agent?: string;
  /** Replaces the built-in system prompt. */
  systemPrompt?: string;
  appendSystemPrompt?: string;
  /** Leaves out CLAUDE.md, AGENTS.md and rules, except the administrator's. */
  instructions?: false;
  /** The shape of the final answer, which comes back as `structuredOutput`. */
  outputSchema?: z.ZodType | JsonSchema;

  /** Which built-in tools the model gets, by name. All of them by default. */
  builtinTools?: readonly string[];
  /** Tools of your own. One with a built-in's name replaces it. */
  tools?: readonly Tool[];
  extensions?: readonly ExtensionFactory[];
  /** MCP servers that your program runs itself, by name. */
  inProcessServers?: InProcessServers;
  /** @internal Gets the questions of MCP servers, which then do not reach the approver. */
  onElicitation?: OnElicitation;
  /** Functions that run as hooks, beside those of the settings. */
  hooks?: InProcessHooks;
  /** Fires the Setup hooks, with this trigger, before the session starts. */
  setup?: "init" | "maintenance";
  /** Shares the task list with every session that is given this file. `owner` is this session's name on it. */
  taskList?: { path: string; owner?: string };

  permissionMode?: PermissionMode;
  /** Allow rules. An entry may hold several, separated by commas or spaces. */
  allowedTools?: readonly string[];
  /** Deny rules, written likewise. */
  disallowedTools?: readonly string[];
  /** With `false`, approvals that were saved for this workspace do not count, and new ones last for the session. */
  savedApprovals?: boolean;
  /** Folders that count as part of the workspace. */
  additionalDirectories?: readonly string[];
  /** Confines the model's commands and the checks. `auto` warns where there is no sandbox, and `on` refuses. */
  sandbox?: "auto" | "on" | "off";

  /** What must pass. `false` turns the gate off. */
  checks?: readonly (string | CheckSetting)[] | false;
  /** With no checks given, find the project's own test command. */
  detectChecks?: boolean;
  /** How often the gate runs before it gives up. 3 by default. */
  checkRounds?: number;
  /**
   * A run ends without waiting for its checks, and the verdict comes later, as a note of `topics.verdict`. A failure
   * arrives as input for the model, with a `wake` event. With `challenge`, runs still wait.
   */
  backgroundChecks?: boolean;
  /** Accepts what would be `tests_changed`. */
  allowTestChanges?: boolean;
  /** Takes each hunk of the change back in turn, and lists those that no test notices. */
  untested?: boolean;
  /** Once the checks pass, a blank child tries to write a test that the work fails. */
  challenge?: boolean;

  /** In tokens. Overrides the catalogue. */
  contextWindow?: number;
  /** How a long session is kept within the window. */
  contextStrategy?: "summary" | "archive" | ContextStrategy;
  /** With `false` nothing ever leaves the view, and a full window ends the run with reason `overflow`. */
  compaction?: boolean;

  /** The id for a new session or a fork. */
  sessionId?: string;
  /** Goes on with a stored session: its id, or `true` for this workspace's latest. */
  resume?: string | true;
  /** With `resume`: goes on in a copy, and leaves the original as it is. */
  fork?: boolean;
  /** With `fork`: the uuid of the last message that the copy keeps. */
  forkAt?: string;
  /** Keeps the log here, and writes nothing under GAFFER_HOME. Its `existing` entries are resumed. */
  store?: LogStore;

  /** @internal For a dispatched worker and its children: hooks and servers are sandboxed, and get no secrets. */
  unattended?: boolean;
  /** @internal The dispatcher will judge the work too, so this session's gate compares only changed tests. */
  judgedAgain?: boolean;
  /** @internal Secrets that the starter of this session redacts. `env` may no longer hold them. */
  secrets?: readonly Secret[];
  /** This session replaces one that the user cleared, so SessionStart hooks get the source `clear`. */
  afterClear?: boolean;

  /** @internal From the agent definition: its `tools`. */
  onlyTools?: readonly string[];
  /** @internal From the agent definition: text that comes before the first prompt. */
  initialPrompt?: string;
  /** @internal From the agent definition: its hooks. Their Stop counts as SubagentStop. */
  agentHooks?: HookSource;

  /** @internal For a child: who it is. */
  child?: Identity["child"];
  /** @internal For a child: the guards that live in its parent. */
  parent?: Parent;
  /** @internal For a child: every model comes from its parent, which counts the cost. */
  parentModel?(name: string): Promise<Model>;
  /** @internal For a child: the hooks that its parent gained while running. */
  hookSources?: readonly HookSource[];
  /** @internal For a child that is a teammate. */
  teammate?: Membership;
  /** @internal For a child: what its parent has loaded, so that both follow the same settings. */
  inherited?: {
    config: Config;
    agents: readonly AgentDefinition[];
    /** The MCP servers whose tools the parent shares. */
    servers: readonly string[];
    /** What SessionStart hooks wrote to CLAUDE_ENV_FILE. */
    envScript?: string;
  };
}
