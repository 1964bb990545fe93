// What the terminal remembers of a workspace: what was typed there, and a no to the trust question.
import { join } from "node:path";
import type { Redaction } from "../../core/log/redaction.ts";
import { readText, writeAtomically } from "../../platform/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { makePrivateDir, workspaceHome } from "../../platform/state.ts";

interface Habits {
  /** Oldest first. */
  history: string[];
  declinedTrust: boolean;
}

const VERSION = 1;
const MAX_HISTORY = 100;
const MAX_INPUT_CHARS = 10_000;

/** These are conveniences, so a file that cannot be read or written never stops a session. */
export function openTerminalState(env: Environment, cwd: string, durable: boolean, { redact, reveal }: Redaction) {
  const folder = workspaceHome(env, cwd);
  const path = join(folder, "terminal.json");

  /** Undefined for a format that is not ours to overwrite. */
  function read(): Habits | undefined {
    try {
      const { version, history, declinedTrust } = JSON.parse(readText(path) ?? "");
      if (version !== VERSION) return undefined;
      return { history: history.filter((line: unknown) => typeof line === "string"), declinedTrust: !!declinedTrust };
    } catch {
      return { history: [], declinedTrust: false };
    }
  }

  /** Starts from the file, which another session may have just changed. */
  function update(change: (terminalState: Habits) => Partial<Habits>): void {
    const terminalState = durable && read();
    if (!terminalState) return;
    try {
      makePrivateDir(folder);
      writeAtomically(path, JSON.stringify({ version: VERSION, ...terminalState, ...change(terminalState) }));
    } catch {
      // The session's own log reports a state folder that cannot be written.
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
