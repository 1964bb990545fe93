// Where a session keeps its log and its files.

import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../core/errors.ts";
import { type Entry, newId } from "../core/log/log.ts";
import { clip } from "../core/util/text.ts";
import { writeAtomically } from "../platform/files/files.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { openLogFile, readLogFile } from "../platform/state/log-file.ts";
import { findSession, sessionLogPath } from "../platform/state/sessions.ts";
import { durableState, makePrivateDir, type State, temporaryState } from "../platform/state/state.ts";
import type { SessionOptions } from "./options.ts";

const MAX_SPILL_CHARS = 8_000_000;

/** The stored session that the options go on with, if any. It throws if they cannot be met, and writes nothing. */
export function earlierSessionFor(options: SessionOptions, env: Environment, cwd: string) {
  const { store, resume, fork, forkAt, sessionId } = options;
  if (forkAt && !fork) throw new UsageError("Only a fork can go on from an earlier message. Add --fork-session.");
  if (store) {
    if (resume) throw new UsageError("With a store of your own, resume by giving it the stored entries.");
    return undefined;
  }
  if (fork && !resume) throw new UsageError("--fork-session needs --continue or --resume.");
  if (resume && !fork && sessionId) throw new UsageError("--session-id with --resume needs --fork-session.");
  const earlier = resume ? findSession(env, cwd, resume === true ? undefined : resume) : undefined;
  if (sessionId && existsSync(sessionLogPath(env, cwd, sessionId))) {
    throw new UsageError(`Session ${sessionId} exists already. Go on with it by --resume ${sessionId}.`);
  }
  return earlier;
}

export function openStorage(options: SessionOptions, env: Environment, cwd: string) {
  const { store, fork, forkAt } = options;
  const earlier = earlierSessionFor(options, env, cwd);
  if (store) {
    return {
      sessionId: options.sessionId ?? store.existing.at(-1)?.sessionId ?? newId(),
      store,
      state: temporaryState(env),
    };
  }
  const sessionId = earlier && !fork ? earlier.id : (options.sessionId ?? newId());
  const path = sessionLogPath(env, cwd, sessionId);
  const copy = earlier && fork ? copyOf(earlier, forkAt) : undefined;
  makePrivateDir(dirname(path));
  if (copy) writeAtomically(path, copy);
  return { sessionId, store: openLogFile(path), state: durableState(env, cwd, sessionId) };
}

/** Copied entries keep the id of the session that wrote them. */
function copyOf(from: { id: string; path: string }, lastMessage: string | undefined): string {
  const all = readLogFile(from.path);
  const entries = (lastMessage ? upTo(lastMessage, all) : all).map((entry) =>
    entry.type === "session" ? { ...entry, forkedFrom: from.id } : entry,
  );
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

/** If the message was the last of its run, the run's end is kept too, so that it does not read as interrupted. */
function upTo(uuid: string, entries: Entry[]): Entry[] {
  const at = entries.findIndex((entry) => entry.uuid === uuid);
  if (at < 0) throw new UsageError(`The session has no message ${uuid}.`);
  const next = entries.findIndex(({ type }, index) => index > at && ["user", "assistant", "terminal"].includes(type));
  return entries.slice(0, (entries[next]?.type === "terminal" ? next : at) + 1);
}

/** Saves a result that is too long to show whole, and returns its file. Undefined if it cannot be written. */
export function spillTo(state: State, text: string): string | undefined {
  try {
    const path = join(state.dir("session", "output"), `${newId().slice(0, 8)}.txt`);
    writeFileSync(path, clip(text, MAX_SPILL_CHARS), { mode: 0o600 });
    return path;
  } catch {
    return undefined;
  }
}
