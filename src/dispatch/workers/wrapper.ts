// A script through which another agent starts its hooks and MCP servers, so that they run in our sandbox.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Opening, Sandbox } from "../../platform/sandbox/index.ts";
import { removedVariables } from "./confinement.ts";

export interface Wrapper {
  /** Runs its arguments as a program. */
  path: string;
  /** Call it when the agent has ended. */
  close(): Promise<void>;
}

export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** With the sandbox off, it only removes the variables. */
export function writeWrapper(folder: string, sandbox: Sandbox, opening: Opening): Wrapper {
  const entry = sandbox.enclosure?.enter(opening);
  const path = join(folder, "confine");
  const prefix = (entry?.prefix ?? []).map(quoted).join(" ");
  writeScript(path, [unsetting(sandbox), `exec ${prefix} "$@"`]);
  return {
    path,
    async close() {
      await entry?.leave();
      await sandbox.processes.close();
    },
  };
}

export function unsetting(sandbox: Sandbox): string {
  const names = removedVariables(sandbox).filter((name) => /^[A-Za-z_]\w*$/.test(name));
  return names.length > 0 ? `unset ${names.join(" ")}` : ":";
}

export function writeScript(path: string, lines: readonly string[]): void {
  writeFileSync(path, ["#!/bin/sh", ...lines, ""].join("\n"), { mode: 0o700 });
}
