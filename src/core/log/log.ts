import type { Terminal } from "../event.ts";
import type { Usage } from "../model/message.ts";
import type { MessageDraft, Stamp } from "./message-entry.ts";
import { NO_REDACTION, type Redaction } from "./redaction.ts";
import type { Note } from "./topic.ts";

export const LOG_VERSION = 1;

export type Draft =
  /** The first entry. `parentSessionId` links a child to the session that started it. */
  | { type: "session"; version: number; cwd: string; parentSessionId?: string; forkedFrom?: string }
  | MessageDraft
  /** Written before a call runs, so that a crash leaves "outcome unknown" and not "never ran". */
  | { type: "intent"; callId: string }
  /** Spending that is not a turn: side calls, failed attempts, children. */
  | { type: "usage"; model: string; purpose: string; usage: Usage; costUsd: number | null }
  /** `redacted` marks a stored note in which a secret was replaced. */
  | (Note & { redacted?: true })
  | Terminal;

export type Entry = Draft & Stamp;

/** Where a log is kept. */
export interface LogStore {
  /** What was stored before this session opened it. */
  readonly existing: readonly Entry[];
  /** The file, if there is one. */
  readonly path?: string;
  /** Returns once the entry would survive a kill. A throw ends the run with reason `error`. */
  write(entry: Entry): void;
  close?(): void;
}

export interface Log {
  readonly entries: readonly Entry[];
  append(draft: Draft): Entry;
}

/** A store that keeps its entries in the given array, and writes nothing to disk. */
export function memoryStore(entries: Entry[] = []): LogStore {
  return { existing: [...entries], write: (entry) => void entries.push(entry) };
}

/**
 * No secret is stored, and none is in the messages that the model is sent. Two kinds of entry are special:
 * - The model's replies stay as they came, since a change would invalidate their signatures.
 * - A note is a feature's state, such as a check to run, and has to read back as it was written. So only its stored
 *   copy is redacted, and the secrets are put back when the log is opened again.
 */
export function createLog(
  store: LogStore,
  sessionId: string,
  onAppend: (entry: Entry) => void,
  { redact, reveal }: Redaction = NO_REDACTION,
): Log {
  const entries = store.existing.map((entry) => (entry.type === "note" && entry.redacted ? reveal(entry) : entry));
  return {
    entries,
    append(draft) {
      const stamp: Stamp = {
        uuid: newId(),
        parentUuid: entries.at(-1)?.uuid ?? null,
        sessionId,
        timestamp: new Date().toISOString(),
      };
      const safe = draft.type === "assistant" || draft.type === "session" ? draft : redact(draft);
      const isRedactedNote = safe.type === "note" && safe !== draft;
      const stored: Entry = isRedactedNote ? { ...safe, redacted: true, ...stamp } : { ...safe, ...stamp };
      const entry = isRedactedNote ? { ...draft, ...stamp } : stored;
      store.write(stored);
      entries.push(entry);
      onAppend(stored);
      return entry;
    },
  };
}

/** State as a fold over the log. Each read visits only the entries added since the last. */
export function fold<State>(
  log: Pick<Log, "entries">,
  initial: State,
  step: (state: State, entry: Entry) => State,
): () => State {
  let state = initial;
  let seen = 0;
  return () => {
    for (const entry of log.entries.slice(seen)) {
      state = step(state, entry);
      seen++;
    }
    return state;
  };
}

export const newId = (): string => crypto.randomUUID();
