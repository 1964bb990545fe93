// The SDK's options that Gaffer lacks. One that restricts the agent, or that a program's logic depends on, is an
// error. One that only tunes is a warning.
import { UsageError } from "../../core/errors.ts";
import type { Loaded } from "./describe.ts";
import type { AgentSdkFlags } from "./flags.ts";
import { type Initialize, initializeSchema } from "./options.ts";

/** Fields of `initialize` that only offer something, which Gaffer does not need. */
const OFFERS = ["sdkMcpServerManifests", "sdkMcpServerManifestsOrigin", "agentSdkVersion"];
const AGENT_FIELDS = [
  "criticalSystemReminder_EXPERIMENTAL",
  "autoCompactWindow",
  "memory",
  "observer",
  "observerMessage",
];
/** Where a problem in what the program passed, rather than in a file, is said to be. */
const GIVEN = /^(--(settings|mcp-config|agents)|\(options\))/;

/** Throws for the first kind, and returns a warning for each of the second. */
export function checkOptions(flags: AgentSdkFlags, init: Initialize, env: NodeJS.ProcessEnv): string[] {
  const { permissionPromptTool = "stdio", permissionPrompts = "host", thinking = "adaptive" } = flags;
  const refused: [isGiven: unknown, option: string, advice: string][] = [
    [permissionPromptTool !== "stdio", "permissionPromptToolName", "Use canUseTool."],
    [!["host", "none"].includes(permissionPrompts), `permissionPrompts: ${permissionPrompts}`, "Use host or none."],
    [flags.sessionMirror, "sessionStore", "Gaffer keeps sessions under GAFFER_HOME."],
    [flags.projectConfigRoot, "projectConfigRoot", "Use cwd, or pass settings."],
    [flags.resumeDropsTurn !== undefined, "resumeDropsTurn", "Use resumeSessionAt with forkSession."],
    [env.CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING === "true", "enableFileCheckpointing", "Send the prompt /undo."],
    [Object.keys(init.toolAliases ?? {}).length, "toolAliases", "Take the built-in tool away with disallowedTools."],
    [
      flags.pluginDirNoMcp ?? init.plugins?.some((plugin) => plugin.skipMcpDiscovery),
      "skipMcpDiscovery",
      "Use strictMcpConfig.",
    ],
  ];
  for (const [isGiven, option, advice] of refused) {
    if (isGiven) throw new UsageError(`Gaffer does not support the option ${option}. ${advice}`);
  }

  const ignored = {
    thinking: thinking !== "adaptive" || flags.thinkingDisplay,
    maxThinkingTokens: flags.maxThinkingTokens,
    taskBudget: flags.taskBudget,
    betas: flags.betas,
    debug: flags.debug,
    debugFile: flags.debugFile,
    toolConfig: Object.keys(env).some((name) => name.startsWith("CLAUDE_CODE_QUESTION_")),
    ...Object.fromEntries(
      Object.entries(init).filter(([key]) => !Object.hasOwn(initializeSchema.shape, key) && !OFFERS.includes(key)),
    ),
  };
  const ofAgents = Object.entries(init.agents ?? {}).flatMap(([name, agent]) =>
    AGENT_FIELDS.filter((field) => field in agent).map((field) => `agents.${name}.${field}`),
  );
  const names = [...Object.entries(ignored).flatMap(([name, value]) => (value ? [name] : [])), ...ofAgents];
  return names.map((name) => `Gaffer does not use the option ${name}.`);
}

/** As `checkOptions`, for the settings, servers and agents that the program passed, once they have been read. */
export function checkLoaded({ problems, remarks }: Loaded): string[] {
  const describe = ({ path, message, fix = "" }: Loaded["problems"][number]) => `${path}: ${message} ${fix}`.trim();
  const unused = remarks.filter(({ path }) => GIVEN.test(path));
  const lostGuard = [...problems, ...remarks].find(({ path, dropsGuard }) => dropsGuard && GIVEN.test(path));
  if (lostGuard) throw new UsageError(`A restriction cannot be applied. ${describe(lostGuard)}`);
  return unused.map(describe);
}
