import { join } from "node:path";
import * as z from "zod";
import { isObject } from "../../../core/util/json.ts";
import { readText } from "../../../platform/files/files.ts";
import { execute } from "../../../platform/process/execute.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { Sandbox } from "../../../platform/sandbox/index.ts";
import { userHome } from "../../../platform/state/state.ts";
import { lookUp } from "../../../providers/catalogue.ts";
import type { WorkerReport } from "../../worker.ts";
import type { WorkerContext } from "../config.ts";
import { commandRules, removedVariables, withOwnLogin, workerSandbox } from "../confinement.ts";
import { exitReason, jsonLine, runProgram } from "../program.ts";
import { promptWithSkills } from "../skill-texts.ts";
import { secretsOfServers, writeWrapper } from "../wrapper.ts";
import { codexReader } from "./stream.ts";

export async function codexWorker(context: WorkerContext): Promise<WorkerReport> {
  const sandbox = await workerSandbox(context);
  const env = withOwnLogin(sandbox, (name) => isCodexLogin(name, context.processes.env));
  const servers = await stdioServers(context, env);
  const serverSecrets = secretsOfServers(servers, context);
  const wrapper = writeWrapper(context.folder, sandbox, { readable: [], writable: [] }, serverSecrets);
  // Codex's sandbox covers only its commands, so its MCP servers are started in ours.
  const wrapped = servers.map(({ name, words }) => [name, { command: wrapper.path, args: words }]);
  const limits = {
    mcp_servers: wrapped.length > 0 && Object.fromEntries(wrapped),
    "shell_environment_policy.exclude": removedVariables(sandbox),
    ...(context.sandbox === "on" && {
      default_permissions: "gaffer",
      "permissions.gaffer": profile(sandbox, context),
    }),
  };
  return run(context, limits, env).finally(wrapper.close);
}

async function run(context: WorkerContext, limits: object, env: Environment): Promise<WorkerReport> {
  const { options } = context;
  const model = typeof options.model === "string" ? options.model.replace(/^openai(-chat)?\//, "") : undefined;
  const settings = {
    approval_policy: "never",
    model_reasoning_effort: options.effort === "max" ? "xhigh" : options.effort,
    developer_instructions: options.appendSystemPrompt,
    ...limits,
  };
  const command = [
    "codex",
    "exec",
    "--json",
    ...(model ? ["--model", model] : []),
    ...(context.sandbox === "on" ? [] : ["--sandbox", "danger-full-access"]),
    ...Object.entries(settings).flatMap(([key, value]) => (value ? ["--config", `${key}=${toml(value)}`] : [])),
    "-",
  ];
  const listed = model ? (await lookUp("openai", model)).price : undefined;
  const price = context.config.settings.catalogue?.[model ?? ""]?.price ?? listed;
  context.onProgress({ model });
  const input = promptWithSkills(context);
  return runProgram(context, { command, env, input }, codexReader(price, context.onProgress));
}

/** As in our sandbox, the rule for the deeper of two paths wins. */
function profile(sandbox: Sandbox, { config }: WorkerContext) {
  const network = config.settings.sandbox?.network ?? true;
  const paths = commandRules(sandbox).map(({ path, access }) => [path, access === "none" ? "deny" : access]);
  return { filesystem: { "/": "read", ...Object.fromEntries(paths) }, network: { enabled: network } };
}

/** On one line. Strings, booleans and lists of those are the same as in JSON. */
function toml(value: unknown): string {
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${toml(inner)}`)}}`;
}

// What Codex's own configuration names: the variables that it logs in with, and its MCP servers.

const LISTING_MS = 60_000;

function isCodexLogin(name: string, env: Environment): boolean {
  const config = readText(join(env.CODEX_HOME || join(userHome(env), ".codex"), "config.toml")) ?? "";
  const naming = config.split("\n").filter((line) => /\b(env_key|bearer_token_env_var|env_http_headers)\b/.test(line));
  const isNamed = naming.some((line) => line.includes(`"${name}"`) || line.includes(`'${name}'`));
  return isNamed || /^(OPENAI|CODEX)_/.test(name);
}

interface StdioServer {
  name: string;
  words: string[];
  env?: Environment | null;
}

async function stdioServers({ processes, cwd, signal }: WorkerContext, env: Environment): Promise<StdioServer[]> {
  const command = ["codex", "mcp", "list", "--json"];
  const outcome = await execute(processes, { command, cwd, env, signal, timeoutMs: LISTING_MS, verbatim: true });
  signal.throwIfAborted();
  const transport = z.object({
    command: z.string().optional(),
    args: z.array(z.string()).nullish(),
    env: z.record(z.string(), z.string()).nullish(),
  });
  const servers = jsonLine(z.array(z.object({ name: z.string(), transport })), outcome.stdout);
  if (!servers) throw new Error(exitReason("`codex mcp list --json`", processes.redactor.redact(outcome)));
  return servers.flatMap(({ name, transport }) =>
    transport.command ? [{ name, words: [transport.command, ...(transport.args ?? [])], env: transport.env }] : [],
  );
}
