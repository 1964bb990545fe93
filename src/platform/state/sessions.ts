// The sessions stored for a workspace.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { orUndefined, UsageError } from "../../core/errors.ts";
import { withoutWithdrawn } from "../../core/log/conversation.ts";
import { textOf } from "../../core/model/message.ts";
import { oneLine } from "../../core/util/text.ts";
import { isFolder, readStart } from "../files/files.ts";
import type { Environment } from "../process/spawn.ts";
import { parseLog } from "./log-file.ts";
import { gafferHome, workspaceHome } from "./state.ts";

export interface StoredSession {
  id: string;
  path: string;
  updatedAt: string;
  /** The first thing that the user said. */
  title: string;
  parentSessionId?: string;
}

/** Enough for the header, the start-up context and the first prompt. */
const PEEK_BYTES = 256 * 1024;

export function sessionLogPath(env: Environment, cwd: string, id: string): string {
  if (!/^\w[\w-]{0,99}$/.test(id)) {
    throw new UsageError(`${JSON.stringify(id)} is not a session id: use letters, digits and dashes, as in a UUID.`);
  }
  return join(workspaceHome(env, cwd), "sessions", id, "log.jsonl");
}

/** Newest first, read as they are asked for. Children are included; sessions in which nothing was said are not. */
export function* storedSessions(env: Environment, cwd: string): Generator<StoredSession> {
  const folder = join(workspaceHome(env, cwd), "sessions");
  const logs = (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []).flatMap((entry) => {
    const path = join(folder, entry.name, "log.jsonl");
    const stat = entry.isDirectory() ? statSync(path, { throwIfNoEntry: false }) : undefined;
    return stat ? [{ id: entry.name, path, stat }] : [];
  });
  for (const { id, path, stat } of logs.sort((a, b) => b.stat.mtimeMs - a.stat.mtimeMs)) {
    const entries = parseLog(readStart(path, PEEK_BYTES), path);
    const said = entries.filter((entry) => entry.type === "user");
    if (said.length === 0 && stat.size <= PEEK_BYTES) continue;
    const kept = withoutWithdrawn(entries).filter((entry) => entry.type === "user");
    const first = [...kept, ...said].find((entry) => entry.source === "user") ?? said.at(-1);
    const title = first ? oneLine(textOf(first.message.content), 100) : "";
    const parentSessionId = entries[0]?.type === "session" ? entries[0].parentSessionId : undefined;
    yield { id, path, updatedAt: stat.mtime.toISOString(), title, parentSessionId };
  }
}

/** The workspaces that still exist. Only a log's header says which folder it belongs to. */
export function storedWorkspaces(env: Environment): string[] {
  const within = (folder: string) => (isFolder(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);
  const cwds = within(join(gafferHome(env), "workspaces")).flatMap((workspace) => {
    for (const session of within(join(workspace, "sessions"))) {
      const path = join(session, "log.jsonl");
      const header = orUndefined(() => parseLog(readStart(path, PEEK_BYTES), path)[0]);
      if (header?.type === "session") return [header.cwd];
    }
    return [];
  });
  return [...new Set(cwds)].filter(isFolder);
}

/** Finds a session by its id or the start of it; with no id, the user's latest. */
export function findSession(env: Environment, cwd: string, id?: string): Pick<StoredSession, "id" | "path"> {
  const path = id === undefined ? undefined : sessionLogPath(env, cwd, id);
  if (id && path && existsSync(path)) return { id, path };
  const matches: StoredSession[] = [];
  for (const session of storedSessions(env, cwd)) {
    if (id === undefined && !session.parentSessionId) return session;
    if (id !== undefined && session.id.startsWith(id)) matches.push(session);
  }
  if (matches[0] && matches.length === 1) return matches[0];
  if (id === undefined) throw new UsageError(`There is no earlier session in ${cwd}.`);
  const found = matches.length > 1 ? `${matches.length} sessions start with` : "There is no session";
  throw new UsageError(`${found} ${id} in ${cwd}. "gaffer sessions" lists them.`);
}
