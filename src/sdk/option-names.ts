// Types do not reach a JavaScript caller, whose misspelt `check` would otherwise run no checks and say nothing.
import { isMisspelling } from "../config/spelling.ts";
import { UsageError } from "../core/errors.ts";
import type { SessionOptions } from "./options.ts";

/** The compiler demands an entry for every option. An internal one is accepted, but never suggested. */
export type OptionNames<Options> = Record<keyof Options, "public" | "internal">;

export const SESSION_OPTIONS: OptionNames<SessionOptions> = {
  approver: "public",
  onEvent: "public",
  settingSources: "public",
  settings: "public",
  trust: "public",
  untrusted: "public",
  mcpConfig: "public",
  strictMcpConfig: "public",
  pluginDirs: "public",
  agents: "public",
  builtinSkills: "public",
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
  hooks: "public",
  setup: "public",
  taskList: "public",
  permissionMode: "public",
  allowedTools: "public",
  disallowedTools: "public",
  additionalDirectories: "public",
  sandbox: "public",
  checks: "public",
  detectChecks: "public",
  checkRounds: "public",
  allowTestChanges: "public",
  untested: "public",
  challenge: "public",
  contextWindow: "public",
  contextStrategy: "public",
  compaction: "public",
  sessionId: "public",
  resume: "public",
  fork: "public",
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

export function refuseUnknownOptions(caller: string, options: object, known: Record<string, "public" | "internal">) {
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
}
