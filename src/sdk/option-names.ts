// Types do not reach a JavaScript caller, whose misspelt `check` would otherwise run no checks and say nothing.
import { isMisspelling } from "../config/spelling.ts";
import { UsageError } from "../core/errors.ts";
import type { SessionOptions } from "./options.ts";

/** The compiler demands an entry for every option. An internal one is accepted, but never suggested. */
export type OptionNames<Options> = Record<keyof Options, "public" | "internal">;

export const SESSION_OPTIONS: OptionNames<SessionOptions> = {
  approver: "public",
  onEvent: "public",
  onLoaded: "public",
  settingSources: "public",
  settings: "public",
  trust: "public",
  untrusted: "public",
  mcpConfig: "public",
  strictMcpConfig: "public",
  pluginDirs: "public",
  agents: "public",
  builtinSkills: "public",
  modelSkills: "public",
  cwd: "public",
  env: "public",
  model: "public",
  fallbackModel: "public",
  fastModel: "public",
  goodModel: "public",
  effort: "public",
  retry: "public",
  maxTurns: "public",
  timeLimitMs: "public",
  maxBudgetUsd: "public",
  agent: "public",
  systemPrompt: "public",
  appendSystemPrompt: "public",
  instructions: "public",
  outputSchema: "public",
  builtinTools: "public",
  tools: "public",
  extensions: "public",
  inProcessServers: "public",
  onElicitation: "internal",
  hooks: "public",
  setup: "public",
  taskList: "public",
  permissionMode: "public",
  allowedTools: "public",
  disallowedTools: "public",
  savedApprovals: "public",
  additionalDirectories: "public",
  sandbox: "public",
  checks: "public",
  detectChecks: "public",
  checkRounds: "public",
  backgroundChecks: "public",
  allowTestChanges: "public",
  untested: "public",
  challenge: "public",
  contextWindow: "public",
  contextStrategy: "public",
  compaction: "public",
  sessionId: "public",
  resume: "public",
  fork: "public",
  forkAt: "public",
  store: "public",
  unattended: "internal",
  judgedAgain: "internal",
  secrets: "internal",
  afterClear: "public",
  onlyTools: "internal",
  initialPrompt: "internal",
  agentHooks: "internal",
  child: "internal",
  parent: "internal",
  parentModel: "internal",
  hookSources: "internal",
  teammate: "internal",
  inherited: "internal",
  copyOf: "internal",
  onUnreadable: "internal",
  requiredSkills: "internal",
};

export function refuseBadOptions(caller: string, options: object, known: Record<string, "public" | "internal">) {
  if (typeof options !== "object" || !options) throw new UsageError(`${caller} takes its options as an object.`);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || Object.hasOwn(known, name)) continue;
    const candidates = Object.keys(known).filter((option) => known[option] === "public");
    const meant =
      candidates.find((option) => isMisspelling(name, option)) ??
      // A name that lacks its unit, such as `timeLimit`.
      candidates.find((option) => option.startsWith(name));
    const advice = meant ? `Did you mean "${meant}"?` : `Its options are: ${candidates.sort().join(", ")}.`;
    throw new UsageError(`${caller} has no option ${JSON.stringify(name)}. ${advice}`);
  }
  refuseWrongKinds(caller, options);
}

/** A text in place of one of these would be read letter by letter. */
const LISTS = [
  "checks",
  "tools",
  "builtinTools",
  "modelSkills",
  "extensions",
  "allowedTools",
  "disallowedTools",
  "additionalDirectories",
  "settingSources",
  "mcpConfig",
  "pluginDirs",
] as const satisfies (keyof SessionOptions)[];

/** The text "false" in place of one of these would count as true. */
const SWITCHES = [
  "trust",
  "strictMcpConfig",
  "detectChecks",
  "backgroundChecks",
  "allowTestChanges",
  "untested",
  "challenge",
  "compaction",
  "fork",
  "savedApprovals",
] as const satisfies (keyof SessionOptions)[];

const TOOL_FIELDS = ["name", "description", "schema", "effect", "run"] as const;

function refuseWrongKinds(caller: string, options: SessionOptions) {
  for (const name of LISTS) {
    const value = options[name];
    const turnsGateOff = name === "checks" && value === false;
    if (value === undefined || Array.isArray(value) || turnsGateOff) continue;
    const example = typeof value === "string" ? `, such as ${JSON.stringify([value])}` : "";
    throw new UsageError(`The option "${name}" of ${caller} must be an array${example}.`);
  }
  for (const name of SWITCHES) {
    if (options[name] === undefined || typeof options[name] === "boolean") continue;
    throw new UsageError(`The option "${name}" of ${caller} must be true or false.`);
  }
  for (const [at, tool] of (options.tools ?? []).entries()) {
    const missing = TOOL_FIELDS.filter((field) => tool?.[field] === undefined);
    if (missing.length === 0) continue;
    const advice = "Make it with defineTool. To choose among the built-in tools, use builtinTools.";
    throw new UsageError(`tools[${at}] of ${caller} has no ${missing.join(", ")}. ${advice}`);
  }
}
