// The one declaration of the settings. Their types and settings.schema.json are derived from it.
import * as z from "zod";
import { EFFORTS } from "../../core/model/model.ts";
import { PERMISSION_MODES } from "../../core/tools/permission-mode.ts";
import { byForge } from "../../platform/forges.ts";
import { NOTIFICATION_CHANNELS } from "./notification-channels.ts";

/** The same in every scope. Times are in seconds. */
export interface Settings extends z.infer<ReturnType<typeof settingsSchema>> {}
/**
 * A check is not run again while no file that matches its `inputs` globs changes.
 * `timeout` is in seconds. `junit` names a JUnit XML file that the command writes.
 */
export interface CheckSetting extends z.infer<ReturnType<typeof checkSchema>> {}
export type McpServerPattern = NonNullable<Settings["allowedMcpServers"]>[number];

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
  return withPlainType(section(keys));
}

/** Makes the published declarations show a schema's data as plain objects, in place of nested zod types. */
function withPlainType<Schema extends z.ZodObject>(schema: Schema): z.ZodType<z.infer<Schema>> & { shape: object } {
  return schema as z.ZodType<z.infer<Schema>> & Schema;
}

function checkSchema() {
  const check = section({ name: text(), inputs: texts(), timeout: positive(), junit: text() });
  return withPlainType(check.extend({ command: text() }));
}

function modelKeys() {
  const price = section({ cacheRead: amount(), cacheWrite: amount() }).extend({ input: amount(), output: amount() });
  const provider = section({
    wire: z.enum(["anthropic", "openai", "openai-chat", "google"]),
    baseUrl: text(),
    /** The name of the environment variable that holds the key. */
    apiKeyEnv: text(),
    headers: textMap(),
    window: whole(),
    /** Sent as the reasoning of a message that has none, for servers that insist on some. */
    reasoningFiller: z.string(),
  });
  return {
    model: text().describe("The model: provider/id, a bare id, or an alias."),
    fallbackModel: text().describe("The model to use when the first one is unavailable."),
    effortLevel: z.enum(EFFORTS).describe("How much the model thinks."),
    agent: text().describe("The agent definition that the session runs as."),
    models: section({ fast: text(), good: text(), bigContext: text() }).describe("Models for side work."),
    apiKeyHelper: text().describe("A command that prints the key for Anthropic, or for a gateway to Claude."),
    modelOverrides: z
      .record(z.string(), text())
      .describe("A cloud's names for models, such as ARNs, by Anthropic's ids."),
    providers: z.record(z.string(), provider).describe("Model servers, by name."),
    /** By `provider/id` or bare id. Prices are in US dollars per million tokens. */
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
      disableAutoMode: z.literal("disable"),
    }).describe("What runs unasked, what needs approval and what never runs."),
    allowManagedPermissionRulesOnly: z.boolean().describe("In managed settings: no other allow rule counts."),
    hooks: z.record(z.string(), z.unknown()).describe("Lists of matchers and their handlers, by event."),
    disableAllHooks: z.boolean().describe("Runs no hook from any file, except those of managed settings."),
    allowManagedHooksOnly: z.boolean().describe("In managed settings: no hook from any other file runs."),
    /** `budget` is in characters. `dedupe: false` repeats identical context in full. */
    hookContext: section({ budget: whole(), dedupe: z.boolean() }).describe("Limits on the context that hooks add."),
    sandbox: section({
      mode: z.enum(["auto", "on", "off"]),
      network: z.boolean(),
      writable: texts(),
      readOnly: texts(),
      readable: texts(),
      /** Counts only in managed settings. `readable` from anywhere else is not used. */
      allowManagedReadPathsOnly: z.boolean(),
      /** Variables that commands in the sandbox do not get. */
      unsetEnv: texts(),
      unreadable: texts(),
    }).describe("Confinement of the model's commands."),
  };
}

function policyKeys() {
  // By name, by the whole command line, or by an address in which `*` is any text.
  const server = section({ serverName: text(), serverCommand: z.array(z.string()), serverUrl: text() }).refine(
    (pattern) => Object.keys(pattern).length === 1,
    "expected one of serverName, serverCommand and serverUrl",
  );
  return {
    allowedMcpServers: z.array(server).describe("If set, no other MCP server starts."),
    deniedMcpServers: z.array(server).describe("MCP servers that never start."),
    /** Aliases, ids, or the starts of ids. */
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
    /** From file extension, such as `.ts`, to language id. */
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
    preferredNotifChannel: z.enum(NOTIFICATION_CHANNELS).describe("How the terminal calls you when you are needed."),
    lspServers: z.record(z.string(), languageServer).describe("Language servers, by name."),
    enabledPlugins: z.record(z.string(), z.boolean()).describe("Plugins, as name@marketplace."),
    extraKnownMarketplaces: z.record(z.string(), z.unknown()).describe("Where marketplaces of plugins are."),
    enableAllProjectMcpServers: z.boolean().describe("If false, only enabledMcpjsonServers start from .mcp.json."),
    enabledMcpjsonServers: texts().describe("Servers of .mcp.json that are approved."),
    disabledMcpjsonServers: texts().describe("Servers of .mcp.json that never start."),
  };
}

function workKeys() {
  return {
    verify: section({
      checks: z.array(z.union([text(), checkSchema()])),
      rounds: whole(),
      allowTestChanges: z.boolean(),
      /** Whether a second agent tries to write a test that the work fails. */
      challenge: z.boolean(),
      ignore: texts(),
      /** Further globs of files that are tests or define a check. */
      testFiles: texts(),
      /** The time for finding the hunks that no test notices. 0 turns that off. */
      untestedSeconds: amount(),
    }).describe("What must pass before work counts as done."),
    processes: section({ keep: texts() }).describe("Daemons that may outlive a run."),
    dispatch: section({
      tracker: section({ board: text(), ...byForge(text), project: text(), column: text() }),
      /** By a forge's host, a command that prints its token. It is run again when the forge refuses that token. */
      tokenCommands: z.record(z.string(), text()),
      label: text(),
      concurrency: whole(),
      attempts: whole(),
      retryDelay: amount(),
      contract: z.union([text(), texts()]),
      worker: text(),
      /** Secret-like variables that workers, checks, hooks and MCP servers keep in unattended work. */
      workerEnv: texts(),
      setup: text(),
      engine: z.enum(["local", "temporal"]),
      /** On Temporal, a machine that is silent for this long counts as lost. */
      lostAfter: z.number().min(3),
      base: text(),
      pollInterval: positive(),
      timeLimit: positive(),
      silenceLimit: positive(),
      /** US dollars for one attempt. 0 means no limit. */
      costLimit: amount(),
      dailyBudgetUsd: amount(),
      /** How many workers may follow up on one pull request, and what they may cost together, until it is retried. */
      followUpRounds: z.int().nonnegative(),
      followUpBudgetUsd: amount(),
      protectedPaths: texts(),
    }).describe("Unattended work. Times are in seconds."),
  };
}
