// The flags of every command that starts a session, and the options that they stand for.
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError, userErrorMessage } from "../core/errors.ts";
import { EFFORTS } from "../core/model/model.ts";
import { PERMISSION_MODES, type PermissionMode } from "../core/tools/permission-mode.ts";
import { BUILTIN_SKILLS } from "../features/skills/index.ts";
import { readStrictText } from "../platform/files/files.ts";
import type { SessionOptions } from "../sdk/options.ts";
import { amount, collect, commaList, givenFlags, wholeNumber } from "./flag-values.ts";

type Source = "user" | "project" | "local";
const SOURCES: readonly Source[] = ["user", "project", "local"];

/** Flags that become the option of the same name. */
const PLAIN_FLAGS = [
  "model",
  "fallbackModel",
  "fastModel",
  "goodModel",
  "effort",
  "contextWindow",
  "maxTurns",
  "maxBudgetUsd",
  "allowedTools",
  "disallowedTools",
  "checkRounds",
  "allowTestChanges",
  "untested",
  "challenge",
  "trust",
  "sandbox",
  "mcpConfig",
  "strictMcpConfig",
  "agents",
  "systemPrompt",
  "appendSystemPrompt",
] as const;

export interface SessionFlags extends Pick<SessionOptions, (typeof PLAIN_FLAGS)[number]> {
  bigContextModel?: string;
  timeLimit?: number;
  permissionMode?: PermissionMode | "manual";
  dangerouslySkipPermissions?: boolean;
  tools?: string[];
  addDir?: string[];
  check?: string[] | false;
  context?: "summary" | "archive";
  settings?: string[];
  settingSources?: Source[];
  pluginDir?: string[];
  agent?: string;
  systemPromptFile?: string;
  appendSystemPromptFile?: string;
}

const choice = (flags: string, help: string, values: readonly string[]) => new Option(flags, help).choices(values);

export function addSessionFlags(command: Command): Command {
  return command
    .optionsGroup("Proof:")
    .option("--check <cmd>", "a command that must pass; repeatable", collect)
    .option("--no-check", "run no checks")
    .option("--check-rounds <n>", "how often the gate runs before it gives up (3)", wholeNumber)
    .option("--allow-test-changes", "accept the verdict tests_changed")
    .option("--untested", "list the parts of the change that no test notices")
    .option("--challenge", "let a second agent try to write a test that the work fails")
    .optionsGroup("Model:")
    .option("--model <name>", "provider/id, a bare id, or opus, sonnet, haiku")
    .option("--fallback-model <name>", "takes over when the first refuses, has no quota or keeps failing")
    .option("--fast-model <name>", "for workers of the fast tier")
    .option("--good-model <name>", "for workers of the good tier")
    .option("--big-context-model <name>", "for unattended work that overflows")
    .addOption(choice("--effort <level>", "how hard the model thinks", EFFORTS))
    .addOption(choice("--context <strategy>", "how a long session stays in the window", ["summary", "archive"]))
    .option("--context-window <tokens>", "overrides the catalogue", wholeNumber)
    .option("--max-turns <n>", "stop after this many turns", wholeNumber)
    .option("--max-budget-usd <amount>", "never spend more than this", amount)
    .option("--time-limit <seconds>", "stop after this long", wholeNumber)
    .optionsGroup("Permissions:")
    .addOption(choice("--permission-mode <mode>", "what runs without asking", [...PERMISSION_MODES, "manual"]))
    .option("--dangerously-skip-permissions", "ask nothing; deny rules and hooks still hold")
    .option("--allowed-tools, --allowedTools <rules...>", 'allow rules, such as "Bash(npm test *)"')
    .option("--disallowed-tools, --disallowedTools <rules...>", "deny rules")
    .option("--tools <names...>", 'the built-in tools to offer; "" for none')
    .option("--add-dir <folders...>", "further folders that count as the workspace")
    .addOption(choice("--sandbox <mode>", "confine commands and checks", ["auto", "on", "off"]))
    .option("--trust", "trust this folder's settings for this run")
    .optionsGroup("Set-up:")
    .option("--settings <file or JSON>", "settings that outrank all files", collect)
    .option("--setting-sources <list>", "which of user, project, local to read", sourceList)
    .option("--mcp-config <files or JSON...>", "further MCP servers")
    .option("--strict-mcp-config", "use no other MCP servers")
    .option("--plugin-dir <folder>", "load a plugin; repeatable", collect)
    .option("--agent <name>", "run as this agent definition")
    .option("--agents <JSON>", "further agent definitions")
    .option("--system-prompt <text>", "replace the system prompt")
    .option("--system-prompt-file <file>", "the same, from a file")
    .option("--append-system-prompt <text>", "add to the system prompt")
    .option("--append-system-prompt-file <file>", "the same, from a file")
    .optionsGroup("Options:");
}

/** Unlike the library, the command line reads every scope of settings and detects checks. */
export function sessionOptions(flags: SessionFlags): SessionOptions {
  const { agent, bigContextModel } = flags;
  const mode = flags.permissionMode === "manual" ? "default" : flags.permissionMode;
  const tools = flags.tools?.flatMap(commaList);
  // These two flags are passed as settings, which outrank those of --settings.
  const asSettings = { ...(agent && { agent }), ...(bigContextModel && { models: { bigContext: bigContextModel } }) };
  const settings = [...(flags.settings ?? []), ...(agent || bigContextModel ? [asSettings] : [])];
  return {
    ...givenFlags(flags, PLAIN_FLAGS),
    settings,
    timeLimitMs: flags.timeLimit && flags.timeLimit * 1000,
    permissionMode: flags.dangerouslySkipPermissions ? "bypassPermissions" : mode,
    builtinTools: tools?.includes("default") ? undefined : tools,
    additionalDirectories: flags.addDir?.map((folder) => resolve(folder)),
    checks: flags.check,
    detectChecks: true,
    builtinSkills: BUILTIN_SKILLS,
    contextStrategy: flags.context,
    settingSources: flags.settingSources ?? SOURCES,
    pluginDirs: flags.pluginDir?.map((folder) => resolve(folder)),
    systemPrompt: flags.systemPrompt ?? fromFile(flags.systemPromptFile),
    appendSystemPrompt: flags.appendSystemPrompt ?? fromFile(flags.appendSystemPromptFile),
  };
}

function sourceList(text: string): Source[] {
  return commaList(text).map((name) => {
    const source = SOURCES.find((known) => known === name);
    if (!source) throw new InvalidArgumentError(`"${name}" is none of ${SOURCES.join(", ")}.`);
    return source;
  });
}

function fromFile(path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  try {
    const text = readStrictText(path);
    if (text === undefined) throw new Error("there is no such file.");
    return text;
  } catch (error) {
    throw new UsageError(`Cannot read the system prompt ${path}: ${userErrorMessage(error)}`);
  }
}
