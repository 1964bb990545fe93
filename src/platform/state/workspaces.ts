// What GAFFER_HOME tells of the folders in which sessions have run. A `workspace` here is the state of one such folder.
import { join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isInside, readStart } from "../files/files.ts";
import { markIsAlive } from "../files/lock.ts";
import type { Environment } from "../process/spawn.ts";
import { parseLog } from "./log-file.ts";
import { gafferHome } from "./state.ts";

const HEADER_BYTES = 64 * 1024;

export const pathsIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name));

export const workspacesIn = (env: Environment): string[] => pathsIn(join(gafferHome(env), "workspaces"));

export function logsIn(workspace: string): string[] {
  return pathsIn(join(workspace, "sessions")).map((session) => join(session, "log.jsonl"));
}

export const isOpenLog = (log: string) => entriesOf(`${log}.lock`).some(({ name }) => markIsAlive(name));

export const hasOpenSession = (workspace: string) => logsIn(workspace).some(isOpenLog);

/** Whether a session is open in this folder, or in one below it. */
export function hasOpenSessionInside(env: Environment, folder: string): boolean {
  return workspacesIn(env).some((one) => isInside(folder, folderOf(one) ?? "/") && hasOpenSession(one));
}

/** The folder in which its sessions ran. That may have been removed since, so only a log's header names it. */
export function folderOf(workspace: string): string | undefined {
  for (const log of logsIn(workspace)) {
    const header = orUndefined(() => parseLog(readStart(log, HEADER_BYTES), log)[0]);
    if (header?.type === "session") return header.cwd;
  }
  return undefined;
}
