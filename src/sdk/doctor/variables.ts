// Finds Claude Code's variables that are set, and that Gaffer does not read.
import type { Problem } from "../../config/types.ts";
import { wordList } from "../../core/util/text.ts";
import { chosenClouds } from "../../platform/cloud-choice.ts";
import type { Environment } from "../../platform/process/spawn.ts";

/** Claude Code has hundreds of variables and gains more with each release, so they are known by their shape. */
const OF_CLAUDE_CODE = new RegExp(
  "^(CLAUDE_|ANTHROPIC_|VERTEX_REGION_|BASH_(DEFAULT|MAX)_|MAX_(THINKING|MCP|STRUCTURED)_|SLASH_COMMAND_|" +
    "MCP_(TOOL_TIMEOUT|TIMEOUT|OAUTH_|CONNECT|SERVER_CONNECTION_)|(DISABLE|ENABLE|FORCE)_PROMPT_CACHING|" +
    "DISABLE_(AUTO_?(UPDATER|COMPACT)|COMPACT|COST_WARNINGS|ERROR_REPORTING|INTERLEAVED_THINKING|TELEMETRY|UPDATES|" +
    "NON_ESSENTIAL_MODEL_CALLS|\\w+_COMMAND)$|ENABLE_(TOOL_SEARCH|LSP_TOOL|CLAUDEAI_MCP_SERVERS)$|" +
    "(API_TIMEOUT_MS|USE_BUILTIN_RIPGREP|TASK_MAX_OUTPUT_LENGTH|FALLBACK_FOR_ALL_PRIMARY_MODELS)$)",
);

/** docs/claude-code.md says what each does. */
export const HONOURED = wordList(`
  ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_BETAS
  CLAUDE_CODE_API_KEY_HELPER_TTL_MS CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY CLAUDE_CODE_CLIENT_KEY_PASSPHRASE
  ANTHROPIC_MODEL ANTHROPIC_SMALL_FAST_MODEL CLAUDE_CODE_SUBAGENT_MODEL ANTHROPIC_DEFAULT_FABLE_MODEL
  ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL
  CLAUDE_CODE_EFFORT_LEVEL CLAUDE_CODE_MAX_OUTPUT_TOKENS CLAUDE_CODE_MAX_CONTEXT_TOKENS CLAUDE_CODE_DISABLE_1M_CONTEXT
  CLAUDE_CODE_MAX_RETRIES API_TIMEOUT_MS
  CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_SKIP_BEDROCK_AUTH ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_BEDROCK_REGION_PREFIX
  ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION
  CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_SKIP_VERTEX_AUTH ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_VERTEX_PROJECT_ID
  CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_SKIP_FOUNDRY_AUTH ANTHROPIC_FOUNDRY_BASE_URL ANTHROPIC_FOUNDRY_RESOURCE
  ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_AUTH_TOKEN
  BASH_DEFAULT_TIMEOUT_MS BASH_MAX_TIMEOUT_MS BASH_MAX_OUTPUT_LENGTH CLAUDE_ENV_FILE CLAUDE_CODE_SHELL
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR
  CLAUDE_CONFIG_DIR CLAUDE_CODE_DISABLE_AUTO_MEMORY CLAUDE_CODE_STOP_HOOK_BLOCK_CAP MCP_TIMEOUT MCP_TOOL_TIMEOUT`);

/** An agent gives these to its commands and hooks. They are no one's choice. */
const SET_BY_AN_AGENT = /^CLAUDE_(CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT)|PROJECT_DIR|PLUGIN_\w+|PID|EFFORT)$/;

/** What to use in place of a variable. */
const INSTEAD: [RegExp, string][] = [
  [/THINKING/, "Choose how much the model thinks with CLAUDE_CODE_EFFORT_LEVEL or --effort."],
  [/^CLAUDE_CODE_MAX_TURNS$/, "Pass --max-turns."],
  [/^CLAUDE_CODE_OAUTH_TOKEN$/, "Only --worker claude can use a subscription."],
  [/TELEMETRY|ERROR_REPORTING|NONESSENTIAL|UPDATE/, "Gaffer has no telemetry, and does not update itself."],
];

/** Values are left out, since people paste a diagnosis into bug reports. */
export function unusedVariables(env: Environment): Problem[] {
  const isRead = (name: string) =>
    HONOURED.includes(name) ||
    name.startsWith("VERTEX_REGION_CLAUDE_") ||
    chosenClouds(env).some(({ variable }) => variable === name);
  return Object.keys(env)
    .filter((name) => env[name] && OF_CLAUDE_CODE.test(name) && !SET_BY_AN_AGENT.test(name) && !isRead(name))
    .sort()
    .map((name) => ({
      path: name,
      message: "This variable of Claude Code's has no effect in Gaffer.",
      fix: INSTEAD.find(([shape]) => shape.test(name))?.[1] ?? "docs/claude-code.md lists those that have one.",
    }));
}
