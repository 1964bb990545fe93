// What is remembered for a workspace between sessions: what the user typed, and whether they declined to trust it.
import { join } from "node:path";
import type { Redaction } from "../../core/log/redaction.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { makePrivateDir, projectHome } from "../../platform/state/state.ts";

interface UserState {
  /** Oldest first. */
  history: string[];
  declinedTrust: boolean;
}

const VERSION = 1;
const MAX_HISTORY = 100;
const MAX_INPUT_CHARS = 10_000;

/** These are conveniences, so a file that cannot be read or written never stops a session. */
export function openUserState(env: Environment, cwd: string, durable: boolean, { redact, reveal }: Redaction) {
  const folder = projectHome(env, cwd);
  const path = join(folder, "terminal.json");

  /** Undefined if another version of Gaffer wrote the file, which is then left alone. */
  function read(): UserState | undefined {
    try {
      const { version, history, declinedTrust } = JSON.parse(readText(path) ?? "");
      if (version !== VERSION) return undefined;
      return { history: history.filter((line: unknown) => typeof line === "string"), declinedTrust: !!declinedTrust };
    } catch {
      return { history: [], declinedTrust: false };
    }
  }

  /** Reads the file again first, as another session may have changed it. */
  function update(change: (stored: UserState) => Partial<UserState>): void {
    const stored = durable && read();
    if (!stored) return;
    try {
      makePrivateDir(folder);
      writeAtomically(path, JSON.stringify({ version: VERSION, ...stored, ...change(stored) }));
    } catch {
      // If the state folder cannot be written, the session reports it when it writes its log.
    }
  }

  return {
    history: () => reveal(read()?.history ?? []),
    declinedTrust: () => read()?.declinedTrust ?? false,
    declineTrust: () => update(() => ({ declinedTrust: true })),
    remember(typed: string): void {
      if (typed.length > MAX_INPUT_CHARS) return;
      const input = redact(typed);
      update(({ history }) => ({ history: [...history.filter((line) => line !== input), input].slice(-MAX_HISTORY) }));
    },
  };
}
