// The sessions stored for a workspace.
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined, UsageError } from "../../core/errors.ts";
import { withoutWithdrawn } from "../../core/log/conversation.ts";
import { textOf } from "../../core/model/message.ts";
import { folded, oneLine } from "../../core/util/text.ts";
import { isFolder, readStart, readText, writeAtomically } from "../files/files.ts";
import type { Environment } from "../process/spawn.ts";
import { parseLog } from "./log-file.ts";
import { gafferHome, workspaceHome } from "./state.ts";

export interface StoredSession {
  id: string;
  path: string;
  updatedAt: string;
  /** The first thing that the user said. */
  title: string;
  /** What the user called it with `/rename`. */
  name?: string;
  parentSessionId?: string;
}

/** Enough for the header, the start-up context and the first prompt. */
const PEEK_BYTES = 256 * 1024;

const SESSION_ID = /^\w[\w-]{0,99}$/;

export function sessionLogPath(env: Environment, cwd: string, id: string): string {
  if (!SESSION_ID.test(id)) {
    throw new UsageError(`${JSON.stringify(id)} is not a session id: use letters, digits and dashes, as in a UUID.`);
  }
  return join(workspaceHome(env, cwd), "sessions", id, "log.jsonl");
}

/** The name is kept beside the log, since a listing reads only a log's start, and a fork should not inherit it. */
const namePath = (logPath: string) => join(dirname(logPath), "name");

export function readSessionName(logPath: string): string | undefined {
  return orUndefined(() => readText(namePath(logPath))?.trim()) || undefined;
}

export function writeSessionName(logPath: string, name: string): void {
  writeAtomically(namePath(logPath), `${name}\n`);
}

export function isNamed({ name }: StoredSession, wanted: string): boolean {
  return name !== undefined && folded(name) === folded(wanted);
}

/** Newest first, read as they are asked for. Children are included; unnamed sessions in which nothing was said are not. */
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
    const name = readSessionName(path);
    if (!name && said.length === 0 && stat.size <= PEEK_BYTES) continue;
    const kept = withoutWithdrawn(entries).filter((entry) => entry.type === "user");
    const first = [...kept, ...said].find((entry) => entry.source === "user") ?? said.at(-1);
    const title = first ? oneLine(textOf(first.message.content), 100) : "";
    const parentSessionId = entries[0]?.type === "session" ? entries[0].parentSessionId : undefined;
    yield { id, path, updatedAt: stat.mtime.toISOString(), title, ...(name && { name }), parentSessionId };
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

/** Finds a session by its id, else by its name, else by the start of its id. With none of them, the user's latest. */
export function findSession(env: Environment, cwd: string, wanted?: string): Pick<StoredSession, "id" | "path"> {
  if (wanted === undefined) return latestSession(env, cwd);
  if (wanted.trim() === "") throw new UsageError("The session's id or name is empty.");
  const path = SESSION_ID.test(wanted) ? sessionLogPath(env, cwd, wanted) : undefined;
  if (path && existsSync(path)) return { id: wanted, path };
  const sessions = [...storedSessions(env, cwd)];
  const named = sessions.filter((session) => isNamed(session, wanted));
  if (named.length > 1) {
    const rows = named.map(({ id, updatedAt, title }) => `  ${id}  ${updatedAt.slice(0, 10)}  ${oneLine(title, 40)}`);
    throw new UsageError([`${named.length} sessions are named ${wanted}. Give the id of one:`, ...rows].join("\n"));
  }
  const matches = named.length > 0 ? named : sessions.filter(({ id }) => id.startsWith(wanted));
  if (matches[0] && matches.length === 1) return matches[0];
  const found = matches.length > 1 ? `${matches.length} sessions start with` : "There is no session";
  throw new UsageError(`${found} ${wanted} in ${cwd}. "gaffer sessions" lists them.`);
}

function latestSession(env: Environment, cwd: string): StoredSession {
  for (const session of storedSessions(env, cwd)) if (!session.parentSessionId) return session;
  throw new UsageError(`There is no earlier session in ${cwd}.`);
}
