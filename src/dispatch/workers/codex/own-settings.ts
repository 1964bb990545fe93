// What Codex's own configuration names: the variables that it logs in with, and its MCP servers.
import { join } from "node:path";
import * as z from "zod";
import { readText } from "../../../platform/files/files.ts";
import { execute } from "../../../platform/process/execute.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { userHome } from "../../../platform/state/state.ts";
import type { Assignment } from "../../worker.ts";
import { exitReason, jsonLine } from "../program.ts";

const LISTING_MS = 60_000;

export function isCodexLogin(name: string, env: Environment): boolean {
  const config = readText(join(env.CODEX_HOME || join(userHome(env), ".codex"), "config.toml")) ?? "";
  const naming = config.split("\n").filter((line) => /\b(env_key|bearer_token_env_var|env_http_headers)\b/.test(line));
  const isNamed = naming.some((line) => line.includes(`"${name}"`) || line.includes(`'${name}'`));
  return isNamed || /^(OPENAI|CODEX)_/.test(name);
}

export interface StdioServer {
  name: string;
  words: string[];
  env?: Environment | null;
}

export async function stdioServers({ processes, cwd, signal }: Assignment, env: Environment): Promise<StdioServer[]> {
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
