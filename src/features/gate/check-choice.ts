// The user's standing choices for one project: when a detected check runs, and a check of their own.
import { join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import type { State } from "../../platform/state/state.ts";

/** `auto` runs it after each change without asking; `manual` only on /verify. */
type CheckChoice = "auto" | "manual";

const FILE = "checks.json";

/** A damaged file grants nothing. */
function read(state: State): { choice?: unknown; command?: unknown } {
  const stored = orUndefined(() => JSON.parse(readText(state.path("project", FILE)) ?? "{}"));
  return stored?.version === 1 ? stored : {};
}

function store(state: State, change: { choice?: CheckChoice; command?: string }): void {
  writeAtomically(join(state.dir("project"), FILE), JSON.stringify({ ...read(state), ...change, version: 1 }));
}

/** Undefined if the user has not chosen, and then the permission rules decide. */
export function readCheckChoice(state: State): CheckChoice | undefined {
  const { choice } = read(state);
  return choice === "auto" || choice === "manual" ? choice : undefined;
}

export function readSavedCheck(state: State): string | undefined {
  const { command } = read(state);
  return typeof command === "string" && command.trim() !== "" ? command : undefined;
}

export const storeCheckChoice = (state: State, choice: CheckChoice): void => store(state, { choice });
export const saveCheck = (state: State, command: string | undefined): void => store(state, { command });
