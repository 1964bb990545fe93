// The servers that are configured for this folder.
import { realpathSync } from "node:fs";
import { inspectConfig } from "../../config/load.ts";
import type { McpServerSource } from "../../config/types.ts";
import { UsageError } from "../../core/errors.ts";
import { redactorFor } from "../../platform/secrets/index.ts";

export type Servers = Awaited<ReturnType<typeof readServers>>;

/** Starts nothing. */
export async function readServers() {
  const hostEnv = process.env;
  const cwd = realpathSync(process.cwd());
  const settingSources = ["user", "project", "local"] as const;
  const config = await inspectConfig({ settingSources }, hostEnv, cwd);
  const ifTrusted = config.trusted ? config : await inspectConfig({ settingSources, trust: true }, hostEnv, cwd);
  const inForce = config.mcpServers;
  const withheld = ifTrusted.mcpServers.filter(
    ({ name, path }) => !inForce.some((one) => one.name === name && one.path === path),
  );
  const all = [...inForce, ...withheld];
  const redactor = redactorFor(hostEnv, { ...ifTrusted, mcpServers: all });
  return {
    cwd,
    config,
    /** Those in force first. */
    all,
    /** They wait for the folder to be trusted. */
    withheld,
    problems: ifTrusted.problems,
    context: { hostEnv, env: { ...hostEnv, ...config.settings.env }, redactor },
  };
}

export function serverNamed({ all, problems }: Servers, name: string): McpServerSource {
  const found = all.find((source) => source.name === name);
  if (found) return found;
  const problem = problems.find(({ path }) => path.endsWith(`(${name})`));
  if (problem) throw new UsageError(`${problem.path}: ${problem.message}`);
  const known = all.length > 0 ? ` These are: ${all.map((source) => source.name).join(", ")}.` : "";
  throw new UsageError(`No MCP server named ${name} is configured.${known}`);
}
