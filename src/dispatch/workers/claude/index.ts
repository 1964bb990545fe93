// `claude -p` as the worker, under its own login.

import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { splitRules } from "../../../config/settings/rule-syntax.ts";
import type { Config } from "../../../config/types.ts";
import { mcpName } from "../../../core/tools/mcp-name.ts";
import type { SessionOptions } from "../../../sdk/options.ts";
import type { WorkerReport } from "../../worker.ts";
import { contractName, type WorkerContext } from "../config.ts";
import { givenFolder, withOwnLogin, workerSandbox } from "../confinement.ts";
import { runProgram } from "../program.ts";
import { workerPrompt } from "../prompt.ts";
import { PLUGIN, pluginName, settingSources, writePlugins } from "./plugin.ts";
import { sandboxSetting, watchPlaceholders } from "./sandbox.ts";
import { isClaudeLogin, writeShellPrefix } from "./shell-prefix.ts";
import { claudeReader } from "./stream.ts";

const STREAM = ["--output-format", "stream-json", "--verbose", "--include-hook-events", "--include-partial-messages"];
const TOOLS = "Bash Monitor Read Write Edit NotebookEdit Glob Grep WebFetch WebSearch Skill Agent".split(" ");

export async function claudeWorker(context: WorkerContext): Promise<WorkerReport> {
  const { cwd, folder, options, processes, overflowEnds, config } = context;
  const ourSandbox = await workerSandbox(context);
  const confined = context.sandbox === "on";
  const network = config.settings.sandbox?.network ?? true;
  const plugins = writePlugins(context, confined ? ourSandbox.rules : undefined);
  const sessionId = randomUUID();
  const prefix = writeShellPrefix(context, ourSandbox, sessionId);
  const withheld = withOwnLogin(ourSandbox, (name) =>
    isClaudeLogin(name, { ...processes.env, ...config.settings.env }),
  );
  // Claude Code would read these from the settings files again, so they are overridden with empty values.
  const blanked = Object.keys(withheld).filter((name) => config.settings.env?.[name]);
  const ownEnv = {
    ...Object.fromEntries(blanked.map((name) => [name, ""])),
    ...context.blankTokens,
    CLAUDE_CODE_SHELL_PREFIX: prefix.path,
  };
  const file = (name: string, content: object) => {
    writeFileSync(join(folder, name), JSON.stringify(content), { mode: 0o600 });
    return join(folder, name);
  };
  const sandbox = confined ? sandboxSetting(ourSandbox, network, givenFolder(context)) : undefined;
  const offline = confined && !network ? ["WebFetch", "WebSearch"] : [];
  const permissions = { deny: [...rulesOf("deny", config), ...offline], ask: rulesOf("ask", config) };
  const servers = (options.mcpConfig ?? []).map((given, index) =>
    typeof given === "string" ? given : file(`mcp-${index}.json`, { mcpServers: given }),
  );
  const command = [
    "claude",
    "-p",
    ...STREAM,
    "--setting-sources",
    settingSources(context).join(","),
    "--settings",
    file("settings.json", { sandbox, permissions, env: ownEnv }),
    ...flag("--session-id", sessionId),
    ...[...plugins.folders, ...(options.pluginDirs ?? [])].flatMap((plugin) => ["--plugin-dir", plugin]),
    ...flag("--mcp-config", servers),
    ...flag("--add-dir", context.folders),
    ...flag("--agent", config.settings.agent),
    ...permissionFlags(context),
    ...sessionFlags(options),
    ...flag("--max-budget-usd", options.maxBudgetUsd ?? context.costLimitUsd),
  ];
  const env = {
    ...withheld,
    CLAUDE_CODE_SHELL_PREFIX: prefix.path,
    GAFFER_PROJECT_DIR: config.projectDir,
    // A subagent in the background would report back as a second prompt, and fire the prompt's hooks again.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    CLAUDECODE: undefined,
    ...(overflowEnds && { DISABLE_AUTO_COMPACT: "1" }),
  };
  const input = workerPrompt({ ...context, contract: plugins.contract });
  const removePlaceholders = sandbox && watchPlaceholders(cwd);
  try {
    return await runProgram(
      context,
      { command, env, input },
      claudeReader(nameInContract(context), context.onProgress),
    );
  } finally {
    await prefix.close();
    removePlaceholders?.();
  }
}

function nameInContract(context: WorkerContext): (used: string) => string {
  return (used) => {
    const bare = used.replace(/^\//, "").replace(`${PLUGIN}:`, "");
    return context.skills.find((skill) => pluginName(skill) === bare)?.called ?? contractName(context, bare);
  };
}

/** Claude Code refuses to skip permissions as root. There it gets allow rules, and what those miss is refused. */
function permissionFlags({ options, config, permissionMode }: WorkerContext) {
  const given = options.allowedTools?.flatMap(splitRules) ?? [];
  if (permissionMode !== "bypassPermissions")
    return ["--permission-mode", permissionMode, ...flag("--allowedTools", given)];
  if (process.getuid?.() !== 0) return ["--dangerously-skip-permissions"];
  const servers = config.mcpServers.map(({ name }) => mcpName(name));
  return ["--permission-mode", "dontAsk", ...flag("--allowedTools", [...TOOLS, ...servers, ...given])];
}

/**
 * The rules of every settings file, since Claude Code reads only some. `/path` is relative to its file, so it is made
 * absolute.
 */
function rulesOf(kind: "deny" | "ask", { layers }: Config): string[] {
  return layers.flatMap(({ settings: { permissions }, root }) =>
    (permissions?.[kind] ?? []).map((rule) => rule.replace(/^(Read|Edit)\(\/(?!\/)/, (_, tool) => `${tool}(/${root}/`)),
  );
}

function sessionFlags(options: SessionOptions): string[] {
  const model = (given: unknown) =>
    typeof given === "string" ? given.replace(/^(anthropic|bedrock|vertex|foundry)\//, "") : undefined;
  const { agents, builtinTools } = options;
  return [
    ...flag("--model", model(options.model)),
    ...flag("--fallback-model", model(options.fallbackModel)),
    ...flag("--effort", options.effort),
    ...flag("--max-turns", options.maxTurns),
    ...flag("--system-prompt", options.systemPrompt),
    ...flag("--append-system-prompt", options.appendSystemPrompt),
    ...flag("--agents", typeof agents === "object" ? JSON.stringify(agents) : agents),
    ...flag("--tools", builtinTools?.join(",")),
    ...flag("--disallowedTools", options.disallowedTools?.flatMap(splitRules)),
    ...(options.strictMcpConfig ? ["--strict-mcp-config"] : []),
  ];
}

function flag(name: string, value: string | number | readonly string[] | undefined): string[] {
  const values = [value ?? []].flat().map(String);
  return values.length > 0 ? [name, ...values] : [];
}
