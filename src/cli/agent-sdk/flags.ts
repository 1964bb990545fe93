// The flags that only the Claude Agent SDK passes. Every run loads this file, and no other of the folder.
import { type Command, Option } from "commander";

export interface AgentSdkFlags {
  allowDangerouslySkipPermissions?: boolean;
  permissionPromptTool?: string;
  permissionPrompts?: string;
  includeHookEvents?: boolean;
  resumeSessionAt?: string;
  managedSettings?: string;
  thinking?: string;
  thinkingDisplay?: string;
  maxThinkingTokens?: string;
  taskBudget?: string;
  betas?: string;
  debug?: boolean;
  debugFile?: string;
  sessionMirror?: boolean;
  projectConfigRoot?: string;
  pluginDirNoMcp?: string;
  resumeDropsTurn?: string;
  awaitInitialize?: boolean;
  initializeFields?: string;
  managedSettingsInInitialize?: boolean;
}

const FLAGS = [
  "--allow-dangerously-skip-permissions",
  "--permission-prompt-tool <name>",
  "--permission-prompts <who>",
  "--include-hook-events",
  "--resume-session-at <uuid>",
  "--managed-settings <JSON>",
  "--thinking <type>",
  "--thinking-display <display>",
  "--max-thinking-tokens <n>",
  "--task-budget <tokens>",
  "--betas <list>",
  "--debug",
  "--debug-file <file>",
  "--session-mirror",
  "--project-config-root <folder>",
  "--plugin-dir-no-mcp <folder>",
  "--resume-drops-turn <uuid>",
  // These three say that more comes in the request `initialize`, which is always waited for.
  "--await-initialize",
  "--initialize-fields <list>",
  "--managed-settings-in-initialize",
];

export function addAgentSdkFlags(command: Command): void {
  for (const flag of FLAGS) command.addOption(new Option(flag).hideHelp());
}

/** The first of these flags that was given, if any. */
export function givenAgentSdkFlag(flags: object): string | undefined {
  return FLAGS.map((flag) => new Option(flag)).find((option) => option.attributeName() in flags)?.long;
}
