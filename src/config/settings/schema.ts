// The one schema of every settings file. settings.schema.json is generated from it.
import * as z from "zod";
import { EFFORTS } from "../../core/model/model.ts";
import { PERMISSION_MODES } from "../../core/tools/permission-mode.ts";
import type { Settings } from "../types.ts";

const text = () => z.string().min(1);
const texts = () => z.array(text());
/** A NUL in one variable would keep every process from starting. */
const withoutNul = (value: string) => !value.includes("\0");
const textMap = () => z.record(z.string(), z.string().refine(withoutNul, "expected text without a NUL"));
const amount = () => z.number().nonnegative();
const positive = () => z.number().positive();
const whole = () => z.int().positive();
/** An object whose keys are all optional. */
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

export function settingsSchema() {
  const keys = { ...modelKeys(), ...guardKeys(), ...policyKeys(), ...extensionKeys(), ...workKeys() };
  return section(keys) satisfies z.ZodType<Settings>;
}

function modelKeys() {
  const price = section({ cacheRead: amount(), cacheWrite: amount() }).extend({ input: amount(), output: amount() });
  const provider = section({
    wire: z.enum(["anthropic", "openai", "openai-chat", "google"]),
    baseUrl: text(),
    apiKeyEnv: text(),
    headers: textMap(),
    window: whole(),
    reasoningFiller: z.string(),
  });
  return {
    model: text().describe("The model: provider/id, a bare id, or an alias."),
    fallbackModel: text().describe("The model to use when the first one is unavailable."),
    effortLevel: z.enum(EFFORTS).describe("How much the model thinks."),
    agent: text().describe("The agent definition that the session runs as."),
    models: section({ fast: text(), good: text(), bigContext: text() }).describe("Models for side work."),
    providers: z.record(z.string(), provider).describe("Model servers, by name."),
    catalogue: z
      .record(z.string(), section({ window: whole(), maxOutput: whole(), price }))
      .describe("Windows and prices (US dollars per million tokens), by model."),
    requests: section({ maxRetries: z.int().nonnegative(), stallTimeout: positive() }).describe("Retries and stalls."),
    context: section({ strategy: z.enum(["summary", "archive"]), window: whole() }).describe(
      "How a long session is kept in the window.",
    ),
  };
}

function guardKeys() {
  return {
    permissions: section({
      allow: texts(),
      ask: texts(),
      deny: texts(),
      defaultMode: z.enum(PERMISSION_MODES),
      additionalDirectories: texts(),
      disableBypassPermissionsMode: z.literal("disable"),
    }).describe("What runs unasked, what needs approval and what never runs."),
    allowManagedPermissionRulesOnly: z.boolean().describe("In managed settings: no other allow rule counts."),
    hooks: z.record(z.string(), z.unknown()).describe("Lists of matchers and their handlers, by event."),
    disableAllHooks: z.boolean().describe("Runs no hook from any file, except those of managed settings."),
    allowManagedHooksOnly: z.boolean().describe("In managed settings: no hook from any other file runs."),
    hookContext: section({ budget: whole(), dedupe: z.boolean() }).describe("Limits on the context that hooks add."),
    sandbox: section({
      mode: z.enum(["auto", "on", "off"]),
      network: z.boolean(),
      writable: texts(),
      readOnly: texts(),
      readable: texts(),
      allowManagedReadPathsOnly: z.boolean(),
      unsetEnv: texts(),
      unreadable: texts(),
    }).describe("Confinement of the model's commands."),
  };
}

function policyKeys() {
  const server = section({ serverName: text(), serverCommand: z.array(z.string()), serverUrl: text() }).refine(
    (pattern) => Object.keys(pattern).length === 1,
    "expected one of serverName, serverCommand and serverUrl",
  );
  return {
    allowedMcpServers: z.array(server).describe("If set, no other MCP server starts."),
    deniedMcpServers: z.array(server).describe("MCP servers that never start."),
    availableModels: texts().describe("If set, no other model is used."),
    disableSkillShellExecution: z.boolean().describe("Runs no command from the text of a skill."),
    allowManagedMcpServersOnly: z.boolean().describe("In managed settings: no other allowedMcpServers counts."),
    strictPluginOnlyCustomization: z
      .union([z.boolean(), texts()])
      .describe("In managed settings: which of skills, agents, hooks and mcp may come only from plugins."),
    disableSideloadFlags: z.boolean().describe("In managed settings: refuses --plugin-dir, --agents and --mcp-config."),
    claudeMd: z.string().describe("In managed settings: instructions for every session."),
  };
}

function extensionKeys() {
  const languageServer = z.looseObject({
    command: text(),
    args: z.array(z.string()).optional(),
    extensionToLanguage: textMap(),
    env: textMap().optional(),
    initializationOptions: z.unknown().optional(),
  });
  return {
    env: textMap().describe("Environment variables for the session and all that it starts."),
    autoMemoryEnabled: z.boolean().describe("Whether the model keeps notes between sessions."),
    statusLine: z
      .looseObject({ type: z.literal("command").optional(), command: text() })
      .describe("A command whose output is the terminal's status line."),
    lspServers: z.record(z.string(), languageServer).describe("Language servers, by name."),
    enabledPlugins: z.record(z.string(), z.boolean()).describe("Plugins, as name@marketplace."),
    extraKnownMarketplaces: z.record(z.string(), z.unknown()).describe("Where marketplaces of plugins are."),
    enableAllProjectMcpServers: z.boolean().describe("If false, only enabledMcpjsonServers start from .mcp.json."),
    enabledMcpjsonServers: texts().describe("Servers of .mcp.json that are approved."),
    disabledMcpjsonServers: texts().describe("Servers of .mcp.json that never start."),
  };
}

function workKeys() {
  const check = section({ name: text(), inputs: texts(), timeout: positive(), junit: text() }).extend({
    command: text(),
  });
  return {
    verify: section({
      checks: z.array(z.union([text(), check])),
      rounds: whole(),
      allowTestChanges: z.boolean(),
      ignore: texts(),
      testFiles: texts(),
    }).describe("What must pass before work counts as done."),
    processes: section({ keep: texts() }).describe("Daemons that may outlive a run."),
    dispatch: section({
      tracker: section({ board: text(), github: text(), gitea: text(), project: text(), column: text() }),
      label: text(),
      concurrency: whole(),
      attempts: whole(),
      retryDelay: amount(),
      contract: z.union([text(), texts()]),
      worker: text(),
      workerEnv: texts(),
      setup: text(),
      engine: z.enum(["local", "temporal"]),
      lostAfter: z.number().min(3),
      base: text(),
      pollInterval: positive(),
      timeLimit: positive(),
      silenceLimit: positive(),
      costLimit: amount(),
      dailyBudgetUsd: amount(),
      protectedPaths: texts(),
    }).describe("Unattended work. Times are in seconds."),
  };
}
