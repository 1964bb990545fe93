import type { Environment } from "../platform/process/spawn.ts";
import { type StoredSession, storedSessions, storedWorkspaces } from "../platform/state/sessions.ts";
import { type OptionNames, refuseBadOptions } from "./option-names.ts";
import { workspaceAt } from "./resolve-options.ts";

export interface ListSessionsOptions {
  /** The workspace. By default, the process's working folder. */
  cwd?: string;
  /** Used in place of `process.env`, for GAFFER_HOME. */
  env?: Environment;
  /** Also lists the sessions of subagents and workers. */
  includeChildren?: boolean;
}

const OPTIONS: OptionNames<ListSessionsOptions> = { cwd: "public", env: "public", includeChildren: "public" };

/** A workspace's stored sessions, newest first. Pass an `id` to `createSession` as `resume`. */
export function listSessions(options: ListSessionsOptions = {}): StoredSession[] {
  refuseBadOptions("listSessions", options, OPTIONS);
  const { cwd = process.cwd(), env = process.env, includeChildren } = options;
  const sessions = [...storedSessions(env, workspaceAt(cwd))];
  return includeChildren ? sessions : sessions.filter((session) => !session.parentSessionId);
}

/** The folders that have stored sessions, and still exist. */
export function listWorkspaces(options: Pick<ListSessionsOptions, "env"> = {}): string[] {
  refuseBadOptions("listWorkspaces", options, { env: "public" });
  return storedWorkspaces(options.env ?? process.env);
}
