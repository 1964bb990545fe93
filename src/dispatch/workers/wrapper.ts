// A script through which another agent starts its hooks and MCP servers, so that they run in our sandbox.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../platform/process/spawn.ts";
import { withoutOwnSecrets } from "../../platform/sandbox/credentials/variables.ts";
import { variableHints } from "../../platform/sandbox/hints/hints.ts";
import type { ExtraAccess, Sandbox } from "../../platform/sandbox/index.ts";
import { quoted, unsetCommands } from "../../platform/shell/quote.ts";
import type { WorkerContext } from "./config.ts";
import { removedVariables } from "./confinement.ts";

/** `serverSecrets` are variables that the servers' own settings hold. With the sandbox off, it only removes variables. */
export function writeWrapper(folder: string, sandbox: Sandbox, extra: ExtraAccess, serverSecrets: string[]) {
  const prepared = sandbox.backend?.prepare(extra);
  const path = join(folder, "confine");
  const prefix = (prepared?.prefix ?? []).map(quoted).join(" ");
  writeScript(path, [...unsetCommands([...removedVariables(sandbox), ...serverSecrets]), `exec ${prefix} "$@"`]);
  return {
    /** Runs its arguments as a program. */
    path,
    /** Call it when the agent has ended. */
    async close() {
      await prepared?.finish();
      await sandbox.processes.close();
    },
  };
}

/** Names the secret-like variables that servers' settings give them, and tells the user that they are withheld. */
export function secretsOfServers(
  servers: readonly { name: string; env?: Environment | null }[],
  { processes, warn, config }: WorkerContext,
): string[] {
  return servers.flatMap(({ name, env }) => {
    const secrets = Object.keys(withoutOwnSecrets(env ?? {}, processes.env, config));
    for (const hint of variableHints(secrets.join(" "), secrets)) warn(`The MCP server ${name}: ${hint}`);
    return secrets;
  });
}

export function writeScript(path: string, lines: readonly string[]): void {
  writeFileSync(path, ["#!/bin/sh", ...lines, ""].join("\n"), { mode: 0o700 });
}
